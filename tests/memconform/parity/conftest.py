import sys
import types
import uuid

import pytest

from tests.support.rows import run, saved


@pytest.fixture
def compared(tmp_path, monkeypatch):
    """Runs `parity` on two dumps. `ran.causes` are the codes that it names."""
    monkeypatch.chdir(tmp_path)

    def compared(before, after, *options, suffixes=("jsonl", "jsonl")):
        old, new = (
            saved(tmp_path / f"{n}.{s}", rows).name
            for n, s, rows in zip("ab", suffixes, (before, after), strict=True)
        )
        ran = run("parity", old, "--after", new, "--json", "-", *options)
        ran.causes = {cause["cause"] for cause in ran.json["causes"]} if ran.out else None
        return ran

    return compared


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "app", module := types.ModuleType("app"))
    return module


@pytest.fixture(params=["live", "snapshot"])
def parity(request, app):
    """Runs `parity` on two stores, of which the first is live or a snapshot. `ran.flags` are the answers."""

    def parity(old, new, *options):
        app.old, app.new, before = lambda: old, lambda: new, "app:old"
        if request.param == "snapshot":
            before, pairs = f"{uuid.uuid4()}.parquet", zip(options[::2], options[1::2], strict=True)
            taking = [
                word for pair in pairs if pair[0] in ("--cues", "--searches", "--seed") for word in pair
            ]
            assert run("snapshot", "take", "app:old", before, *taking).code == 0
        ran = run("parity", before, "--after", "app:new", "--json", "-", *options)
        assert ran.out, ran.err
        ran.verdict, ran.causes = ran.json["verdict"], {cause["cause"] for cause in ran.json["causes"]}
        ran.flags = [word for question in ran.json["questions"] for word in question["flags"]]
        ran.not_compared = " ".join(f"{line['what']}: {line['why']}" for line in ran.json["not_compared"])
        return ran

    return parity
