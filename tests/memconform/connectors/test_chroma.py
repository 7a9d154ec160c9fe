"""These hold on chromadb 0.5 too."""

import shutil

import chromadb
import httpx
import pytest
from chromadb.errors import ChromaAuthError

from memconform.base.errors import InputError
from memconform.stores.source import Query
from memconform_suite.embedding import embed
from tests.memconform.connectors.reading import (
    PAST_A_PAGE,
    assert_whole,
    files_of,
    identities,
    opened,
    read,
    search,
)
from tests.support.real_stores import chroma_client, fill_chroma, memories


def text_of(fields):
    return fields["document"]


class Embedder(chromadb.EmbeddingFunction):
    def __init__(self):
        pass

    def __call__(self, input):
        return [embed(text) for text in input]


def test_a_collection_is_read_whole_and_searched_and_left_as_it_was(tmp_path):
    written = memories(PAST_A_PAGE)
    with chroma_client(tmp_path, written) as client, opened(client) as source:
        before = client.get_collection("memories").get()
        rows = list(source.rows())
        found = search(source, written[3]["text"], {"metadata.user_id": "ann", "metadata.agent_id": "coach"})
        of_no_agent = search(
            source, written[3]["text"], {"metadata.user_id": "ann", "metadata.agent_id": None}
        )
        assert search(source, "any", {"metadata.user_id": "nobody"}) == []
        assert client.get_collection("memories").get() == before
    assert_whole(source, rows, written, text_of)
    metadata = {"user_id": "ann", "agent_id": "coach", "topic": "topic3"}
    assert found[0] == {"id": written[3]["id"], "document": written[3]["text"], "metadata": metadata}
    assert found[0] in [row.fields for row in rows]
    assert [each["metadata"].get("agent_id") for each in found + of_no_agent] == ["coach"] * 5 + [None] * 5

    files = files_of(tmp_path)
    with opened(str(tmp_path)) as source:
        assert_whole(source, list(source.rows()), written, text_of)
        assert search(source, written[3]["text"], {"metadata.user_id": "ann"})[0] == found[0]
    assert files_of(tmp_path) == files


def test_only_the_applications_own_embedder_is_used(tmp_path):
    with chroma_client(tmp_path, memories(3)) as client:
        with opened(client.get_collection("memories")) as source:
            assert source.searches_by == "vector"
        with opened(client.get_collection("memories", embedding_function=Embedder())) as source:
            assert source.searches_by == "text"
            assert text_of(search(source, "note1")[0]) == memories(3)[1]["text"]


def test_a_collection_is_the_same_however_it_is_reached_and_its_copy_is_not(tmp_path):
    with chroma_client(tmp_path / "a", memories(2)) as client:
        fill_chroma(client, memories(1), name="other")
        ways = [
            client.get_collection("memories"),
            (client, "memories"),
            f"{tmp_path}/a/chroma.sqlite3#memories",
        ]
        [identity] = set(map(identities, ways))
        assert not identity & identities((client, "other"))
        with pytest.raises(InputError, match=r'several collections: memories, other\..*\(client, "NAME"\)'):
            read(client)
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    assert not identity & identities(f"{tmp_path}/b#memories")


def test_a_rewrite_during_the_read_is_reported_and_a_neighbours_is_not(tmp_path):
    with chroma_client(tmp_path, memories(3)) as client, opened((client, "memories")) as source:
        rows = source.rows()
        next(rows)
        fill_chroma(client, memories(1), name="other")
        assert len(list(rows)) == 2
        rows = source.rows()
        client.get_collection("memories").update(next(rows).fields["id"], metadatas={"user_id": "eve"})
        with pytest.raises(InputError, match="changed while it was read"):
            list(rows)


def test_an_empty_collection_and_a_bare_row(tmp_path):
    with chroma_client(tmp_path) as client:
        assert read(client)[0].counted == 0
        client.get_collection("memories").add("bare", embed("a"))
        assert [row.fields for row in read(client)[1]] == [{"id": "bare", "document": None, "metadata": {}}]
        with opened(client) as source, pytest.raises(InputError, match=r"a search .* failed: Invalid"):
            source.search(Query((), {}), [0.5, 0.5], 1)


def test_rows_whose_index_is_gone_have_no_vector(tmp_path):
    with chroma_client(tmp_path, memories(1010)):  # Chroma writes its index after 1,000 rows
        pass
    [index] = (path for path in tmp_path.iterdir() if path.is_dir())
    shutil.rmtree(index)
    source, rows = read(str(tmp_path))
    assert source.counted == 1010
    assert any(row.vector is None for row in rows)
    assert all(
        row.vector is None or list(row.vector) == pytest.approx(embed(text_of(row.fields)), abs=1e-6)
        for row in rows
    )


def failing(collection, monkeypatch, error, when):
    get = collection.get

    def get_or_fail(*ids, **options):
        if when(options):
            raise error
        return get(*ids, **options)

    monkeypatch.setattr(type(collection), "get", staticmethod(get_or_fail))
    return collection


def test_a_quota_on_pages_is_kept_to(tmp_path, monkeypatch):
    refusal = Exception("Quota exceeded: 'Limit value' exceeded quota limit for action 'Get'")
    with chroma_client(tmp_path, memories(301)) as client:
        collection = client.get_collection("memories")
        source, rows = read(failing(collection, monkeypatch, refusal, lambda asked: asked["limit"] > 300))
    assert_whole(source, rows, memories(301), text_of)


@pytest.mark.parametrize("error", [httpx.ReadTimeout(""), Exception("Bad Gateway"), ChromaAuthError("")])
def test_a_failed_request_is_no_lost_vector(error, tmp_path, monkeypatch):
    with chroma_client(tmp_path, memories(1)) as client, pytest.raises(InputError, match="cannot read"):
        collection = client.get_collection("memories")
        read(failing(collection, monkeypatch, error, lambda asked: "embeddings" in asked["include"]))
