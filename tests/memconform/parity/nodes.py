"""symfonic's nodes, and the records that they rightly become."""

PATH = "tenant\x1facme\x1fuser\x1fann"
NODES = [
    {"id": f"n{n}", "tenant_id": "acme", "label": f"fact {n}", "importance": 1 + n % 3, "scope_path": PATH}
    | {"properties": {"scope_path": PATH}}
    for n in range(6)
]


def records(change=lambda node: {}):
    return [
        {"record_id": node["id"], "text": node["label"], "scope": [["tenant", "acme"], ["user", "ann"]]}
        | {"layer": "semantic", "salience": node["importance"] / 10, "origin": ""}
        | change(node)
        for node in NODES
    ]
