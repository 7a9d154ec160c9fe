"""However a run is spread, it gives the record of a serial run."""

import sys
from concurrent.futures import Executor, Future, ThreadPoolExecutor

import pytest

from memconform.base.errors import InputError
from memconform.source_audit import SourceAudit
from memconform.source_audit.deciding import batching, classification
from memconform.source_audit.observation_list import read_observations
from memconform.source_audit.workers import open_executor
from tests.support.audit_material import chunk, raw, refused, rows, seen, write_list


def fleet(entries):
    return [
        seen(
            f"s{n}",
            raw=raw(*entries[: n % 5]) if n % 3 else None,
            preview=rows(*"ac"[: n % 4]),
            vectors=[chunk(0)],
        )
        for n in range(40)
    ]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batching, "BATCH_BYTES", 30_000)
    monkeypatch.setattr(batching, "_BATCHES_AHEAD", 3)


def history(executor, folder):
    audit, done = SourceAudit(), []
    runs = [fleet("ab"), read_observations(write_list(folder, *fleet("abcd"))), iter(fleet("x"))]
    outcomes = [
        list(audit.run(run, revision, executor=executor, progress=done.append).items())
        for revision, run in enumerate(runs, 1)
    ]
    assert sum(done) == 120 and len(done) > 3
    with refused("bad_source", "'bad'"):
        audit.run([*fleet("abcde"), seen("bad", preview=[5])], 9, executor=executor)
    with pytest.raises(InputError, match=r"'gone'.*No such file"):
        audit.run([*fleet("abcde"), seen("gone", raw=folder / "gone")], 9, executor=executor)
    return outcomes, audit.dumps()


@pytest.mark.parametrize(
    "opened", [lambda: open_executor(2), ThreadPoolExecutor], ids=["processes", "threads"]
)
def test_pool_gives_the_serial_record(opened, tmp_path):
    with opened() as executor:
        assert history(executor, tmp_path) == history(None, tmp_path)


def test_dask_cluster_gives_the_serial_record(tmp_path, monkeypatch):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": str(tmp_path)}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        with open_executor(scheduler=cluster.scheduler_address) as executor:
            assert history(executor, tmp_path) == history(None, tmp_path)
        assert cluster.scheduler.n_tasks > 30
        monkeypatch.setattr(classification, "MEASURING_VERSION", 0)
        with (
            pytest.raises(InputError, match="another release"),
            open_executor(None, cluster.scheduler_address),
        ):
            pass


def test_cancelled_work_is_a_clear_error():
    class Cancelling(Executor):
        def submit(self, *_):
            future = Future()
            future.cancel()
            return future

    with pytest.raises(InputError, match="cancelled"):
        SourceAudit().run(fleet("a"), 1, executor=Cancelling())


def test_wrong_scheduler_address_is_a_clear_error():
    with (
        pytest.raises(InputError, match="cannot reach the Dask scheduler"),
        open_executor(scheduler="nonsense://"),
    ):
        pass


def test_scheduler_without_dask_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"\[dask\]"), open_executor(scheduler="nonsense://"):
        pass
