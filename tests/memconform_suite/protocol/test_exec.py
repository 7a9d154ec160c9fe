"""Adapters behind `--exec`."""

import json
import math
import shlex
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from memconform_suite import AdapterSpec, CheckSettings, UsageError, run_check
from memconform_suite.contract import METHODS
from memconform_suite.engine.search import Search, try_case
from memconform_suite.failures import MalformedAnswer
from memconform_suite.rule import Drawn
from memconform_suite.rules import all_rules
from memconform_suite.transport import command as exec_connection
from memconform_suite.transport.messages import request_line, response_in
from memconform_suite.transport.opening import connect
from scripts.write_protocol_schemas import FOLDER, schemas
from tests.memconform_suite.engine.running import ORDER, check
from tests.support.checking import judge_of
from tests.support.commands import REPOSITORY

SERVED = shlex.join([sys.executable, str(Path(__file__).with_name("served.py"))])


def order_through(command, timeout=30):
    settings = CheckSettings(rules=[ORDER], profile="quick", failures_folder=None)
    return run_check(AdapterSpec(command=command, timeout=timeout), settings).rules[0]


def shortened(source):
    if isinstance(source, Drawn):
        return replace(source, examples=3)
    return replace(source, cases=lambda: islice(source.cases(), 3))


def test_every_rule_crosses_the_wire_in_messages_that_fit_the_schemas(monkeypatch):
    validators = {name: Draft202012Validator(schema) for name, schema in schemas().items()}
    requests, replies = {}, {}

    def writing(id, method, arguments):
        requests[id] = request_line(id, method, arguments)
        return requests[id]

    def reading(line, id):
        replies[id] = line
        return response_in(line, id)

    monkeypatch.setattr(exec_connection, "request_line", writing)
    monkeypatch.setattr(exec_connection, "response_in", reading)
    with connect(AdapterSpec(command=SERVED, timeout=60)) as connection:
        for rule in (rule for rule in all_rules() if not (rule.is_timed or rule.is_upgrade)):
            short = replace(rule, sources=tuple(map(shortened, rule.sources)))
            assert judge_of(connection).judge(short).status != "failed", rule.id

    by_method = {}
    for id, line in requests.items():
        if len(line) < 5000:
            by_method.setdefault(json.loads(line)["method"], []).append(id)
    assert set(by_method) == {*METHODS, "hello", "open", "close", "destroy"}
    for method, ids in by_method.items():
        for id in ids[:: len(ids) // 20 + 1]:
            reply = json.loads(replies[id])
            validators["request.json"].validate(json.loads(requests[id]))
            validators["reply.json"].validate(reply)
            validators["results.json"].validate({method: reply["result"]} if "result" in reply else {})
    assert not validators["results.json"].is_valid({"admit": {"admitted": []}})
    assert not validators["request.json"].is_valid({"id": "call-1", "method": "certify", "params": []})


def test_the_published_schemas_are_current():
    published = {file.name: json.loads(file.read_text()) for file in FOLDER.iterdir()}
    assert published == schemas(), "run: python scripts/write_protocol_schemas.py"


@pytest.mark.needs("node")
def test_the_javascript_example_passes():
    command = shlex.join(["node", str(REPOSITORY / "examples/javascript/adapter.mjs")])
    settings = CheckSettings(families=["admission", "bridge"], profile="quick", jobs=1, failures_folder=None)
    result = run_check(AdapterSpec(command=command, timeout=60), settings)
    assert result.verdict == "passed", result.with_status("failed", "skipped")


@pytest.mark.needs("node")
def test_the_javascript_store_forgets_filters_pages_and_expires():
    command = shlex.join(["node", str(REPOSITORY / "examples/javascript/memories.mjs")])
    promised = {"forgets", "erases", "filters", "pages", "expires"}
    rules = [rule.id for rule in all_rules() if promised.intersection(rule.promises)]
    settings = CheckSettings(rules=rules, profile="quick", jobs=1, failures_folder=None, no_skips=True)
    result = run_check(AdapterSpec(command=command, timeout=60), settings)
    assert result.verdict == "passed", result.with_status("failed", "skipped")
    assert not promised.intersection(result.not_promised)


def test_a_failure_is_the_same_as_in_python():
    over_the_wire, in_python = order_through(f"{SERVED} reverses").failure, check("Reverses").rules[0].failure
    assert (over_the_wire.calls, over_the_wire.actual) == (in_python.calls, in_python.actual)


def test_a_drawn_case_shrinks_across_the_wire():
    rule = next(rule for rule in all_rules() if rule.id == ORDER)
    drawn_only = replace(rule, sources=tuple(source for source in rule.sources if isinstance(source, Drawn)))
    with connect(AdapterSpec(command=f"{SERVED} raises")) as connection:
        search = Search(drawn_only, lambda case: try_case(drawn_only, case, connection), math.inf)
        search.run("strict", seed=0)
    assert len(search.smallest.calls[-1].arguments[0]) == 3


def test_prints_on_stdout_are_not_taken_for_replies():
    assert order_through(f"{SERVED} prints").status == "passed"


@pytest.mark.parametrize(
    ("how", "kind"),
    [("raises", "crash"), ("exits", "exit"), ("hangs", "timeout"), ("tears", "malformed_answer")],
)
def test_each_misbehaviour_is_named(how, kind):
    assert order_through(f"{SERVED} {how}", timeout=1 if how == "hangs" else 30).failure.kind == kind


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{SERVED} newer", "it speaks memconform-adapter version 2"),
        ("./no-such-program", "cannot run ./no-such-program"),
        ("node 'unclosed", "cannot be split into words"),
        (" ", "the command is empty"),
        ("sh -c 'read line; echo usage: x >&2; exit 4'", "(?s)exited with status 4.*usage: x"),
    ],
)
def test_a_command_that_does_not_start_is_explained(command, message):
    with pytest.raises(UsageError, match=message):
        order_through(command)


def test_only_bytes_arrive_as_a_string_in_raw():
    observations = [{"raw": b"\xff"}, {"raw": "text"}, None]
    sent = json.loads(request_line("call-1", "run", (observations, 1)))["params"][0]
    assert sent == [{"raw": "/w=="}, {"raw": {"text": "text"}}, None]


PIECES = [
    b'"id":"call-1"',
    b'{"id":"call-1"',
    b',"error":',
    b',"refusal":',
    b',"result":',
    b'"\\ud800"',
    b"\xff",
]


@given(st.lists(st.sampled_from([*PIECES, b"{", b"}", b"[" * 5000, b"1" * 5000]) | st.binary(max_size=3)))
def test_any_line_is_a_reply_a_print_or_malformed(pieces):
    with suppress(MalformedAnswer):
        response = response_in(b"".join(pieces), "call-1")
        assert response is None or response.id == "call-1"
