"""Why rules fail on real stores. Each failure needs an entry, and each entry a failure."""

import re
from dataclasses import dataclass
from string import ascii_lowercase

from scripts.store_results.measured import Measured


@dataclass(frozen=True)
class Entry:
    text: str
    stores: tuple[str, ...]  # the reproduction runs in the first one's environment
    rules: tuple[str, ...]  # the page names the first
    sign: str  # a pattern in the failure, so that another cause in the same rule is not taken for this one
    reproduction: str | None = None


def _entry(text: str, stores: str, rules: str, sign: str, reproduction: str | None = None) -> Entry:
    return Entry(text, tuple(stores.split()), tuple(rules.split()), sign, reproduction)


_MEM0 = "mem0-qdrant mem0-chroma mem0-faiss"
_LANGGRAPH = "langgraph-memory langgraph-sqlite langgraph-postgres"
_MISSED = "miss \\d+ of the exact matches"
_LEAKED = "the scope at which"

FAULTS = (
    _entry(
        "mem0: the user `*` reads every user.",
        _MEM0,
        "scopes-not-patterns listing-isolated",
        rf'{_LEAKED}.*"\*"',
        "mem0:wildcard",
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
        "scopes-compared-exactly",
        _LEAKED,
        "crewai:prefix",
    ),
    _entry(
        "LlamaIndex: a shared block keeps its first session's filter, so Bob reads Ann.",
        "llamaindex",
        "scopes-isolated ancestors-visible scopes-compared-exactly scopes-not-patterns many-scopes "
        "records-unchanged",
        _LEAKED,
        "llamaindex:first_filter_stays",
    ),
)

DIFFERENCES = (
    _entry("mem0 drops metadata keys that it uses itself.", _MEM0, "metadata-unchanged", "beside the one"),
    _entry(
        "mem0 trims ids and cues, and refuses a space in an id.",
        _MEM0,
        "scopes-compared-exactly any-scope any-text listing-isolated identity-includes-scope",
        r'"acme "|" lead"|"\\u001f|whitespace',
    ),
    _entry(
        "mem0 takes one text at a time, so a refusal leaves the start of a batch.",
        _MEM0,
        "exact-or-refused survives-reopening",
        "one that was written and flushed",
    ),
    _entry("LangGraph refuses a period in a namespace.", _LANGGRAPH, "any-scope", "contain periods"),
    _entry(
        "An approximate index (HNSW) misses an exact match among many rows with one text.",
        "langgraph-postgres chroma mem0-chroma",
        "delete-named-records rewrite-replaces relevance-order exact-or-refused",
        _MISSED,
    ),
)

LABELS = {fault: str(number) for number, fault in enumerate(FAULTS, 1)}
LABELS |= dict(zip(DIFFERENCES, ascii_lowercase, strict=False))


def explaining(store: str, rule: str, failure: str) -> Entry | None:
    fitting = (entry for entry in LABELS if store in entry.stores and rule in entry.rules)
    return next((entry for entry in fitting if re.search(entry.sign, failure)), None)


def mismatches(results: dict[str, Measured | None]) -> list[str]:
    found = {
        (store, rule): explaining(store, rule, outcome.failure)
        for store, measured in results.items()
        for rule, outcome in (measured.rules if measured else {}).items()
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
