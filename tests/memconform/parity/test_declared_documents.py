"""Exports that declare where their rows are. A rewrite passes without a question, and each fault fails."""

import copy
import json

import pytest

from memconform.rows import object_walker
from tests.support.rows import dumped, run, saved

TEXTS = ["keeps bees", "cycles to work", "plays the oboe", "moved to Porto", "grows chillies", "likes tea"]


def chatgpt():
    """The first answer was asked for again, so the tree has two branches."""

    def conversation(name, texts):
        parents = {"root": None, "q": "root", "a1": "q", "a2": "q"}
        ids = {None: None} | {node: f"{name}-{node}" for node in parents}
        mapping = {
            ids[node]: {
                "id": ids[node],
                "parent": ids[parent],
                "children": [ids[child] for child in parents if parents[child] == node],
                "message": text
                and {
                    "id": ids[node],
                    "author": {"role": "user" if node == "q" else "assistant"},
                    "content": {"content_type": "text", "parts": [text]},
                },
            }
            for (node, parent), text in zip(parents.items(), [None, *texts], strict=True)
        }
        return {"id": name, "title": f"About {name}", "mapping": mapping, "current_node": ids["a2"]}

    empty = {"id": "c", "title": "New chat", "mapping": {}, "current_node": None}
    return [conversation("a", TEXTS[:3]), conversation("b", TEXTS[3:]), empty]


def claude():
    def message(n):
        content = [{"type": "text", "text": TEXTS[n]}, *[{"type": "tool_use", "input": {"q": 1}}] * (n == 1)]
        return {
            "uuid": f"m{n}",
            "text": TEXTS[n],
            "content": content,
            "sender": ("human", "assistant")[n % 2],
        }

    return [
        {
            "uuid": f"c{at}",
            "name": "A chat",
            "account": {"uuid": user},
            "chat_messages": list(map(message, numbers)),
        }
        for at, (user, numbers) in enumerate([("ann", range(3)), ("bob", range(3, 6))])
    ]


def letta():
    def agent(at, name):
        ids = [f"message-{3 * at + n}" for n in range(3)]
        messages = [
            {"id": id, "agent_id": f"agent-{at}", "role": "user", "content": [{"type": "text", "text": text}]}
            for id, text in zip(ids, TEXTS[3 * at :], strict=False)
        ]
        links = {
            "block_ids": [f"block-{at}", "block-2"],
            "tool_ids": ["tool-0"],
            "in_context_message_ids": ids[2:],
        }
        return {"id": f"agent-{at}", "name": name, "system": "Be kind.", "messages": messages, **links}

    labels = {"Ann has a cat": "human", "Bob has a dog": "human", "I am brief": "persona"}
    return {
        "agents": [agent(0, "helper"), agent(1, "coach")],
        "blocks": [
            {"id": f"block-{n}", "label": labels[value], "value": value} for n, value in enumerate(labels)
        ],
        "tools": [{"id": "tool-0", "name": "search", "source_code": "def search(): ..."}],
        "created_at": "2026-05-01T08:00:00Z",
    }


def first_letta():
    agent = letta()["agents"][0]
    return {
        "agent_type": "memgpt_agent",
        "name": "helper",
        "core_memory": [{"label": "human", "value": "Ann has a cat"}],
        "messages": [{"role": "user", "content": message["content"]} for message in agent["messages"]],
        "in_context_message_indices": [2],
        "tools": [],
    }


def chat_store():
    messages = [{"role": "user", "blocks": [{"block_type": "text", "text": text}]} for text in TEXTS]
    return {"store": {"ann": messages[:3], "bob": messages[3:], "cy": []}, "class_name": "SimpleChatStore"}


def docstore():
    def node(n):
        links = {"1": {"node_id": "source"}} | ({"2": {"node_id": f"n{n - 1}"}} if n else {})
        data = {"id_": f"n{n}", "text": TEXTS[n], "embedding": None, "metadata": {"user_id": "ab"[n % 2]}}
        return {"__data__": data | {"relationships": links}, "__type__": "1"}

    return {
        "docstore/metadata": {"source": {"doc_hash": "f00"}},
        "docstore/data": {f"n{n}": node(n) for n in range(6)},
    }


def vector_store():
    return {
        "embedding_dict": {f"n{n}": [float(n == at) for at in range(6)] for n in range(6)},
        "text_id_to_ref_doc_id": {f"n{n}": "source" for n in range(6)},
        "metadata_dict": {f"n{n}": {"user_id": "ab"[n % 2]} for n in range(6)},
    }


def weaviate(count=6):
    objects = [
        {
            "class": "Notes",
            "id": f"n{n}",
            "properties": {"text": f"{TEXTS[n % 6]} {n}", "user_id": "ab"[n % 2]},
            "vectors": {"body": [float(n == at) for at in range(count)]},
            "vectorWeights": None,
        }
        for n in range(count)
    ]
    return {"deprecations": [], "objects": objects, "totalResults": count}


def rewritten(value):
    if isinstance(value, dict):
        return {name: rewritten(value[name]) for name in reversed(value)}
    return list(map(rewritten, value)) if isinstance(value, list) else value


def changed(value, path, change):
    """A copy in which the function or the value `change` was applied at the path, or None took it out."""
    value = inner = copy.deepcopy(value)
    *steps, last = (
        int(step) if step.isdigit() and "relationships" not in path else step for step in path.split()
    )
    for step in steps:
        inner = inner[step]
    if change is None:
        del inner[last]
    else:
        inner[last] = change(inner[last]) if callable(change) else change
    return value


def backwards(items):
    return items[::-1]


@pytest.fixture
def judged(compared):
    return lambda before, after, *options: compared(json.dumps(before), json.dumps(after, indent=1), *options)


EXPORTS = {
    chatgpt: 6,
    claude: 6,
    letta: 12,
    first_letta: 5,
    chat_store: 6,
    docstore: 6,
    vector_store: 6,
    weaviate: 6,
}


@pytest.mark.parametrize("export", EXPORTS)
def test_a_rewrite_passes_at_once(judged, export):
    after = rewritten(export())
    ran = judged(export(), after[::-1] if isinstance(after, list) else after)
    assert (ran.code, ran.json["rows"]) == (0, EXPORTS[export])


@pytest.mark.parametrize("export", EXPORTS)
def test_large_members_give_the_same_rows(tmp_path, monkeypatch, export):
    path = saved(tmp_path / "export.json", json.dumps(export()))
    _, whole = dumped(path)
    monkeypatch.setattr(object_walker, "HELD_CHARS", 30)
    monkeypatch.setattr("memconform.rows.json_rows.DECODED_WHOLE", 30)
    assert dumped(path)[1] == whole
    assert json.dumps([row.fields for row in dumped(path, format="table")[1]])  # nothing stays on disk


FAULTS = [
    (chatgpt, "0 mapping a-a1", None),
    (chatgpt, "0 current_node", "a-a1"),
    (chatgpt, "0 mapping a-a2 parent", "a-a1"),
    (chatgpt, "0 mapping a-q children", ["a-a2"]),
    (chatgpt, "0 mapping a-q message content parts", lambda parts: [*parts, {"asset_pointer": "file"}]),
    (chatgpt, "1 title", "Untitled"),
    (chatgpt, "2", None),
    (chatgpt, "0 mapping", None),
    (claude, "1 chat_messages", None),
    (claude, "0 chat_messages 1", None),
    (claude, "0 chat_messages 1 content 1", None),
    (claude, "0 chat_messages 0 content 0 text", "something else"),
    (claude, "1 account uuid", "ann"),
    (letta, "agents 0 block_ids", []),
    (letta, "agents 0 block_ids 0", "block-1"),
    (letta, "agents 1 tool_ids 0", "tool-9"),
    (letta, "agents 0 messages 0", None),
    (letta, "agents 0 in_context_message_ids", []),
    (letta, "blocks 2 value", ""),
    (first_letta, "core_memory 0", None),
    (first_letta, "in_context_message_indices", [1]),
    (chat_store, "store bob 1", None),
    (chat_store, "store cy", None),
    (docstore, "docstore/data n5", None),
    (docstore, "docstore/data n3 __data__ relationships 2 node_id", "n0"),
    (docstore, "docstore/metadata", {}),
    (vector_store, "embedding_dict n2", None),
    (vector_store, "metadata_dict n2 user_id", "b"),
    (weaviate, "objects 2 vectors", None),
    (chatgpt, "0 mapping a-q children", backwards),
    (claude, "0 chat_messages", backwards),
    (letta, "agents 0 messages", backwards),
    (chat_store, "store ann", backwards),
]


@pytest.mark.parametrize(("export", "path", "change"), FAULTS)
def test_a_fault_fails(judged, export, path, change):
    assert judged(export(), changed(export(), path, change)).code == 1


def test_an_agent_file_may_number_its_ids_anew(judged):
    text = json.dumps(letta() | {"created_at": "2026-06-01T08:00:00Z"})
    for kind, other in ("block", 2), ("agent", 1), ("message", 5):
        text = (
            text.replace(f"{kind}-0", "\0")
            .replace(f"{kind}-{other}", f"{kind}-0")
            .replace("\0", f"{kind}-{other}")
        )
    after = json.loads(text)
    assert (
        judged(letta(), after | {"blocks": after["blocks"][::-1], "agents": after["agents"][::-1]}).code == 0
    )


@pytest.mark.parametrize("export", [letta, chat_store])
def test_a_file_may_be_saved_as_one_json_string(judged, export):
    assert judged(json.dumps(export()), export()).code == 0


def test_an_upgrade_of_the_chat_store_moves_the_text_into_blocks(judged):
    before = chat_store()
    for messages in before["store"].values():
        messages[:] = [{"role": "user", "content": each["blocks"][0]["text"]} for each in messages]
    assert judged(before, chat_store()).code == 0


def test_nodes_are_joined_with_their_vectors(tmp_path):
    def parity(vectors):
        files = [
            saved(tmp_path / f"{n}.json", each) for n, each in enumerate([vector_store(), docstore()] * 2)
        ]
        saved(files[2], vectors)
        return run("parity", *files[:2], "--after", files[3], "--after", files[2], "--json", "-")

    ran = parity(rewritten(vector_store()))
    assert (ran.code, ran.json["rows"]) == (0, 6)
    assert parity(changed(vector_store(), "embedding_dict n2", None)).code == 1
    assert parity(changed(vector_store(), "metadata_dict n2 user_id", "b")).code == 1


def points(listing):
    return [
        {"id": o["id"], "payload": o["properties"], "vector": o["vectors"]["body"]}
        for o in listing["objects"]
    ]


def test_a_class_is_a_field_only_beside_another(judged):
    assert judged(weaviate(), points(weaviate())).code == 0
    assert judged(changed(weaviate(), "objects 2 class", "Drafts"), points(weaviate())).code == 1
    assert judged(weaviate(), changed(weaviate(), "objects 2 class", "Drafts")).code == 2


def test_weaviates_total_counts_only_its_own_page(judged):
    ran = judged(weaviate(25), points(weaviate(25)))
    assert [question["flags"] for question in ran.json["questions"]] == [["--expect-rows", "25"]]


@pytest.mark.parametrize(
    ("export", "path", "change", "cause"),
    [
        (chatgpt, "0 mapping", [1], "mapping is not an object"),
        (chatgpt, "0 mapping a-q parent", [1], "parent must be an id"),
        (claude, "0 chat_messages 0", "hi", "an item of Claude's chat_messages is not an object"),
        (letta, "agents 0 block_ids", "block-0", "block_ids is not a list of ids"),
        (chat_store, "store", "Lisbon", "give --format table"),
        (docstore, "docstore/data n1 __data__", "{", "does not hold JSON"),
        (vector_store, "embedding_dict n1", {"a": 1}, "not a list of numbers"),
    ],
)
def test_a_damaged_export_is_refused_with_its_cause(judged, export, path, change, cause):
    ran = judged(changed(export(), path, change), export())
    assert ran.code == 2
    assert cause in ran.err


def test_a_circle_of_parents_hides_no_message(tmp_path):
    _, rows = dumped(
        saved(tmp_path / "a.json", json.dumps(changed(chatgpt(), "0 mapping a-q parent", "a-a2")))
    )
    assert sorted(row.fields["text"] for row in rows) == sorted(TEXTS)
