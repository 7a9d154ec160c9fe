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
