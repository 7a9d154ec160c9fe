from time import process_time


def best_times(benchmark, target, *others, rounds=3, clock=process_time):
    """The best time of the target and of each other. They take turns, so that noise hits all alike."""
    times = {job: [] for job in (target, *others)}

    def timed(*jobs):
        for job in jobs:
            start = clock()
            job()
            times[job].append(clock() - start)

    benchmark.pedantic(lambda: timed(target), setup=lambda: timed(*others), rounds=rounds)
    return [min(taken) for taken in times.values()]
