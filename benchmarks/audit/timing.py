from time import perf_counter


def best_times(benchmark, target, *others, rounds=3):
    """The best wall time of the target and of each other. They take turns, so that noise hits all alike."""
    times = [[] for _ in others]

    def time_the_others():
        for other, taken in zip(others, times, strict=True):
            start = perf_counter()
            other()
            taken.append(perf_counter() - start)

    benchmark.pedantic(target, setup=time_the_others, rounds=rounds)
    return benchmark.stats.stats.min, *map(min, times)
