"""Rows as mem0 and LangGraph export them."""


def mem0(id, user="ann", text=None, **fields):
    return {"id": id, "memory": f"text of {id}" if text is None else text, "user_id": user} | fields


def item(key, *namespace, text=None, **value):
    return {"namespace": list(namespace), "key": key, "value": {"text": text or f"text of {key}"} | value}
