import json
import random

import numpy as np
import psycopg
import pytest

from memconform.parity.sampling import Sampling
from memconform.stores.source import Query
from memconform_suite.embedding import DIMENSIONS, embed
from tests.memconform.connectors.reading import (
    assert_passes,
    first_cause,
    objections,
    opened,
    question,
    search,
)
from tests.support.real_stores import lance_table, memories, postgres_table, qdrant_client

pytestmark = pytest.mark.needs("postgres")

ROWS = memories(24, users=("ann", "o'neil %s", "bob"))


def of_any_length(text):
    return [number * (1 + sum(text.encode()) % 7) for number in embed(text)]


def run(url, *statements):
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


def table(url, name, rows=ROWS, index=None, **options):
    postgres_table(url, rows, name=name, **options)
    if index:
        run(url, f"CREATE INDEX ON {name} USING {index}")
    return f"{url}#{name}"


@pytest.mark.parametrize(
    ("index", "metric"),
    [
        (None, None),
        ("hnsw (embedding vector_cosine_ops)", "cosine"),
        ("ivfflat (embedding vector_ip_ops) WITH (lists = 1)", "dot"),
        (f"hnsw ((embedding::halfvec({DIMENSIONS})) halfvec_l2_ops)", "l2"),
        (f"hnsw ((binary_quantize(embedding)::bit({DIMENSIONS})) bit_hamming_ops)", None),
    ],
)
def test_a_table_is_searched_by_the_metric_of_its_index(postgres_url, index, metric):
    with opened(table(postgres_url, "notes", index=index)) as source:
        listed = [row.fields for row in source.rows()]
        found = search(source, ROWS[4]["text"], {"user_id": ROWS[4]["user_id"], "metadata.agent_id": "coach"})
        for stranger in (
            {"user_id": "nobody"},
            {"id": "no uuid"},
            {"user_id": 7},
            {"user_id": "a\0"},
            {"user_id": "\ud800"},
        ):
            assert search(source, "any", stranger) == []
    assert (source.searches_by, source.search_settings.metric) == ("vector", metric)
    assert found[0] == listed[4]
    assert len(found) == 4


def test_a_right_copy_passes_with_an_index_and_without(postgres_url):
    plain = table(postgres_url, "plain")
    indexed = table(postgres_url, "indexed", index="hnsw (embedding vector_l2_ops)")
    with qdrant_client(rows=ROWS) as qdrant:
        for before, after in (plain, indexed), (indexed, plain), (qdrant, plain), (indexed, qdrant):
            assert_passes(before, after)


def test_tables_that_show_no_metric_raise_no_alarm(postgres_url, tmp_path):
    old, new = (table(postgres_url, name, embedder=of_any_length) for name in ("old", "new"))
    assert_passes(old, new)
    assert_passes(lance_table(tmp_path, ROWS, embedder=of_any_length), new)


def test_another_operator_class_fails(postgres_url):
    old, new = (
        table(postgres_url, name, index=f"hnsw (embedding vector_{name}_ops)", embedder=of_any_length)
        for name in ("cosine", "l2")
    )
    assert objections(old, new)[0].startswith("the metric cosine became l2")


@pytest.fixture
def crowded(postgres_url):
    """A connection, with two equal tables of ten users. Only `new` has an index."""
    draw = random.Random(0)
    with psycopg.connect(postgres_url) as connection:
        for name in "old", "new":
            columns = "id int PRIMARY KEY, text text, user_id text, embedding vector(8)"
            connection.execute(f"CREATE TABLE {name} ({columns}) WITH (autovacuum_enabled = false)")
        with connection.cursor().copy("COPY old FROM STDIN") as copy:
            for number in range(3000):
                vector = np.float32([draw.gauss() for _ in range(8)])
                unit = json.dumps((vector / np.linalg.norm(vector)).tolist())
                copy.write_row((number, f"note {number}", f"user{number % 10}", unit))
        connection.execute("INSERT INTO new SELECT * FROM old")
        connection.execute("CREATE INDEX ON new USING hnsw (embedding vector_cosine_ops) WITH (m = 8)")
        connection.commit()
        yield connection


def test_an_index_that_starves_users_fails_until_it_looks_further(postgres_url, crowded):
    old, new, few = f"{postgres_url}#old", (crowded, "new"), Sampling(searches=30)
    assert "pgvector:statistics" in question(old, new, sampling=few).flags
    run(postgres_url, "ANALYZE new")
    assert "search" in first_cause(old, f"{postgres_url}#new", sampling=few)
    crowded.execute("SET hnsw.iterative_scan = strict_order; SET hnsw.ef_search = 400")
    crowded.commit()
    assert_passes(old, new, sampling=few)
    assert crowded.info.transaction_status.name == "IDLE"


def test_odd_vectors_and_an_extension_off_the_path_do_not_fail_a_search(postgres_url):
    run(
        postgres_url,
        "CREATE TABLE notes (id int PRIMARY KEY, text text, embedding vector)",
        "INSERT INTO notes VALUES (1, 'a', '[1,0]'), (2, 'b', '[0,0]'), (3, 'c', NULL), (4, 'd', '[1,2,3]')",
        "CREATE SCHEMA extensions; ALTER EXTENSION vector SET SCHEMA extensions",
    )
    with opened(postgres_url) as source:
        found = source.search(Query((), {}), [1.0, 0.0], 5)
    assert [(match.fields["id"], match.score) for match in found] == [(1, 0), (2, None)]
