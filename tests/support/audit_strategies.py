"""Hypothesis strategies for transcripts whose lines are odd in every way that we know."""

import json

from hypothesis import strategies as st

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)
_oddities = st.sampled_from([None, 0, 5, True, [], {}, ["x"], {"text": "x"}, float("nan")])
_texts = st.sampled_from(["", " ", "a", "b", "two words", "é🙂\u2028\x85\n", "x" * 501, "y" * 2001, "\ud83d"])


def _mostly(usual, odd_one_in):
    return st.integers(1, odd_one_in).flatmap(lambda draw: _oddities if draw == odd_one_in else usual)


def _fields(optional, **always):
    return st.fixed_dictionaries(always, optional=optional)


def _lines():
    kinds = st.sampled_from(["text", "text", "tool_use", "tool_result", "thinking", "image"])
    block = _fields(
        {"name": _mostly(st.sampled_from(["Read", ""]), 20)}, type=kinds, text=_mostly(_texts, 20)
    )
    characters = st.lists(st.sampled_from(["a", ""]), min_size=18, max_size=22).map(
        lambda start: [*start, "bc"]
    )
    blocks = st.lists(_mostly(block, 10), max_size=3)
    content = st.one_of(blocks, _texts, st.lists(_mostly(_texts, 10) | block, max_size=3), characters)
    return _fields(
        {"uuid": _mostly(st.sampled_from("uvw"), 20), "timestamp": _mostly(st.sampled_from("12"), 20)},
        type=_mostly(
            st.sampled_from(["user", "assistant", "user", "assistant", "summary", "system", "x"]), 30
        ),
        message=_mostly(_fields({}, content=_mostly(content, 15)), 15),
        summary=_mostly(_texts, 30),
    )


line_values = _lines()


@st.composite
def line_bytes(draw):
    """One line in UTF-8, without its ending: mostly JSON, sometimes padded, cut short or no object."""
    value = draw(_mostly(line_values, 20))
    line = json.dumps(value, ensure_ascii=draw(st.booleans()))
    pad = st.sampled_from(["", "", "", " ", "\t", "\x0c", "\u00a0", "\x1c"])
    line = draw(st.sampled_from([line] * 8 + [line[: len(line) // 2], ""]))
    return (draw(pad) + line + draw(pad)).encode(errors="backslashreplace")


@st.composite
def transcripts(draw):
    endings = st.sampled_from([b"\n", b"\n", b"\n", b"\r\n", b"\r"])
    lines = draw(st.lists(st.tuples(line_bytes(), endings), max_size=8))
    return b"".join(line + ending for line, ending in lines) + draw(st.just(b"") | line_bytes())


@st.composite
def mutated(draw, originals):
    """Bytes with a few small edits of the kinds that upset parsers."""
    data = draw(originals)
    debris = [
        b"",
        b'"',
        b"\\",
        b"\\ud800",
        b"\xff",
        b"\xed\xa0\x80",
        b"\x00",
        b"{",
        b"}",
        b"[",
        b",",
        b"1e999",
        b"-",
    ]
    for _ in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(st.sampled_from(debris)) + data[at + draw(st.integers(0, 3)) :]
    return data
