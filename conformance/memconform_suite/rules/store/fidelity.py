"""Records come back as they went in. Core sends ordinary values, and strict any at all."""

from collections.abc import Iterator

from hypothesis import strategies as st

from memconform_suite.answers import Scope
from memconform_suite.calling import Adapter
from memconform_suite.cases import Case
from memconform_suite.contract import CORE, STRICT
from memconform_suite.generators.records import (
    ACME,
    ANN,
    BOB,
    LAYERS,
    OAK,
    OTHER_TEXT,
    TEXT,
    THIRD_TEXT,
    partial_matches,
    prose,
    record,
    records,
    sentences,
)
from memconform_suite.generators.scopes import confusable_scopes, ids, scopes
from memconform_suite.generators.store_values import ODD_TEXTS, QUERY_SYNTAX, RESERVED_NAMES
from memconform_suite.generators.text import AWKWARD_TEXTS, NEARLY_EQUAL, long_text, texts
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.store_model.checked import CheckedStore
from memconform_suite.store_model.fitting import Scopes
from memconform_suite.store_model.history import WrittenRecord
from memconform_suite.store_model.latitude import MAX_ID, MAX_TEXT, is_plain


class Written(Case, frozen=True):
    records: list[WrittenRecord]


def _ordinary() -> Iterator[Written]:
    singles = (
        *(record(layer=layer) for layer in LAYERS),
        *(record(salience=salience) for salience in (0.0, 1.0, 0.25, 1 / 3, 1e-7, 0.999999)),
        *(record(origin=origin) for origin in ("import", "Chat 7/Résumé")),
        *(record(id) for id in ("Note-7", "42", "6f9619ff-8b86-d011-b42d-00c04fc964ff", "a.b:c_d")),
        *(record(scope=scope) for scope in (ANN, [["org", "Acme"], ["team", "7"], ["agent", "x"]])),
        *(record(text=text) for text in ("amber", "Amber Heron.", f" {TEXT} ", "amber\n\theron  jade\n")),
        *(record(text=text) for text in ('amber\'s "heron" & <jade>?', "amber café 記憶 \U0001f9e0")),
        *(record(text=prose(length)) for length in (130, 300, 600, MAX_TEXT)),
    )
    yield from (Written([each]) for each in singles)
    yield Written(
        [
            record("z", ANN, layer="working", salience=0.9, origin="chat"),
            record("a", BOB, OTHER_TEXT, layer="episodic", salience=0.1),
            record("m", OAK, THIRD_TEXT, origin="import"),
        ]
    )


def _ordinary_batches() -> st.SearchStrategy[Written]:
    one = records(st.sampled_from("abcdefgh"), st.sampled_from((ANN, BOB, OAK)), sentences())
    return st.lists(one, min_size=1, max_size=5, unique_by=lambda each: each["record_id"]).map(Written)


@rule("store.records-unchanged", level=CORE, cases=[Enumerated(_ordinary), Drawn(_ordinary_batches(), 50)])
def records_are_unchanged(adapter: Adapter, case: Written) -> None:
    """A flushed record is recalled with every field as it was written, each time.

    Usual cause: a field that the store has no column for, salience rounded to an importance, or text that
    is trimmed or cut. A store that keeps fewer `fields`, or mints its `ids`, says so in its traits.
    """
    store = CheckedStore(adapter)
    store.publish(case.records)
    store.check_all()
    for each in case.records:
        store.check_recall(each["scope"], each["text"] + " zither")
    store.check_all()


class Cue(Case, frozen=True):
    cue: str


def _cues() -> Iterator[Cue]:
    yield from (Cue(cue) for cue in ("zither", *QUERY_SYNTAX, "*", "%", "?", '"', "記憶", prose(MAX_TEXT)))


@rule("store.cue-is-text", level=CORE, cases=[Enumerated(_cues)])
def cue_is_only_text(adapter: Adapter, case: Cue) -> None:
    """A cue is text, never query syntax: whatever it holds, recall answers, and with visible records only.

    Usual cause: passing the cue to MATCH, LIKE or a regular expression unquoted; or falling back to an
    unfiltered listing when nothing matches.
    """
    store = CheckedStore(adapter)
    store.check_recall(ANN, case.cue)
    store.publish(
        [record("r1", ANN), record("r2", BOB, next(partial_matches(TEXT))), record("r3", OAK, "jade")]
    )
    store.check_recall(ANN, TEXT)
    store.check_recall(ANN, case.cue)
    store.check_recall([*ACME, ["user", "cy"]], case.cue)
    store.check_recall(ANN, TEXT)


class Values(Case, frozen=True):
    """Two values are ones that a careless store takes for one."""

    values: list[str]


def _values(*singles: str) -> Iterator[Values]:
    yield from (Values([value]) for value in (*AWKWARD_TEXTS, *RESERVED_NAMES, *singles))
    yield from (Values(list(pair)) for pair in NEARLY_EQUAL)


def _drawn_values(values: st.SearchStrategy[str]) -> Drawn:
    return Drawn(st.lists(values, min_size=1, max_size=3, unique=True).map(Values), examples=40)


def _check_beside_another(adapter: Adapter, odd_records: list[WrittenRecord]) -> None:
    store = CheckedStore(adapter, excuses_misses=False)
    store.publish([record("bystander", ANN, OTHER_TEXT)])
    for each in odd_records:
        store.publish([each])
    store.check_all()


def _check_ids(adapter: Adapter, cases: list[Values]) -> None:
    record_ids = dict.fromkeys(id for case in cases for id in case.values)
    _check_beside_another(adapter, [record(id, ANN) for id in record_ids])


@rule(
    "store.any-id",
    level=STRICT,
    cases=[
        Enumerated(
            lambda: _values("a\x1fb", "../up", long_text(MAX_ID)),
            together=_check_ids,
            can_share=lambda case: len(case.values) == 1,  # pairs repeat ids, in an order that matters
        ),
        _drawn_values(ids()),
    ],
    promises=["chosen_ids"],
)
def any_id_is_stored(adapter: Adapter, case: Values) -> None:
    """Any record id is stored exactly, and harms no other record.

    Usual cause: ids that are trimmed, folded, read as numbers, or made safe for a file name or a key.
    """
    _check_ids(adapter, [case])


def _check_texts(adapter: Adapter, cases: list[Values]) -> None:
    values = [text for case in cases for text in case.values]
    if adapter.traits.search == "keywords":  # only with a word beside it can each be read back
        values = [*values, *(f"{text} amber" for text in values)]
    odd = [record(f"r{n}", ANN, text, origin=text[:MAX_ID]) for n, text in enumerate(values)]
    _check_beside_another(adapter, odd)


@rule(
    "store.any-text",
    level=STRICT,
    cases=[
        Enumerated(lambda: _values(*ODD_TEXTS, *QUERY_SYNTAX), together=_check_texts),
        _drawn_values(texts()),
    ],
)
def any_text_is_stored(adapter: Adapter, case: Values) -> None:
    """Any text, and any origin, is stored exactly. The text is found again, even if it holds no word,
    unless the store searches by keywords.

    Usual cause: relying on a tokenizer to find an exact match; normalising; or parsing text that looks
    like JSON or a number.
    """
    _check_texts(adapter, [case])


class Place(Case, frozen=True):
    scope: Scope


def _places() -> Iterator[Place]:
    for name in (*AWKWARD_TEXTS, *RESERVED_NAMES, "a b", "a.b", long_text(MAX_ID)):
        yield Place([["tenant", name]])
        if name not in ("tenant", "user"):  # the contract does not cover a repeated kind
            yield Place([*ACME, [name, "x"], ["user", name]])
    # Other rules let a store refuse their odd scopes, so those are tried here.
    for scope in (scope for pair in confusable_scopes() for scope in pair):
        if not is_plain(scope):
            yield Place(scope)


def _check_places(adapter: Adapter, cases: list[Place]) -> None:
    store = CheckedStore(adapter, any_scope=True, excuses_misses=False)
    store.publish([record("bystander", ACME, OTHER_TEXT)])
    onlookers: list[Scope] = []
    for number, case in enumerate(cases, 1):
        own = Scopes(adapter.traits)  # another case's scope must not make this one change its spelling
        own.fit(ACME)
        store.publish([record(f"r{number}", own.fit(case.scope))])
        onlookers += [scope for scope in own.onlookers(case.scope) if scope not in onlookers]
    store.check_all()
    for scope in (*onlookers, ACME):
        store.check_recall(scope, TEXT)


@rule(
    "store.any-scope",
    level=STRICT,
    cases=[Enumerated(_places, together=_check_places), Drawn(scopes().map(Place), examples=40)],
    promises=["scopes"],
)
def any_scope_is_stored(adapter: Adapter, case: Place) -> None:
    """Any kind and any id can name a scope, and are stored exactly.

    Usual cause: a store that forbids some characters in its namespaces, or kinds kept as metadata keys
    beside the store's own, such as `id`, `data` or `created_at`.
    """
    _check_places(adapter, [case])
