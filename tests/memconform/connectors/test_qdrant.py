import json
from types import SimpleNamespace

import httpx
import pytest
from qdrant_client import AsyncQdrantClient, QdrantClient, models

from memconform.base.errors import InputError
from memconform.parity.sketches import is_same_vector, sketch_of
from memconform.stores.source import Query
from tests.memconform.connectors.reading import (
    PAST_A_PAGE,
    assert_whole,
    files_of,
    identities,
    opened,
    parity,
    read,
    search,
)
from tests.support.real_stores import fill_qdrant, memories, qdrant_client
from tests.support.rows import dumped


def text_of(fields):
    return fields["payload"]["text"]


def test_a_collection_is_read_whole_and_searched():
    written = memories(PAST_A_PAGE)
    with qdrant_client(None, written) as client, opened(client) as source:
        rows = list(source.rows())
        found = search(source, written[3]["text"], {"payload.user_id": "ann", "payload.agent_id": "coach"})
        assert search(source, "any", {"payload.user_id": "nobody"}) == []
    assert_whole(source, rows, written, text_of)
    assert found[0] == {"id": written[3].pop("id"), "payload": written[3]}
    assert [(each["payload"]["user_id"], each["payload"]["agent_id"]) for each in found] == [
        ("ann", "coach")
    ] * 5


def test_a_folder_is_read_while_a_client_locks_it_and_is_left_byte_for_byte(tmp_path):
    with qdrant_client(tmp_path, memories(12)) as client:
        before = files_of(tmp_path)
        for store in (client, str(tmp_path)):
            with opened(store) as source:
                assert_whole(source, list(source.rows()), memories(12), text_of)
                assert text_of(search(source, memories(12)[5]["text"])[0]) == memories(12)[5]["text"]
        assert files_of(tmp_path) == before


@pytest.mark.parametrize("is_on_disk", [True, False])
def test_a_collection_is_the_same_however_it_is_reached(is_on_disk, tmp_path):
    with qdrant_client(tmp_path if is_on_disk else None) as client, qdrant_client() as another:
        fill_qdrant(client, [], name="other")
        alias = models.CreateAlias(collection_name="memories", alias_name="live")
        client.update_collection_aliases([models.CreateAliasOperation(create_alias=alias)])
        ways = [(client, "memories"), (client, "live"), *([f"{tmp_path}#memories"] * is_on_disk)]
        [identity] = set(map(identities, ways))
        assert not identity & (identities((client, "other")) | identities(another))


@pytest.mark.parametrize("is_on_disk", [True, False])
def test_a_new_vector_during_the_read_is_reported(is_on_disk, tmp_path):
    with qdrant_client(tmp_path if is_on_disk else None, memories(3)) as client, opened(client) as source:
        rows = source.rows()
        client.update_vectors(
            "memories", [models.PointVectors(id=next(rows).fields["id"], vector=[1.0] * 64)]
        )
        with pytest.raises(InputError, match="changed while it was read"):
            list(rows)


def test_named_vectors_come_by_name():
    async def application():
        client = AsyncQdrantClient(":memory:")
        sizes = {
            name: models.VectorParams(size=size, distance="Euclid") for name, size in (("z", 1), ("a", 2))
        }
        await client.create_collection(
            "c", sizes, sparse_vectors_config={"words": models.SparseVectorParams()}
        )
        vectors = [{"z": [3], "a": [1, 2]}, {"z": [9]}, {}]
        await client.upsert("c", [models.PointStruct(id=id, vector=each) for id, each in enumerate(vectors)])
        return client

    with opened(application()) as source:
        rows = list(source.rows())
        assert [source.search(Query((), {}), row.vector, 1)[0].fields["id"] for row in rows[:2]] == [0, 1]
    assert [None if row.vector is None else list(row.vector) for row in rows] == [
        pytest.approx([1, 2, 5**0.5]),
        [9],
        None,
    ]


def served(local, **strict_mode):
    """A client of the REST API, which a local client answers under the limits of strict mode."""

    def answer(request):
        asked, call = json.loads(request.content or "{}"), request.url.path.rpartition("/")[2]
        keys = {condition["key"] for condition in asked.get("filter", {}).get("must", ())}
        if asked.get("limit", 0) > strict_mode["max_query_limit"] or keys - {"user_id"}:
            return httpx.Response(400, json={"status": {"error": "Bad request"}})
        if call == "memories":
            result = local.get_collection(call)
            result.config.strict_mode_config = models.StrictModeConfigOutput(enabled=True, **strict_mode)
            result.payload_schema = {"user_id": models.PayloadIndexInfo(data_type="keyword", points=1)}
        elif call == "scroll":
            points, offset = local.scroll(
                "memories", None, asked["limit"], offset=asked.get("offset"), with_vectors=True
            )
            result = models.ScrollResult(points=points, next_page_offset=offset)
        elif call == "query":
            options = {"query_filter": models.Filter(**asked["filter"]), "limit": asked["limit"]}
            result = local.query_points("memories", asked["query"]["nearest"], **options)
        else:
            result = local.count("memories") if call == "count" else getattr(local, f"get_{call}")()
        return httpx.Response(200, json={"result": result.model_dump(mode="json")})

    return QdrantClient(
        "http://127.0.0.1:1", transport=httpx.MockTransport(answer), check_compatibility=False
    )


def test_a_server_in_strict_mode_is_read_and_searched_within_its_limits():
    written, limits = memories(25), {"max_query_limit": 20, "unindexed_filtering_retrieve": False}
    with qdrant_client(None, written) as local:
        with opened(served(local, **limits)) as source:
            assert_whole(source, list(source.rows()), written, text_of)
            found = search(source, "any", {"payload.user_id": "ann", "payload.agent_id": "coach"})
        with pytest.raises(InputError, match="forbids an exact count"):
            opened(served(local, **limits, search_allow_exact=False))
    assert sorted(each["id"] for each in found) == [memory["id"] for memory in written[3::6]]


def test_named_vectors_that_cosine_has_normalized_are_the_same(tmp_path):
    points = [
        {"id": at, "vector": {"a": [at + 1, 2], "b": [30, 10 * at]}, "payload": {"text": f"fact {at}"}}
        for at in range(4)
    ]
    (tmp_path / "dump.json").write_text(json.dumps(points))
    client = QdrantClient(":memory:")
    client.create_collection("c", dict.fromkeys("ab", models.VectorParams(size=2, distance="Cosine")))
    client.upsert("c", [models.PointStruct(**point) for point in points])
    for given, kept in zip(dumped(tmp_path / "dump.json")[1], read(client)[1], strict=True):
        assert is_same_vector(sketch_of(given.vector), sketch_of(kept.vector))


def test_the_pairs_of_scroll_are_read_unless_a_page_is_missing(tmp_path):
    with qdrant_client(None, memories(6)) as client:
        first = client.scroll("memories", limit=4)
        pairs = {"first": first, "last": client.scroll("memories", offset=first[1])}
        whole = client.scroll("memories", with_vectors=True)
        assert parity(SimpleNamespace(rows=lambda: whole), client).passed
    for name, pair in pairs.items():
        (tmp_path / name).write_text(json.dumps(pair, default=dict))
    assert len(dumped(tmp_path / "first", tmp_path / "last")[1]) == 6
    with pytest.raises(InputError, match="only a part"):
        dumped(tmp_path / "first")
    with pytest.raises(InputError, match="gave one page"):
        read(SimpleNamespace(rows=lambda: first))
