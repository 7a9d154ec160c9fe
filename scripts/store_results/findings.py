"""Why the direct adapters fail. The results come from runs; these explanations are written beside them."""

from dataclasses import dataclass
from typing import Literal

from memconform_suite.engine.results import Failure, RuleResult
from scripts.store_results.runs import Store

Symptom = Literal["crash", "leak", "missed ancestor", "missed own", "order", "stale"]

DESIGN = "A difference of design"
FAULT = "A fault"
LIMIT = "A limit of the database"

MAPPINGS = {
    "LangGraph": "The direct adapter makes the scope a namespace and the id a key, and recalls with "
    "`search`.",
    "mem0": "The direct adapter gives the levels of a scope as `user_id`, `agent_id` and `run_id`, adds each "
    "text with `infer=False`, and keeps the other fields as metadata.",
    "symfonic": "The direct adapter passes scope and id to a vector backend as they are. symfonic's "
    "scopes are the model for the contract's, so it starts with an advantage.",
}


@dataclass(frozen=True)
class Finding:
    """It explains the failures of `shown` and `also`, and any other with one of its `symptoms`."""

    product: str
    title: str
    nature: str
    cause: str
    remedy: str
    shown: tuple[str, ...]
    also: tuple[str, ...] = ()
    symptoms: tuple[Symptom, ...] = ()
    backend: str | None = None


FINDINGS = (
    Finding(
        "LangGraph",
        "Search looks down the namespaces",
        DESIGN,
        "`search` takes a namespace prefix, as documented, so it returns what lies below. The contract looks "
        "up. A tenant-level query thus reads every user's memory, and a user never gets the tenant's.",
        "gives each scope a namespace of one label, searches each ancestor's, and merges by score",
        shown=("scopes-isolated", "ancestors-visible"),
        symptoms=("leak", "missed ancestor"),
    ),
    Finding(
        "LangGraph",
        "A label cannot hold a period",
        DESIGN,
        "LangGraph raises a clear error, and nothing leaks. But most email addresses cannot be ids.",
        "uses a digest of the scope as the label",
        shown=("scopes-compared-exactly",),
        symptoms=("crash",),
    ),
    Finding(
        "LangGraph",
        "The SQLite store ignores `fields`",
        FAULT,
        "Its own example sets `fields`, but it reads only `text_fields`. It then embeds the whole "
        "JSON value, so ids and metadata sway the ranking.",
        "sets `text_fields`",
        shown=("any-text",),
        symptoms=("order", "missed own"),
        backend="SQLite",
    ),
    Finding(
        "LangGraph",
        "The Postgres index is approximate",
        DESIGN,
        "The default HNSW index trades recall for speed. After many rows with one text are replaced or "
        "deleted, it misses an exact match.",
        "asks for a `flat` index, which scans the namespace",
        shown=("delete-named-records",),
        symptoms=("missed own",),
        backend="Postgres",
    ),
    Finding(
        "mem0",
        "`*` matches every id",
        DESIGN,
        "`*` is a wildcard in mem0's filters, and `add` takes it as an id too. If an id can come "
        "from a user, "
        "that user can read every tenant. In a filter on metadata, it makes a delete take every record.",
        "filters by digests alone",
        shown=("scopes-not-patterns",),
        also=("delete-named-records",),
    ),
    Finding(
        "mem0",
        "Ids and cues are trimmed",
        DESIGN,
        "mem0 trims an id on purpose, so two ids that differ by a space at the end become one "
        "tenant. It also trims a cue and not a stored text, so the two can be embedded differently.",
        "uses a digest of the scope as `user_id`, and finds exact matches by a digest of the text",
        shown=("scopes-compared-exactly",),
        also=("any-text",),
    ),
    Finding(
        "mem0",
        "Ids are filters and form no path",
        DESIGN,
        "A filter on `user_id` alone matches every agent and run below it, and one with all three "
        "misses what has only a `user_id`. That is the contract's visibility upside down, in deletes too.",
        "gives each scope its own `user_id`, and searches each ancestor's",
        shown=("scopes-isolated",),
        also=("delete-exact-scope",),
        symptoms=("leak", "missed ancestor"),
    ),
    Finding(
        "mem0",
        "Every `add` makes a new memory",
        DESIGN,
        "mem0 chooses its own ids, and with `infer=False` merges nothing, so a retried write duplicates.",
        "deletes the record's earlier memory before it adds",
        shown=("rewrite-replaces",),
        symptoms=("stale",),
    ),
    Finding(
        "symfonic",
        "A row's key is its tenant and id",
        DESIGN,
        "Ids must be unique in a tenant. If two users have one id, either can delete the other's row, and on "
        "Postgres a write overwrites it.",
        "uses a digest of the scope and the id as the row's id",
        shown=("delete-exact-scope",),
        symptoms=("missed own", "missed ancestor"),
    ),
    Finding(
        "symfonic",
        "The memory backend appends",
        FAULT,
        "Writing an id again adds a second row, where the Postgres backend replaces. symfonic offers this "
        "backend for tests only.",
        "deletes the row before it adds",
        shown=("rewrite-replaces",),
        symptoms=("stale",),
        backend="memory",
    ),
    Finding(
        "symfonic",
        "A NUL reaches Postgres",
        LIMIT,
        "Postgres cannot keep a NUL in text. The driver's error escapes halfway through the batch.",
        "checks the whole batch first, and refuses it",
        shown=("exact-or-refused",),
        backend="Postgres",
    ),
)


def symptom_of(failure: Failure) -> Symptom | None:
    if failure.kind == "crash":
        return "crash"
    if "exact matches" in failure.message:
        written_at = (failure.expected or "").partition("written at ")[2].replace("'", '"')
        return "missed own" if f"{written_at}," in failure.calls[-1].call else "missed ancestor"
    phrases: dict[str, Symptom] = {
        "the scope at": "leak",
        "order": "order",
        "twice": "stale",
        "replaced": "stale",
    }
    return next((symptom for phrase, symptom in phrases.items() if phrase in failure.message), None)


def finding_for(store: Store, result: RuleResult) -> Finding:
    """Raises LookupError for a failure that nothing explains, so that the page cannot hide one."""
    ours = [
        each for each in FINDINGS if each.product == store.product and each.backend in (None, store.backend)
    ]
    by_rule = [each for each in ours if result.id.removeprefix("store.") in each.shown + each.also]
    by_symptom = [each for each in ours if result.failure and symptom_of(result.failure) in each.symptoms]
    if not by_rule + by_symptom:
        raise LookupError(
            f"no finding explains {result.id} on {store.product}, {store.backend}: {result.headline}"
        )
    return (by_rule + by_symptom)[0]
