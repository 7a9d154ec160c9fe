"""Drawing the histories of a store."""

from hypothesis import strategies as st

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
    Flush,
    Operation,
    Recall,
    SerialHistory,
    Write,
)

# Few values of each, so that operations often touch the same record.
_SCOPES = st.sampled_from((ANN, ACME, BOB, ANNS_SESSION, OAK))
_IDS = st.sampled_from(("r1", "r2", "r3"))
_TEXTS = st.sampled_from((TEXT, OTHER_TEXT, next(partial_matches(TEXT))))
_WRITES = st.builds(Write, st.lists(records(_IDS, _SCOPES, _TEXTS), min_size=1, max_size=4))
_RECALLS = st.builds(Recall, _SCOPES, _TEXTS, st.sampled_from((20, 1, 2, 3)))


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
