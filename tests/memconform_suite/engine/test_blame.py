"""A bug in a rule is ours, and a sloppy answer is the adapter's. Neither may be taken for the other."""

import json
import os
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import pytest
from hypothesis import strategies as st

from memconform.reference import ReferenceAdapter
from memconform_suite import AdapterSpec
from memconform_suite.calling import Adapter, Refusal, Reply
from memconform_suite.cases import case_from_json
from memconform_suite.contract import FAMILIES, METHODS
from memconform_suite.engine.judge import SuiteBug
from memconform_suite.failures import MalformedAnswer
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.rules import find_rule
from memconform_suite.traits import Traits
from memconform_suite.transport.local import LocalConnection
from memconform_suite.transport.opening import open_adapter
from tests.memconform_suite.engine.adapters import Correct
from tests.memconform_suite.engine.running import LAYER, ORDER
from tests.support.checking import judge_of
from tests.support.commands import REPOSITORY

OUR_FAULT = "a bug in memconform, not in the adapter"
SAVED = [json.loads(line) for line in (REPOSITORY / "tests/formats/v1/cases.jsonl").read_text().splitlines()]
SAVED.append(
    json.loads((REPOSITORY / "tests/formats/conversation-store-v1/cases.jsonl").read_text().split("\n")[0])
)
GONE = object()


def mutilations(value, path=()):
    """(path, kind, what stands there instead), for every part of an answer."""
    yield path, "null", None
    if path:
        yield path, "gone", GONE
    if isinstance(value, dict | list | str):
        yield path, "empty", type(value)()
    if isinstance(value, str):
        yield path, "other", "other"
    if isinstance(value, int | float):
        yield from ((path, number, number) for number in (-1, 10**400, float("nan")))
    if value and isinstance(value, list):
        yield path, "doubled", value * 2
        yield from mutilations(value[0], (*path, 0))
    if value and isinstance(value, dict):
        yield path, "extra", value | {"other": next(iter(value.values()))}
        for key, item in value.items():
            yield from mutilations(item, (*path, key))


def mutilated(value, path, new):
    if not path:
        return new
    value = value.copy()
    value[path[0]] = mutilated(value[path[0]], path[1:], new)
    if value[path[0]] is GONE:
        del value[path[0]]
    return value


class Replaying:
    """A connection that gives these replies in order, and refuses any call that strays from them."""

    methods, durable, carries_nan, traits = frozenset(METHODS), True, True, Traits()

    def __init__(self, replies):
        self._replies = iter(replies)

    def call(self, method, arguments):
        expected, reply = next(self._replies, (None, None))
        return deepcopy(reply) if method == expected else Reply(refusal=Refusal("strayed", ""))

    def open(self, workdir=None):
        pass

    close = destroy = open

    def take_printed(self):
        return ""


def sloppy_variants(rule, case):
    """The reference's replies, with one of them mutilated. Each method's last reply is taken for it."""
    adapter = Adapter(LocalConnection(ReferenceAdapter))
    with adapter.example():
        rule.check(adapter, case)
    replies = [(call.method, call.reply) for call in adapter.calls if call.reply]
    for method, at in {method: at for at, (method, _) in enumerate(replies)}.items():
        answer = replies[at][1].answer
        changed = [Reply(mutilated(answer, path, new)) for path, _, new in mutilations(answer)]
        for reply in [*changed, Reply(refusal=Refusal("", ""))]:
            yield [*replies[:at], (method, reply), *replies[at + 1 :]]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_sloppy_answer_is_never_called_our_bug(family, workdirs_in_memory):
    kinds = set()
    for saved in (saved for saved in SAVED if saved["rule"].startswith(f"{family}.")):
        checked = find_rule(saved["rule"])
        case = case_from_json(saved["case"], checked.case_type)
        for replies in sloppy_variants(checked, case):
            if failure := judge_of(Replaying(replies)).replay(checked, case).failure:
                kinds.add(failure.kind)
    assert kinds == {"wrong_answer", "malformed_answer"}


def test_an_answer_that_cannot_be_sent_back_to_a_command_is_malformed(tmp_path):
    (tmp_path / "adapter.py").write_text(
        "import json, sys\n"
        "result = {'protocol': 'memconform-adapter', 'version': 1, 'methods': ['to_legacy'], 'x': 1e999}\n"
        "for line in sys.stdin: print(json.dumps({'id': json.loads(line)['id'], 'result': result}))"
    )
    spec = AdapterSpec(command=f"{sys.executable} -u {tmp_path / 'adapter.py'}")
    with open_adapter(spec) as adapter, pytest.raises(MalformedAnswer, match=r"to_legacy\(\) is not JSON"):
        adapter.call("to_legacy", {})


def divides(adapter, case):
    return 1 / 0


@pytest.mark.parametrize(
    "source",
    [
        Enumerated(lambda: [1]),
        Drawn(st.integers()),
        Enumerated(lambda: [1 / 0]),
        Drawn(st.integers().map(lambda _: 1 / 0)),
    ],
)
def test_a_bug_in_a_rule_or_its_cases_is_ours(source):
    with pytest.raises(SuiteBug, match=f"(?s){OUR_FAULT}.*Traceback.*ZeroDivisionError"):
        judge_of(LocalConnection(Correct)).judge(rule("admission.toy", level="core", cases=[source])(divides))


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["memconform", "check", "--jobs=1", "--rule", ORDER], 2),
        (["memconform", "check", "--jobs=2", "--rule", ORDER, "--rule", LAYER], 2),
        (["pytest", "test_it.py", "-k", "order-preserved"], 1),
    ],
)
def test_users_see_whose_fault_it_is_and_the_traceback(tmp_path, arguments, status):
    # Python imports sitecustomize in every process, so the jobs get the bug too.
    (tmp_path / "sitecustomize.py").write_text(
        "import memconform_suite.expect as module\nmodule.expect = lambda *_, **__: 1 / 0"
    )
    (tmp_path / "test_it.py").write_text(
        "from memconform_suite import conformance_tests\n"
        "test_it = conformance_tests('memconform.reference:ReferenceAdapter')"
    )
    path = os.pathsep.join([str(tmp_path), *(str(Path(entry).resolve()) for entry in sys.path)])
    done = subprocess.run(
        [sys.executable, "-m", *arguments],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status
    for part in (OUR_FAULT, "Traceback", "judging.py", "ZeroDivisionError"):
        assert part in done.stdout + done.stderr
