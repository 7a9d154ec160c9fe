"""The values of one history. Each draws a few families of them, so that alike values meet often."""

import string
import unicodedata
from collections.abc import Callable
from random import Random
from typing import Any
from uuid import UUID

from memconform_suite.answers import Scope
from memconform_suite.generators.records import ACME, ANN, ANNS_SESSION, BOB, OAK, WORDS, phrase
from memconform_suite.generators.scopes import LOADED_IDS, deep_scope, relatives
from memconform_suite.generators.store_values import JSON_VALUES, ODD_TEXTS, QUERY_SYNTAX, RESERVED_NAMES
from memconform_suite.generators.text import AWKWARD_TEXTS, NEARLY_EQUAL, UNSTORABLE_TEXTS
from memconform_suite.store_model.latitude import MAX_DEPTH, MAX_ID, MAX_TEXT

# Gives the value of this number: the same each time, and nearly always another for another number.
Family = Callable[[int], str]

# Two, three and four bytes to a letter; with case, from right to left, and with marks that combine.
_SCRIPTS = (
    *((0xC0, 0x17F), (0x3B1, 0x3C9), (0x410, 0x44F), (0x5D0, 0x5EA), (0x627, 0x64A), (0x905, 0x94C)),
    *((0xE01, 0xE39), (0x3041, 0x3096), (0x4E00, 0x4FFF), (0xAC00, 0xACFF), (0x1F600, 0x1F64F)),
    (0x20000, 0x200FF),
)
_FILLINGS = ("words", "script", "script", "mixed", "marks", "run")
_LONG_SIZES = (80, 140, 270, 530, MAX_TEXT, MAX_TEXT)
_LOOKALIKES = [pair for pair in NEARLY_EQUAL if len(pair[0]) <= MAX_ID]


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")


def _letters(chance: Random) -> str:
    first, last = chance.choice(_SCRIPTS)
    return "".join(map(chr, chance.sample(range(first, last + 1), 10)))


def _spelled(number: int, letters: str) -> str:
    return "".join(letters[int(digit)] for digit in f"{number:02}")


def _phrases(chance: Random) -> Family:
    first = chance.randrange(1000)
    return lambda number: phrase(first + number) if number < 300 else f"{phrase(number % 1331)} {number}"


def _variants(chance: Random) -> Family:
    """Texts that a tokenizer, a normalizer or a bag of words takes for one."""
    changes: list[Callable[[str], str]] = [
        *(str, str.upper, str.title, "{} ".format, " {}".format, "{}.".format, "{}\n".format),
        lambda text: text.replace(" ", "  "),
        lambda text: text.replace(" ", "\r\n", 1),
        lambda text: " ".join(reversed(text.split())),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: f"{text} {text}",
    ]
    chosen, phrases = chance.sample(changes, chance.choice((2, 4, len(changes)))), _phrases(chance)
    return lambda number: chosen[number % len(chosen)](f"{phrases(number // len(chosen))} caf\u00e9")


def _in_a_script(chance: Random) -> Family:
    letters, word = _letters(chance), chance.choice(("", f" {chance.choice(WORDS[:5])}"))
    start = chance.choice(("", letters[:3], f"{letters[:4]} {letters[4:]} "))
    return lambda number: start + _spelled(number, letters) + word


def _awkward_texts(chance: Random) -> Family:
    odd = chance.sample([text for text in (*AWKWARD_TEXTS, *ODD_TEXTS, *QUERY_SYNTAX) if len(text) < 99], 30)
    shape, phrases = chance.choice(("{0}", "{0} {1}", "{1} {0}")), _phrases(chance)
    return lambda number: shape.format(odd[number], phrases(number)) if number < 30 else phrases(number)


def _filling(chance: Random, kinds: tuple[str, ...] = _FILLINGS) -> str:
    """Over 1,000 bytes, of words, of another script, of marks, or of one character."""
    letters, kind = _letters(chance), chance.choice(kinds)
    foreign = ["".join(chance.choices(letters, k=chance.randint(2, 7))) for _ in range(40)]
    words = {"words": WORDS, "script": foreign, "mixed": WORDS + foreign, "marks": list(AWKWARD_TEXTS)}
    if kind == "run":
        return chance.choice((letters[0], "a", "-", " ", "\n", '"', "\\")) * 1100
    space = chance.choice(("", " ") if kind == "script" else (" ", " ", "\n"))
    return space.join(chance.choices(words[kind], k=330))


def _long_texts(
    chance: Random, sizes: tuple[int, ...] = _LONG_SIZES, kinds: tuple[str, ...] = _FILLINGS
) -> Family:
    """They differ in one place only. Their sizes vary a little, so that any cut falls inside some letter."""
    filling = _filling(chance, kinds) * (max(sizes) // 600)
    place, sizes = chance.choice((0, 0.5, 1, 1)), tuple(chance.sample(sizes, chance.choice((1, 1, 2))))
    has_words, letters, slack = chance.random() < 0.7, _letters(chance), chance.choice((0, 0, 1, 2))
    start = chance.choice(("", "x", "xy"))

    def text(number: int) -> str:
        mark = f" {WORDS[number % 11]} {number:04} " if has_words else _spelled(number, letters)
        body = _cut(start + filling, sizes[number % len(sizes)] - slack - len(mark.encode()))
        at = int(len(body) * place)
        return (body[:at] + mark + body[at:]).strip()

    return text


def long_foreign_texts(chance: Random) -> Family:
    """A few hundred fill so many blocks of a file that some letter is split between two."""
    return _long_texts(chance, (MAX_TEXT - 10, MAX_TEXT), ("script",))


def _refusable_texts(chance: Random) -> Family:
    """One in five may be refused, and takes its batch with it."""
    phrases, odd = _phrases(chance), chance.choice(UNSTORABLE_TEXTS)
    rare = chance.choice((_long_texts(chance, (1100, 4200, 9000)), lambda number: f"{phrases(number)} {odd}"))
    return lambda number: phrases(number) if number % 5 else rare(number)


def secret_texts(chance: Random) -> Family:
    """Each begins and ends with a word of its own, so that it is in a file only if it was put there."""
    salt, fillings = chance.random(), ("", " tea", f" {_cut(_filling(chance), chance.choice((200, 900)))}")

    def text(number: int) -> str:
        own = Random(salt + number)
        first, last = ("".join(own.choices(string.ascii_lowercase, k=14)) for _ in range(2))
        return f"{first}{own.choice(fillings)} {last}"

    return text


PLAIN_TEXTS = (_phrases,)
TEXTS = (_phrases, _variants, _in_a_script, _awkward_texts, _long_texts, _long_texts, _long_texts)
ANY_TEXTS = (*TEXTS, *TEXTS, _refusable_texts)


def _counted(chance: Random) -> Family:
    """One is a prefix of the next ten, and they sort in another order than they count."""
    return chance.choice(("r{}", "{}", "note-{}", "{:04}", "-{}")).format


def _uuids(chance: Random) -> Family:
    salt, case = chance.random(), chance.choice((str.lower, str.upper))
    return lambda number: case(str(UUID(int=Random(salt + number).getrandbits(128), version=4)))


def _beginning_with(names: list[str]) -> Family:
    return lambda number: names[number % len(names)] + str(number // len(names) or "")


def _awkward_names(chance: Random) -> Family:
    return _beginning_with(chance.sample((*AWKWARD_TEXTS, *RESERVED_NAMES, *LOADED_IDS), 12))


def _lookalike_names(chance: Random) -> Family:
    return _beginning_with([name for pair in chance.sample(_LOOKALIKES, 4) for name in pair])


def _foreign_names(chance: Random) -> Family:
    letters = _letters(chance)
    return lambda number: _spelled(number, letters)


def _long_names(chance: Random) -> Family:
    start = _cut(chance.choice((_letters(chance), "0123456789abcdef")) * 9, MAX_ID - 4)
    return lambda number: f"{start}{number:04}"


PLAIN_NAMES: tuple[Callable[[Random], Family], ...] = (lambda _: "r{}".format,)
NAMES = (_counted, _counted, _uuids, _awkward_names, _lookalike_names, _foreign_names, _long_names)


def mixed(
    chance: Random, families: tuple[Callable[[Random], Family], ...], counts: tuple[int, ...]
) -> Family:
    chosen = [chance.choice(families)(chance) for _ in range(chance.choice(counts))]
    return lambda number: chosen[number // 2 % len(chosen)](number)  # neighbours are of one family


def plain_scopes(chance: Random) -> list[Scope]:
    return chance.sample([ANN, ACME, BOB, ANNS_SESSION, OAK], chance.choice((1, 2, 3, 5)))


def nested_scopes(chance: Random) -> list[Scope]:
    """Two or three, one below the other."""
    name = chance.choice(NAMES)(chance)
    line = [["tenant", name(0)], ["user", name(1)], ["session", name(2)]]
    return [line[:depth] for depth in range(1, chance.randint(2, 3) + 1)]


def any_scopes(chance: Random) -> list[Scope]:
    """A few that are related, or many."""
    name = chance.choice(NAMES)(chance)
    users: list[Scope] = [[*ACME, ["user", name(number)]] for number in range(chance.choice((2, 4, 12, 70)))]
    sessions: list[Scope] = [[*user, ["session", name(at)]] for at in range(2) for user in users[:2]]
    deep = deep_scope(chance.randint(3, MAX_DEPTH))
    designs: list[list[Scope]] = [
        *(plain_scopes(chance), plain_scopes(chance), users[:1], users, [ACME, *users]),
        [ACME, *users[:2], *sessions],
        [[["tenant", name(at)], *below] for at in range(2) for below in ([], [["user", name(0)]])],
        [deep[:depth] for depth in range(1, len(deep) + 1)],
        [deep, *chance.sample([each for each in relatives(deep) if len(each) <= MAX_DEPTH], 3)],
    ]
    return chance.choice(designs)


def any_json(chance: Random, text: Family, name: Family, depth: int = 2) -> Any:
    kind = chance.choice(("known", "known", "text", "number", *(("list", "object") if depth else ())))
    if kind == "known":
        return chance.choice(JSON_VALUES)
    if kind == "text":
        return text(chance.randrange(9))
    if kind == "number":
        return chance.choice((chance.getrandbits(chance.choice((8, 32, 53, 63))), chance.random() * 1e-9))
    items = [any_json(chance, text, name, depth - 1) for _ in range(chance.randint(1, 3))]
    return items if kind == "list" else {name(number): item for number, item in enumerate(items)}
