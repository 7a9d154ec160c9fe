"""Memory rows for each branch of scope and admission, written by the real symfonic backends.

Rows that its current release cannot write (from before it had paths, or damaged later) are written
through it too, and then changed in SQL. A row's id says what it shows.
"""

from symfonic.core.scope import legacy_scope_path

ACME = [("tenant", "acme")]
ANN = [*ACME, ("user", "ann")]
BOB = [*ACME, ("user", "bob")]
GLOBEX = [("tenant", "globex")]


def wire(levels):
    return "\x1f".join(part for level in levels for part in level)


def demo(memory):
    """One table of an ordinary deployment."""
    memory.add_node(ACME, "acme-holidays", "The office closes on public holidays.", importance=3)
    memory.add_node(ACME, "acme-deploys", "Deploy by tagging a release.", layer="procedural", importance=8)
    memory.add_node(ANN, "ann-salary", "Ann asked for a salary review.", importance=9)
    memory.add_node(ANN, "ann-language", "Ann prefers answers in French.")
    memory.add_node([*ANN, ("session", "s1")], "ann-draft", "Ann is drafting a complaint.", layer="working")
    memory.add_node([*ACME, ("user", "anna")], "anna-leave", "Anna is on leave in May.", layer="prospective")
    memory.add_node(BOB, "bob-allergy", "Bob is allergic to peanuts.", importance=10)
    memory.add_node(GLOBEX, "globex-merger", "The merger is confidential.", importance=10)
    memory.add_node([*GLOBEX, ("user", "ann")], "globex-ann", "This Ann works in sales.")

    memory.add_node(ACME, "before-paths", "Support answers within a day.")
    _forget_path(memory, "memory_nodes", "before-paths")
    memory.add_node(BOB, "torn-path", "Bob's old phone number ends in 42.")
    _set_path(memory, "memory_nodes", "torn-path", wire(BOB).removesuffix("\x1fbob"))
    memory.add_node(GLOBEX, "foreign-root", "Globex pays net 30.")
    _set_path(memory, "memory_nodes", "foreign-root", legacy_scope_path("acme"))


def scopes(memory):
    """Both tables, with every branch that a table can hold."""
    _valid_scopes(memory)
    _paths_that_differ_from_their_copy(memory)
    _rows_served_to_nobody(memory)
    _layers_and_texts(memory)


def _valid_scopes(memory):
    for record_id, levels in {
        "root": ACME,
        "user": ANN,
        "deep": [*ANN, ("agent", "helper"), ("session", "s1")],
        "other-root-kind": [("org", "acme")],
        "other-kind": [*ACME, ("team", "ann")],
        "longer-id": [*ACME, ("user", "anna")],
        "upper-case-id": [*ACME, ("user", "Ann")],
        "spaced-id": [*ACME, ("user", "ann ")],
        "pattern-id": [*ACME, ("user", "a_n%*")],
        "separators-in-id": [*ACME, ("user", "a/b:c.d")],
        "accented-id": [*ACME, ("user", "zoë")],
    }.items():
        memory.add_node(levels, record_id, f"A fact for the case {record_id}.")
    memory.add_node(ACME, "same-id", "One tenant's row.")
    memory.add_node(GLOBEX, "same-id", "Another tenant's row.")
    memory.add_vector(ACME, "episode-root", "The team met on Monday.", layer="episodic", importance=2)
    memory.add_vector(ANN, "episode-user", "Ann reported a bug.", layer="episodic", importance=7)
    for table, add in (("memory_nodes", memory.add_node), ("memory_vectors", memory.add_vector)):
        add(ACME, f"null-path-{table.removeprefix('memory_')}", "A row from before paths.")
        _forget_path(memory, table, f"null-path-{table.removeprefix('memory_')}")


def _paths_that_differ_from_their_copy(memory):
    # The backend keeps a path that the caller left in the metadata, while the column takes the real one.
    memory.add_vector(ANN, "copy-wider", "Ann's note, copied from the root.", scope_path=wire(ACME))
    memory.add_vector(ACME, "copy-narrower", "A note promoted to the root.", scope_path=wire(BOB))
    memory.add_node(BOB, "copy-absent", "Bob's row, whose path is only in the column.")
    memory.sql("UPDATE memory_nodes SET properties = properties - 'scope_path' WHERE id = 'copy-absent'")


def _rows_served_to_nobody(memory):
    for record_id, path in {
        "odd-parts": "tenant\x1facme\x1fuser",
        "empty-id": "tenant\x1facme\x1fuser\x1f",
        "slashes": "tenant/acme/user/ann",
        "blank-path": " ",
        "foreign-root": wire(GLOBEX),
    }.items():
        memory.add_node(ANN, record_id, f"A fact for the case {record_id}.")
        _set_path(memory, "memory_nodes", record_id, path)
    for record_id, tenant in {"blank-tenant": " ", "separator-in-tenant": wire(ANN)[7:]}.items():
        memory.add_vector(ACME, record_id, f"A fact for the case {record_id}.")
        _forget_path(memory, "memory_vectors", record_id)
        memory.sql("UPDATE memory_vectors SET tenant_id = %s WHERE id = %s", tenant, record_id)


def _layers_and_texts(memory):
    memory.add_node(ACME, "label-only", "The label is the text.", properties={}, importance=1)
    memory.add_vector(ACME, "default-layer", "A vector row with no layer.")
    memory.add_vector(ACME, "unknown-layer", "A row of a layer that no longer exists.", layer="archive")


_JSON_COLUMN = {"memory_nodes": "properties", "memory_vectors": "metadata"}


def _set_path(memory, table, record_id, path):
    copy = _JSON_COLUMN[table]
    change = f"scope_path = %s, {copy} = {copy} || jsonb_build_object('scope_path', %s::text)"
    memory.sql(f"UPDATE {table} SET {change} WHERE id = %s", path, path, record_id)


def _forget_path(memory, table, record_id):
    copy = _JSON_COLUMN[table]
    memory.sql(
        f"UPDATE {table} SET scope_path = NULL, {copy} = {copy} - 'scope_path' WHERE id = %s", record_id
    )
