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
        "A search as the user `*` returns the memories of every user.",
        _MEM0,
        "scopes-not-patterns listing-isolated identity-includes-scope any-scope forget-spares-others",
        rf'{_LEAKED}.*"\*"',
        "mem0:wildcard",
    ),
    _entry(
        "mem0 accepts a user id with half a surrogate pair, and then raises an error when that user "
        "searches.",
        _MEM0,
        "exact-or-refused survives-reopening",
        "result of recall.*surrogates not allowed",
        "mem0:unreadable_id",
    ),
    _entry(
        "On FAISS, mem0 first fetches the nearest memories of all users, and then keeps Ann's. So other "
        "users' memories can hide hers.",
        "mem0-faiss",
        "limit-after-filter many-scopes",
        f"{_MISSED}|the number of records at limit",
        "mem0:filter_comes_last",
    ),
    _entry(
        "On FAISS, mem0 overwrites its only copy when it saves. After a kill at that moment, it opens as "
        "an empty store.",
        "mem0-faiss",
        "killed-during-a-call",
        "Collection not initialized|was lost",
        "mem0:torn_save",
    ),
    _entry(
        "After `delete_all` for a user, that user's texts are still in mem0's history file.",
        _MEM0,
        "forgotten-text-erased",
        "history.db",
        "mem0:history_stays",
    ),
    _entry(
        "On Chroma, the texts of a deleted user also stay in Chroma's queue of writes. Chroma itself does"
        " not promise erasure, but mem0 does.",
        "mem0-chroma",
        "forgotten-text-erased",
        "chroma\\.sqlite3",
        "mem0:chroma_keeps_the_text",
    ),
    _entry(
        "A condition on `user_id` inside `AND` replaces the search's own `user_id`, so Ann can read Bob's"
        " memories.",
        _MEM0,
        "filter-keeps-scope",
        "the scope at which.*_id",
        "mem0:condition_replaces_owner",
    ),
    _entry(
        "On FAISS, a filter with an operator such as `gt`, `in`, `ne` or `OR` finds nothing.",
        "mem0-faiss",
        "filter-operators filter-combinations filter-strings filter-numbers filter-types "
        "filter-before-limit filter-up-to-date mixed-history",
        "of the exact matches.*recall_where",
        "mem0:operators_find_nothing",
    ),
    _entry(
        "If `AND` has two conditions on one key, or two `OR`s, only the last one counts.",
        _MEM0,
        "filter-combinations",
        '"op": "and"',
        "mem0:last_condition_wins",
    ),
    _entry(
        "On Qdrant, a filter raises an error if its value is a number with a fraction. So do `ne`, `in` "
        "and `nin` with a boolean.",
        "mem0-qdrant",
        "filter-numbers filter-operators filter-types filter-up-to-date mixed-history",
        "validation errors? for Match",
        "mem0:float_refused",
    ),
    _entry(
        "mem0 drops expired memories after it has fetched the nearest ones, so many expired memories hide"
        " a live one.",
        "mem0-faiss mem0-qdrant mem0-chroma",
        "expired-use-no-limit",
        "the number of records at limit|of the exact matches",
        "mem0:expired_rows_crowd_out",
    ),
    _entry(
        "In memory, a batch fails if two of its items have the same text.",
        "langgraph-memory",
        "equal-texts-all-recalled many-scopes serial-history any-history rewrite-replaces limit-respected "
        "identity-includes-scope delete-named-records listing-complete listing-up-to-date limit-after-filter "
        "relevance-order exact-or-refused found-among-many filter-operators filter-combinations "
        "filter-never-ignored filter-strings filter-numbers filter-types filter-before-limit "
        "filter-keeps-scope filter-up-to-date forgotten-stays-gone mixed-history pages-hold-each-match-once "
        "pages-of-each-search",
        "Number of embeddings",
        "langgraph:equal_texts",
    ),
    _entry(
        "On SQLite, the index ignores `fields` and embeds the whole value, so a text is not its own best "
        "match.",
        "langgraph-sqlite",
        "relevance-order records-unchanged any-text serial-history any-history limit-respected "
        "metadata-unchanged exact-or-refused survives-reopening filter-before-limit mixed-history "
        "metadata-any-json",
        f"the order of the recalled texts|{_MISSED}",
        "langgraph:fields_ignored",
    ),
    _entry(
        "On Postgres, a listing is sorted only by time. Items with equal times are repeated or skipped "
        "between pages.",
        "langgraph-postgres",
        "listing-complete",
        "recalled twice",
        "langgraph:paging",
    ),
    _entry(
        "On SQLite and on Postgres, a search with a query looks at only about twice `limit` items, "
        "whatever its `offset`. So its third page is empty, or nearly so.",
        "langgraph-sqlite langgraph-postgres",
        "pages-hold-each-match-once pages-of-each-search mixed-history",
        "the number of records on all pages|of the exact matches.*recall_page",
        "langgraph:pages_end_early",
    ),
    _entry(
        "On Postgres, a filter compares numbers as text, so 9 is greater than 10.",
        "langgraph-postgres",
        "filter-numbers filter-types",
        'recall_where.*"op": "[gl]te?"',
        "langgraph:numbers_compared_as_text",
    ),
    _entry(
        "On SQLite, a filter turns its number into a float, so it misses an integer above 2^53.",
        "langgraph-sqlite",
        "filter-numbers",
        "recall_where.*\\d{16}",
        "langgraph:large_integer_missed",
    ),
    _entry(
        "On SQLite, a comparison casts the stored value to a number, so any word is less than 3.",
        "langgraph-sqlite",
        "filter-types",
        '"op": "[gl]te?".*to meet the condition',
        "langgraph:text_taken_for_a_number",
    ),
    _entry(
        "On SQLite, reading an item that has expired renews it, so the sweep does not remove it.",
        "langgraph-sqlite",
        "expires-in-time expired-not-served",
        "had expired before",
        "langgraph:read_revives",
    ),
    _entry(
        "On Postgres, a `ttl` is kept in whole minutes. So reading a live item with a `ttl` of under 30 "
        "seconds makes it expire at once.",
        "langgraph-postgres",
        "expires-in-time",
        "of the exact matches.*to include 'r3'",
        "langgraph:read_ends_a_short_ttl",
    ),
    _entry(
        "The Python client's `Range` rounds its bounds to floats, so it is wrong for an integer above 2^53.",
        "qdrant",
        "filter-numbers",
        "recall_where.*\\d{16}",
        "qdrant:large_integer_rounded",
    ),
    _entry(
        "If Bob writes a memory with an id that Ann already has, Ann reads his text.",
        "agno",
        "identity-includes-scope",
        "beside the one written",
        "agno:taken_id",
    ),
    _entry(
        "Agno searches escaped JSON, so it misses a text with an accent, a quote or a line break.",
        "agno",
        "records-unchanged any-text equal-texts-all-recalled exact-or-refused survives-reopening "
        "mixed-history",
        _MISSED,
        "agno:search_misses",
    ),
    _entry(
        "Agno matches a topic as a `LIKE` pattern, so case is ignored and `_` stands for any character.",
        "agno",
        "filter-strings",
        "to meet the condition",
        "agno:topic_is_a_pattern",
    ),
    _entry(
        "The MCP server reports success for two writes that overlap, but keeps only one.",
        "mcp",
        "overlapping-calls",
        "was lost",
        "mcp:lost_writes",
    ),
    _entry(
        "The backend in memory, which is meant for tests, keeps both versions when an id is written "
        "again. The Postgres backend replaces the old one.",
        "symfonic-memory",
        "rewrite-replaces any-history identity-includes-scope exact-or-refused mixed-history",
        "recalled twice|was replaced",
        "symfonic:appends",
    ),
    _entry(
        "CrewAI matches a scope as the start of a string, so Ann reads Anna's records.",
        "crewai",
        "scopes-compared-exactly scopes-isolated many-scopes survives-reopening identity-includes-scope "
        "listing-isolated any-scope exact-or-refused forget-spares-others",
        _LEAKED,
        "crewai:prefix",
    ),
    _entry(
        "Deleting an empty list of ids deletes every user's records.",
        "crewai",
        "delete-named-records any-history listing-up-to-date",
        r"which miss .*\| no record",
        "crewai:empty_list",
    ),
    _entry(
        "CrewAI applies a filter to only the three times `limit` nearest records, so it misses matches.",
        "crewai",
        "filter-before-limit filter-up-to-date",
        "of the exact matches.*recall_where",
        "crewai:filter_comes_last",
    ),
    _entry(
        "A filter for `True` also matches the number 1.",
        "crewai",
        "filter-types",
        "to meet the condition",
        "crewai:true_is_one",
    ),
    _entry(
        "A `VectorMemoryBlock` that sessions share keeps the filter of its first session, so Bob reads "
        "Ann's messages.",
        "llamaindex",
        "scopes-isolated ancestors-visible scopes-compared-exactly scopes-not-patterns many-scopes "
        "records-unchanged cue-is-text serial-history any-history identity-includes-scope "
        "equal-texts-all-recalled any-scope exact-or-refused mixed-history",
        f"{_LEAKED}|{_MISSED}",
        "llamaindex:first_filter_stays",
    ),
    _entry(
        "`SimpleChatStore` raises an error when you delete the last message of a chat that was emptied. "
        "For a chat that never existed, it returns `None`.",
        "llamaindex-chat-memory",
        "pop-removes-last any-history",
        "pop from empty list",
        "llamaindex_chats:pop_from_empty",
    ),
    _entry(
        "The SQL chat store fails if its first calls overlap, because it uses its table before it has "
        "created it.",
        "llamaindex-chat-sql",
        "overlapping-calls several-processes",
        "no such table|already exists",
        "llamaindex_chats:first_calls_at_once",
    ),
    _entry(
        "The SQL chat store sorts by a time that it takes for each message alone. So the messages of two "
        "appends at one moment can be mixed, and a question is no longer next to its answer.",
        "llamaindex-chat-sql",
        "several-processes",
        "not together",
        "llamaindex_chats:appends_mixed",
    ),
    _entry(
        "`SQLAlchemySession` looks for its tables and then creates them. If another process does that in "
        "between, the first append fails.",
        "agents-sqlalchemy",
        "several-processes",
        "already exists",
        "openai_agents:tables_created_twice",
    ),
    _entry(
        "On Redis, the session `ann:messages` takes a key that belongs to the session `ann`, which then "
        "cannot be read.",
        "agents-redis",
        "lookalike-scopes",
        "WRONGTYPE",
        "openai_agents:shared_key",
    ),
    _entry(
        "`DatabaseSessionService` sorts events with equal times by their ids, which are random. ADK's "
        "other two services keep the order.",
        "adk-sessions-database",
        "equal-times-keep-order any-history",
        "the order of the messages|the limit leaves",
        "adk:equal_times",
    ),
    _entry(
        "The file history loses messages, or raises an error, when two appends overlap.",
        "langchain-files",
        "overlapping-calls",
        "JSONDecodeError|was lost",
        "langchain:lost_append",
    ),
    _entry(
        "The file history overwrites its only copy when it saves, so a kill at that moment loses the "
        "conversation.",
        "langchain-files",
        "killed-during-a-call",
        "JSONDecodeError",
        "langchain:torn_save",
    ),
    _entry(
        "The Postgres history does not roll back after a message that Postgres refuses. Every session on "
        "that connection then fails.",
        "langchain-postgres",
        "exact-or-refused",
        "InFailedSqlTransaction",
        "langchain:no_rollback",
    ),
    _entry(
        "The Postgres history numbers each message by itself, so the messages of two appends from two "
        "connections can be mixed.",
        "langchain-postgres",
        "several-processes",
        "not together",
        "langchain:appends_mixed",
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
