"""From symfonic's rows to records, salience and origin are held to the contract."""

import pytest

from memconform.parity import parity_through
from memconform.rows import RowReader
from memconform_suite.calling import Adapter
from memconform_suite.transport.local import LocalConnection
from tests.memconform.parity.nodes import NODES, records
from tests.support.rows import saved

FAULTS = {
    "inverted": lambda node: {"salience": 1 / node["importance"]},
    "constant": lambda node: {"salience": 0},
    "one row": lambda node: {"salience": 0.15} if node is NODES[0] else {},
    "unscaled": lambda node: {"salience": node["importance"]},
    "an origin": lambda node: {"origin": "bob"} if node is NODES[0] else {},
}


def test_any_formula_for_salience_passes(compared):
    for change in (lambda node: {}, lambda node: {"salience": node["importance"] ** 2 / 100}):
        assert compared(NODES, records(change)).code == 0


@pytest.mark.parametrize("fault", FAULTS)
def test_a_wrong_salience_or_origin_fails(compared, fault):
    assert compared(NODES, records(FAULTS[fault])).code == 1


def test_a_lost_origin_fails(compared):
    nodes = [node | {"properties": {"origin": "chat"}} for node in NODES]
    assert compared(nodes, records()).code == 1
    assert compared(nodes, records(lambda node: {"origin": "chat"})).code == 0


def test_equal_rows_of_another_importance_may_come_in_any_order(compared):
    twin = records()[0] | {"salience": 0.9}
    assert compared([*NODES, NODES[0] | {"importance": 9}], [twin, *records()]).code == 0


@pytest.mark.parametrize("fault", [None, *FAULTS])
def test_an_adapters_admission_is_held_to_the_same(tmp_path, fault):
    class Admitting:
        def admit(self, entries):
            return {"admitted": records(FAULTS[fault]) if fault else records(), "excluded": []}

    adapter = Adapter(LocalConnection(lambda workdir: Admitting()))
    with adapter.example():
        parity = parity_through(RowReader(saved(tmp_path / "nodes.jsonl", NODES)), adapter)
    assert parity.passed == (fault is None)


def test_a_copy_of_the_path_that_now_disagrees_is_a_question(compared):
    widened = [NODES[0] | {"properties": {"scope_path": "tenant\x1facme"}}, *NODES[1:]]
    [question] = compared(NODES, widened).json["questions"]
    assert compared(NODES, widened, *question["flags"]).code == compared(widened, widened).code == 0
