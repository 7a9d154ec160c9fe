import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform.base.errors import InputError
from memconform.baselines.corpus import compare_corpus
from memconform.baselines.differences import differences
from memconform.baselines.stored import baseline_from_json, read_baseline

CORPUS = Path(__file__).parent / "v1" / "snapshot"
FILES = [CORPUS / "snapshots" / f"{name}.snapshot.json" for name in ("observations.json", "rows.jsonl")]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_version_1_opens_whole(path):
    assert read_baseline(path).dumps() == path.read_text()


def test_version_1_still_matches_its_corpus():
    comparison = compare_corpus(CORPUS)
    assert (comparison.compared, comparison.differences) == (5, ())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "Upgrade memconform"),
        ({"version": None}, "no valid version"),
        ({"version": True}, "no valid version"),
        ({"format": "other"}, "does not have the format"),
        ({"family": []}, "damaged"),
        ({"results": [{}]}, "damaged at result 1"),
    ],
)
def test_another_version_or_a_damaged_file_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        baseline_from_json(json.loads(FILES[0].read_text()) | change, "file")


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["missing_ranges", "start", "x"]), inner, max_size=2)
    ),
    max_leaves=4,
)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
@given(data=st.data())
def test_any_edit_is_refused_clearly_or_shown_as_a_difference(path, data):
    document = json.loads(path.read_text())
    target = data.draw(st.sampled_from([document, *document["results"]]))
    target[data.draw(st.sampled_from(sorted(target)))] = data.draw(values)
    try:
        edited = baseline_from_json(document, "file")
    except InputError as error:
        assert str(error).startswith("file ")
        return
    original = read_baseline(path)
    found = list(differences("file", edited, original, exact=True))
    assert bool(found) == (edited != original)
    assert all(line.isprintable() or not line.isascii() for item in found for line in item.lines())
