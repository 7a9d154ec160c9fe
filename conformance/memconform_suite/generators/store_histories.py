"""Drawing the histories of a store."""

from hypothesis import strategies as st

from memconform_suite.answers import Record
from memconform_suite.generators.choosing import choose
from memconform_suite.generators.records import (
    ACME,
    ANN,
    ANNS_SESSION,
    BOB,
    OAK,
    OTHER_TEXT,
    TEXT,
    partial_matches,
    records,
)
from memconform_suite.store_model.history import (
    Delete,
    Discard,
    Flush,
    History,
    Operation,
    Recall,
    Reopen,
    SerialHistory,
    Write,
)

# Few values of each, so that operations often touch the same record.
_SCOPES = st.sampled_from((ANN, ACME, BOB, ANNS_SESSION, OAK))
_IDS = st.sampled_from(("r1", "r2", "r3"))
_TEXTS = st.sampled_from((TEXT, OTHER_TEXT, next(partial_matches(TEXT))))
_WRITES = st.builds(Write, st.lists(records(_IDS, _SCOPES, _TEXTS), min_size=1, max_size=4))
_RECALLS = st.builds(Recall, _SCOPES, _TEXTS, st.sampled_from((20, 1, 2, 3)))
_KINDS = st.sampled_from(("publish", "write", "flush", "recall", "rewrite", "delete", "discard", "reopen"))
# Short lists shrink well, and long ones reach states that short ones seldom do.
_KIND_LISTS = st.lists(_KINDS, min_size=1, max_size=8) | st.lists(_KINDS, min_size=8, max_size=20)


def serial_histories() -> st.SearchStrategy[SerialHistory]:
    """One batch at a time, flushed once, and no id twice: all that the core level speaks of."""

    def build(rounds: list[tuple[Write, list[Recall], list[Recall]]], look: bool) -> SerialHistory:
        operations: list[Operation] = []
        for number, (write, while_pending, afterwards) in enumerate(rounds, 1):
            batch = [record.copy() for record in write.records]
            for place, record in enumerate(batch, 1):
                record["record_id"] = f"r{number}-{place}"
            operations += [Write(batch), *while_pending, Flush(), *afterwards]
        return SerialHistory(operations, look)

    recalls = st.lists(_RECALLS, max_size=2)
    rounds = st.lists(st.tuples(_WRITES, recalls, recalls), min_size=1, max_size=8)
    return st.builds(build, rounds, st.booleans())


@st.composite
def histories(draw: st.DrawFn) -> History:
    """Every operation, in any order."""
    writes_ago = st.integers(0, 3)
    operations: list[Operation] = []
    written: list[Record] = []
    for kind in draw(_KIND_LISTS):
        if kind in ("publish", "write") or not written:
            write = draw(_WRITES)
            written += write.records
            operations += [write] if kind == "write" else [write, Flush()]
        elif kind == "rewrite":
            old = choose(draw, written)
            new = draw(records(st.just(old["record_id"]), st.just(old["scope"]), _TEXTS))
            operations += [Write([new]), Flush()]
        elif kind == "delete":
            old = choose(draw, written)
            record_ids = dict.fromkeys([old["record_id"], *draw(st.lists(_IDS, max_size=2))])
            operations.append(Delete(draw(st.just(old["scope"]) | _SCOPES), list(record_ids)))
        elif kind == "recall":
            operations.append(draw(_RECALLS))
        elif kind == "reopen":
            operations.append(Reopen())
        else:
            operations.append((Flush if kind == "flush" else Discard)(draw(writes_ago)))
    return History(operations, draw(st.booleans()))
