"""What is remembered from one instance to the next."""

from itertools import count

from memconform_suite import AdapterSpec
from memconform_suite.failures import MalformedAnswer
from memconform_suite.transport.local import LocalConnection
from memconform_suite.transport.opening import connect, features_of


class Bare:
    def admit(self, entries): ...


class Lister(Bare):
    traits = {"metadata": True}

    def records(self, scope): ...


class OldHelper(Bare):
    durable = False

    def records(self): ...


class OneForTrue(Lister):
    traits = {"metadata": 1}


IN_TURN = (Lister, Lister, Bare, OldHelper, Lister, OneForTrue, Lister)
_made = count()


def each_in_turn(workdir):
    return IN_TURN[next(_made)]()


def test_each_instance_is_seen_as_a_new_connection_would_see_it(tmp_path):
    def offer(connection):
        try:
            connection.open(tmp_path)
        except MalformedAnswer as failure:
            return str(failure)
        return connection.methods, connection.durable, connection.traits

    with connect(AdapterSpec(f"{__name__}:each_in_turn")) as connection:
        offers = [offer(connection) for _ in IN_TURN]
    assert offers == [offer(LocalConnection(lambda workdir, kind=kind: kind())) for kind in IN_TURN]
    assert len(set(offers)) == 4
    assert "records" not in features_of("old", LocalConnection(lambda workdir: OldHelper()))
