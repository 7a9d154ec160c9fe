"""Text that careless code trims, folds, escapes, cuts or takes for something else."""

import unicodedata

from hypothesis import strategies as st

__all__ = [
    "AWKWARD_TEXTS",
    "BLANK_TEXTS",
    "NEARLY_EQUAL",
    "UNSTORABLE_TEXTS",
    "long_text",
    "near_misses",
    "texts",
]

# Whitespace by Unicode's definition. Languages disagree about U+001C to U+001F and U+FEFF.
BLANK_TEXTS = (" ", "   ", "\t", "\n", " \t\r\n", "\u00a0", "\u2003", "\u3000")

# None is blank, or holds U+001F, NUL or a lone surrogate, so each is also a valid id.
AWKWARD_TEXTS = (
    *(" lead", "trail ", "two  spaces", "tab\there", "line\n", "\nline", "a\r\nb", "a\n\n\nb", "MiXed"),
    *("0", "007", "-1", "1.0", "1e3", "null", "None", "undefined", "false", "NaN", "[]", '{"id": 1}'),
    *("*", "%", "_", "?", ".", "..", ".*", "[a]", "a(b", "^a$", "a/b", "/a/", "a:b", "a|b", "a,b", "a=b"),
    *("it's", '"quoted"', "a\\b", "a\\", "\\n", "\\x1f", "%1F", "a+b", "%s", "{x}", "$x", "#1", "a;--"),
    *("<b>&amp;</b>", "ann@Example.com", "__proto__", "constructor", "default", "tenant", "scope_path"),
    "6F9619FF-8B86-D011-B42D-00C04FC964FF",
    *("caf\u00e9", "cafe\u0301", "Stra\u00dfe", "\u0130stanbul", "\ufb01le", "\uff21", "\u212b", "記憶"),
    *("\U0001f9e0", "\U0001f469\u200d\U0001f4bb", "\u05d0\u05d1", "\u202eabc", "\u201ca\u201d"),
    *("\ufeffbom", "zero\u200bwidth", "no\u00a0break", "a\u2028b", "a\u0085b", "a\ufffd", "a\u241fb"),
    *("a\x1eb", "a\x1c", "a\x01b", "a\x7f", "\x1b[1mbold"),
)

# What a store may refuse: a NUL, or half of a surrogate pair.
UNSTORABLE_TEXTS = ("a\x00b", "a\x00", "a\ud83d", "\udc00b")


def long_text(length: int, ending: str = "z") -> str:
    """Text of exactly `length` code points. Two with other endings differ only there."""
    return ("0123456789abcdef" * (length // 16 + 1))[: length - len(ending)] + ending


# Pairs of valid ids that some common shortcut takes for equal. In the pattern pairs, the pattern is second.
NEARLY_EQUAL = (
    *(("oak", "oak2"), ("oak", "soak"), ("oak", "oak/a"), ("oak", "oak:a"), ("oak", "oak.a")),
    *(("acme", "Acme"), ("acme", "acme "), ("acme", " acme"), ("acme", "acme\n"), ("acme", "acme/")),
    *(("a b", "a  b"), ("a b", "ab"), ("a b", "a\u00a0b"), ("a b", "a%20b"), ("a b", "a+b"), ("a b", "a_b")),
    *(("t-1", "t_1"), ("t-1", "t%"), ("t-1", "t?1"), ("t-1", "t.1"), ("t-1", "t*"), ("a", "[a]")),
    *(("acme", "*"), ("acme", "%"), ("acme", ".*"), ("a", "a|b"), ("a", "\\a"), ("a/b", "a:b")),
    *(("7", "007"), ("1", "1.0"), ("1000", "1e3"), ("9007199254740992", "9007199254740993")),
    *(("caf\u00e9", "cafe\u0301"), ("cafe", "caf\u00e9"), ("file", "\ufb01le"), ("A", "\uff21")),
    *(("strasse", "stra\u00dfe"), ("acme", "\u0430cme"), ("acme", "ac\u200bme"), ("acme", "\ufeffacme")),
    *(("記", "憶"), ("\U0001f9e0", "\U0001f9e1"), ("ab", "ba"), ("Aa", "BB"), ("plumless", "buckeroo")),
    (long_text(70, "a"), long_text(70, "b")),
    (long_text(300, "a"), long_text(300, "b")),
)


def near_misses(text: str) -> list[str]:
    """Other texts that a loose comparison takes for this one. Those of a valid id are valid ids."""
    candidates = (
        *(text + "2", text + " ", " " + text, text.swapcase(), "*", "%"),
        *(text[:-1] + wildcard for wildcard in "_?.*"),
        *(unicodedata.normalize(form, text) for form in ("NFC", "NFD")),
    )
    return [other for other in dict.fromkeys(candidates) if other != text]


def texts(*, storable: bool = True) -> st.SearchStrategy[str]:
    """Short, non-empty text. If `storable`, it holds no NUL and no lone surrogate."""
    return st.one_of(
        st.text("abc ", min_size=1, max_size=8),
        st.sampled_from(AWKWARD_TEXTS if storable else AWKWARD_TEXTS + UNSTORABLE_TEXTS),
        # Not codec="utf-8", for which Hypothesis spends seconds on encoding every character.
        st.text(st.characters(min_codepoint=1, exclude_categories=["Cs"]), min_size=1, max_size=12),
    )
