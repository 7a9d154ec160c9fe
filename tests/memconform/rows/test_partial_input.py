"""Input that is partial, or that was not understood, is refused by both readers."""

import json

import pytest

from memconform.base.errors import InputError
from memconform.rows import RowMapping, RowReader
from tests.support.rows import ANN, as_csv, dumped, entry, node, run, saved, vector, wire


def admitted(*paths, **mapping):
    return list(RowReader(*paths, mapping=RowMapping(**mapping)))


@pytest.fixture(
    params=[admitted, lambda *paths, **mapping: dumped(*paths, **mapping)[1]], ids=["admit", "dump"]
)
def read(request, tmp_path):
    def read(*contents, **mapping):
        paths = [saved(tmp_path / f"rows{at}", content) for at, content in enumerate(contents)]
        return request.param(*paths, **mapping)

    return read


def memories(ids):
    return [{"id": id, "memory": "tea", "user_id": "ann"} for id in ids]


def page(ids, **members):
    return {"results": memories(ids)} | members


def scroll(ids, offset):
    points = [{"id": id, "payload": {"data": "tea", "user_id": "ann"}} for id in ids]
    return {"result": {"points": points, "next_page_offset": offset}, "status": "ok"}


@pytest.mark.parametrize(
    "pages",
    [
        [page("ab", count=3)],
        [page("", total=3)],
        [page("ab", next="page-2")],
        [page("ab", count=2, hasMore=True)],
        [page("ab", pagination={"total_count": "3"})],
        [page("ab", page=1, total_pages=2)],
        [page("c", next=None, previous="page-1")],
        [page("ab", count=4, next="2"), page("ab", count=4, next="2")],
        [page("ab", count=4, next="2"), page("bc", count=4, next=None)],
        [page("ab", count=4, next="2"), page("xy", count=4, next="2")],
        [page("ab", has_more=True), page("cd")],
        [scroll([1], 2)],
        [scroll([1], 2), scroll([3], None)],
    ],
)
def test_some_pages_are_not_the_store(read, pages):
    with pytest.raises(InputError, match="line 1: this export is only a part"):
        read(*pages)


@pytest.mark.parametrize(
    "pages",
    [
        [page("abc", count=3, next=None, previous=None, has_more=False, total_pages=1)],
        [page("c", count=3, next=None, previous="1"), page("ab", count=3, next="2", previous=None)],
        [page("ab", count=2, has_more=True), page("c", count=1, has_more=False)],
        [page("ab", count=3, total_pages=2), page("c", count=3, total_pages=2)],
        [page("abc", count=3, next="2"), page("", count=3, next=None)],
        [[page("ab", count=3, next="2"), page("c", count=3, next=None)]],
        [scroll([1, 2], 3), scroll([3], None)],
    ],
)
def test_pages_that_add_up_are_whole(read, pages):
    assert len(read(*pages)) == 3


def test_an_array_of_pages_is_read_as_pages(read):
    assert len(read(json.dumps([page("ab", count=3, next="2"), page("c", count=3, next=None)]))) == 3
    with pytest.raises(InputError, match="only a part"):
        read(json.dumps([page("ab", count=3, next="2")]))


@pytest.mark.parametrize("name", ["vectors", "memory_vectors", "data"])
def test_a_second_list_under_a_usual_name_is_read(read, name):
    assert len(read({"memory_nodes": [node("n")], name: [vector("v")]})) == 2


@pytest.mark.parametrize(
    "more", [{"archive": [vector("v")]}, {"old": {"v": vector("v")}}, {"excluded": [vector("v")]}]
)
def test_any_other_list_is_refused(read, more):
    for envelope in ({"memory_nodes": [node("n")]} | more, more | {"memory_nodes": [node("n")]}):
        with pytest.raises(InputError, match=f"under {next(iter(more))}"):
            read(envelope)


def test_an_owner_that_only_the_envelope_names_is_refused(read):
    with pytest.raises(InputError, match="names its agent_id once"):
        read(page("a", agent_id="coach"))
    assert len(read(page("a", user_id="ann", project="demo"))) == 1


@pytest.mark.parametrize(
    "column", [{"scopePath": "acme/ann"}, {"audience": wire(ANN)}, {"user_id": "ann", "layer": "semantic"}]
)
def test_an_unknown_scope_column_is_refused(read, column):
    bare = {"id": "a", "tenant_id": "acme", "content": "tea"}
    with pytest.raises(InputError, match=f"line 1: .* its column {next(iter(column))} looks like a scope"):
        read([bare | column])
    assert len(read([entry("a", ANN) | column, node("n", scope_path=None) | column])) == 2


@pytest.mark.parametrize("word", ["NULL", "\\N", "None", "nan"])
def test_a_word_for_null_in_an_owners_column_is_a_question(read, tmp_path, word):
    content = as_csv([{"id": "a", "memory": word, "user_id": "ann", "agent_id": word}])
    with pytest.raises(InputError, match=r"line 2: the column agent_id holds .* --null"):
        read(content)
    path = saved(tmp_path / "rows.csv", content)
    for null, agent in [(word, None), ("", word)]:
        [row] = dumped(path, null=null)[1]
        assert (row.fields["agent_id"], row.fields["memory"]) == (agent, word)
        [record] = run("admit", path, "--null", null, "--json", "-").json["admitted"]
        assert dict(record["scope"]).get("agent") == agent


def test_in_a_table_any_column_may_be_the_owners(tmp_path):
    with pytest.raises(InputError, match="the column pupil holds NULL"):
        dumped(saved(tmp_path / "rows.csv", "id,body,pupil\n1,tea,NULL\n"))


@pytest.mark.parametrize(
    "option",
    [["--levels", "user_id=tenant,agentid=agent"], ["--id-field", "metadata.id"], ["--text-field", "txt"]],
)
def test_an_option_that_names_a_field_of_no_row_is_refused(tmp_path, option):
    ran = run("admit", saved(tmp_path / "rows", memories("ab")), *option)
    assert ran.code == 2 and "has the field" in ran.err


def test_admission_keeps_the_levels_of_mem0s_platform_and_leaves_expired_rows(tmp_path):
    [live, old] = memories("ab")
    rows = [live | {"session_id": "s", "app_id": "shop"}, old | {"expiration_date": "2001-01-01"}]
    answer = run("admit", saved(tmp_path / "rows", rows), "--json", "-").json
    assert [record["scope"] for record in answer["admitted"]] == [
        [["user", "ann"], ["run", "s"], ["app", "shop"]]
    ]
    assert "it is expired" in answer["excluded"][0]["reason"]
