"""A program written against the first release keeps working.

released.jsonl lists that release's public names and commands, as tests/support/surface.py describes them.
Never change a line of it: additions need none.
"""

import json
from importlib import import_module
from pathlib import Path

import pytest

from memconform_suite.contract import RULESET
from tests.support.surface import commands, described

RELEASED = dict(map(json.loads, Path(__file__).with_name("released.jsonl").read_text().splitlines()))
MODULES = sorted({name.partition(":")[0] for name in RELEASED if ":" in name})
POSITIONAL = ("positional_only", "positional_or_keyword")


def broken_calls(old, new):
    """The ways in which a call that fitted the old parameters would not mean the same with the new."""
    by_name = {parameter[0]: parameter for parameter in new}
    matched = []
    for place, (name, kind, *default) in enumerate(old):
        if kind in POSITIONAL:
            now = new[place] if place < len(new) else None
            fits = now and now[1] in POSITIONAL and (kind == "positional_only" or now[:2] == [name, kind])
        elif kind == "keyword_only":
            now = by_name.get(name)
            fits = now and now[1] in (kind, "positional_or_keyword")
        else:
            fits = now = next((each for each in new if each[1] == kind), None)
            if now and kind == "var_positional":
                fits = new.index(now) == place
        matched.append(now)
        if not fits:
            yield f"{name} is gone or has moved"
        elif name == "ruleset":  # its default was documented as the newest, whichever that is
            if [str(each) for each in now[2:]] != [str(RULESET)] * len(default):
                yield "the default of ruleset is not the newest"
        elif default and now[2:] != default:
            yield f"the default of {name} was {default[0]}"
    for each in new:
        if each not in matched and len(each) == 2 and not each[1].startswith("var_"):
            yield f"{each[0]} is new and has no default"


def breaks(old, new):
    if new is None:
        yield "it is gone"
        return
    for key, was in old.items():
        now = new.get(key)
        match key:
            case "parameters":
                if was is not None:
                    yield from broken_calls(was, now or [])
                continue
            case "bases":
                holds = set(was) <= set(now or ())
            case "required":
                holds = set(now) <= set(was)
            case "least":
                holds = now <= was
            case "optional" | "repeatable":
                holds = now or not was
            case _:
                holds = now == was
        if not holds:
            yield f"{key} was {was}, and is {now}"


def all_breaks(names, today):
    return [f"{name}: {why}" for name in names for why in breaks(RELEASED[name], today.get(name))]


@pytest.mark.parametrize("module_name", MODULES)
def test_released_names_keep_their_signatures(module_name):
    module, today = import_module(module_name), {}
    names = [name for name in RELEASED if name.startswith(f"{module_name}:")]
    for name in names:
        if hasattr(module, attribute := name.partition(":")[2]):
            today.update(described(name, getattr(module, attribute)))
    assert all_breaks(names, today) == []


def test_released_commands_keep_their_flags():
    names = [name for name in RELEASED if ":" not in name]
    assert "memconform audit run --json" in names
    assert all_breaks(names, dict(commands())) == []


@pytest.mark.parametrize(
    ("changed", "is_break"),
    [
        (lambda a, b=1, *, c=2: None, False),
        (lambda a, b=1, new=0, *, c=2, newer=0: None, False),
        (lambda a=0, b=1, c=2, **more: None, False),
        (lambda renamed, b=1, *, c=2: None, True),
        (lambda a, new=0, b=1, *, c=2: None, True),
        (lambda a, *, b=1, c=2: None, True),
        (lambda a, /, b=1, *, c=2: None, True),
        (lambda a, b, *, c=2: None, True),
        (lambda a, b=5, *, c=2: None, True),
        (lambda a, b=1: None, True),
        (lambda a, b=1, *, c=2, new: None, True),
        ("no function", True),
    ],
)
def test_additions_are_allowed_and_breaks_are_not(changed, is_break):
    old, new = (dict(described("f", each))["f"] for each in (lambda a, b=1, *, c=2: None, changed))
    assert bool(list(breaks(old, new))) == is_break
