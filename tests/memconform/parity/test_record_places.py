"""What a record has no place for is a question, unless it is symfonic's own."""

from tests.memconform.parity.nodes import NODES, records


def test_a_users_own_property_is_a_question(compared):
    nodes = [node | {"properties": {"allergy": "apple"}} for node in NODES]
    [question] = compared(nodes, records()).json["questions"]
    assert question["flags"] == ["--ignore", "metadata.allergy"]
    assert compared(nodes, records(), *question["flags"]).code == 0


def test_an_importance_without_a_salience_is_a_question(compared):
    [question] = compared(NODES, records(lambda node: {"salience": None})).json["questions"]
    assert question["flags"] == ["--ignore", "importance"]
