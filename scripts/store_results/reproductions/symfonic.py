from asyncio import run

from symfonic.core.scope import ScopeLevel, TenantScope
from symfonic.memory.backends.in_memory import InMemoryVectorBackend

from scripts.store_results.reproductions import vector

ACME = TenantScope.from_path([ScopeLevel(kind="tenant", id="acme")])


def appends():
    b = InMemoryVectorBackend()
    for text in ("old", "new"):
        run(b.add(ACME, ["1"], [vector(text)], [{}], [text]))
    assert len(run(b.search(ACME, vector("old")))) == 2
