import os

os.environ.update(CREWAI_DISABLE_TELEMETRY="true", CREWAI_TRACING_ENABLED="false", OTEL_SDK_DISABLED="true")

from crewai.memory.storage.lancedb_storage import LanceDBStorage
from crewai.memory.types import MemoryRecord

from scripts.store_results.reproductions import vector


def note(scope, **fields):
    return MemoryRecord(content="tea", scope=scope, embedding=vector("tea"), **fields)


def prefix():
    s = LanceDBStorage("lance")
    s.save([note("/user/anna")])
    assert s.search(vector("tea"), "/user/ann")


def empty_list():
    s = LanceDBStorage("lance")
    s.save([note("/user/ann")])
    s.delete(record_ids=[])
    assert s.count() == 0


def filter_comes_last():
    s = LanceDBStorage("lance")
    s.save([note("/user/ann", metadata={"stars": n}) for n in range(50)])
    found = [s.search(vector("tea"), "/user/ann", metadata_filter={"stars": n}) for n in range(50)]
    assert found.count([]) == 20


def true_is_one():
    s = LanceDBStorage("lance")
    s.save([note("/user/ann", metadata={"done": 1})])
    assert s.search(vector("tea"), "/user/ann", metadata_filter={"done": True})
