"""Why rules fail on real stores. Each failure needs an entry, and each entry a failure."""

import re
from dataclasses import dataclass

from scripts.store_results.measured import Measured


@dataclass(frozen=True)
class Entry:
    text: str
    stores: tuple[str, ...]  # the reproduction runs in the first one's environment
    rules: tuple[str, ...]  # the page names the first
    sign: str  # a pattern in the failure, so that another cause in the same rule is not taken for this one
    reproduction: str


def _entry(text: str, stores: str, rules: str, sign: str, reproduction: str) -> Entry:
    return Entry(text, tuple(stores.split()), tuple(rules.split()), sign, reproduction)


_MEM0 = "mem0-qdrant mem0-chroma mem0-faiss"
_MISSED = "miss \\d+ of the exact matches"
_LEAKED = "the scope at which"

FAULTS = (
    _entry(
        "mem0: the user `*` reads every user.",
        _MEM0,
        "scopes-not-patterns listing-isolated identity-includes-scope any-scope",
        rf'{_LEAKED}.*"\*"',
        "mem0:wildcard",
    ),
    _entry(
        "mem0 stores under an id with half a surrogate pair, and then raises on reading it.",
        _MEM0,
        "exact-or-refused survives-reopening",
        "result of recall.*surrogates not allowed",
        "mem0:unreadable_id",
    ),
    _entry(
        "mem0 on FAISS filters after the limit, so others' rows hide Ann's.",
        "mem0-faiss",
        "limit-after-filter many-scopes",
        _MISSED,
        "mem0:filter_comes_last",
    ),
    _entry(
        "mem0 on FAISS saves over its only copy, and opens a cut file as empty.",
        "mem0-faiss",
        "killed-during-a-call",
        "Collection not initialized|was lost",
        "mem0:torn_save",
    ),
    _entry(
        "LangGraph in memory fails on equal texts in one batch.",
        "langgraph-memory",
        "equal-texts-all-recalled many-scopes serial-history any-history rewrite-replaces limit-respected "
        "identity-includes-scope delete-named-records listing-complete listing-up-to-date limit-after-filter "
        "relevance-order exact-or-refused found-among-many",
        "Number of embeddings",
        "langgraph:equal_texts",
    ),
    _entry(
        "LangGraph on SQLite ignores `fields`, and embeds the whole value.",
        "langgraph-sqlite",
        "relevance-order records-unchanged any-text serial-history any-history limit-respected "
        "metadata-unchanged exact-or-refused survives-reopening",
        f"the order of the recalled texts|{_MISSED}",
        "langgraph:fields_ignored",
    ),
    _entry(
        "LangGraph on Postgres pages in an order with ties, so it repeats and skips rows.",
        "langgraph-postgres",
        "listing-complete",
        "recalled twice",
        "langgraph:paging",
    ),
    _entry(
        "Agno: Bob writes an id that Ann has, and Ann reads his text.",
        "agno",
        "identity-includes-scope",
        "beside the one written",
        "agno:taken_id",
    ),
    _entry(
        "Agno searches escaped JSON, so it misses a text with an accent, a quote or a line break.",
        "agno",
        "records-unchanged any-text equal-texts-all-recalled exact-or-refused survives-reopening",
        _MISSED,
        "agno:search_misses",
    ),
    _entry(
        "The MCP server acknowledges overlapping writes, and keeps one.",
        "mcp",
        "overlapping-calls",
        "was lost",
        "mcp:lost_writes",
    ),
    _entry(
        "symfonic in memory, which is meant for tests, appends where its Postgres backend replaces.",
        "symfonic-memory",
        "rewrite-replaces any-history identity-includes-scope exact-or-refused",
        "recalled twice|was replaced",
        "symfonic:appends",
    ),
    _entry(
        "CrewAI matches a scope as a string prefix: Ann reads Anna.",
        "crewai",
        "scopes-compared-exactly scopes-isolated many-scopes survives-reopening identity-includes-scope "
        "listing-isolated any-scope exact-or-refused",
        _LEAKED,
        "crewai:prefix",
    ),
    _entry(
        "CrewAI: deleting an empty list of ids deletes every user's records.",
        "crewai",
        "delete-named-records any-history listing-up-to-date",
        r"which miss .*\| no record",
        "crewai:empty_list",
    ),
    _entry(
        "LlamaIndex: a shared block keeps its first session's filter, so Bob reads Ann.",
        "llamaindex",
        "scopes-isolated ancestors-visible scopes-compared-exactly scopes-not-patterns many-scopes "
        "records-unchanged cue-is-text serial-history any-history identity-includes-scope "
        "equal-texts-all-recalled any-scope exact-or-refused",
        f"{_LEAKED}|{_MISSED}",
        "llamaindex:first_filter_stays",
    ),
)

LABELS = {fault: str(number) for number, fault in enumerate(FAULTS, 1)}


def explaining(store: str, rule: str, failure: str) -> Entry | None:
    fitting = (entry for entry in LABELS if store in entry.stores and rule in entry.rules)
    return next((entry for entry in fitting if re.search(entry.sign, failure)), None)


def mismatches(results: dict[str, Measured]) -> list[str]:
    found = {
        (store, rule): explaining(store, rule, outcome.failure)
        for store, measured in results.items()
        for rule, outcome in measured.rules.items()
        if outcome.status == "failed"
    }
    named = {(entry, rule) for (_, rule), entry in found.items()}
    return [
        *(f"{store}: no entry explains {rule}" for (store, rule), entry in found.items() if entry is None),
        *(
            f"{entry.rules[0]} does not find: {entry.text}"
            for entry in LABELS
            if (entry, entry.rules[0]) not in named
        ),
    ]
