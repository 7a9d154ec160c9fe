"""Copies each thread of chats.db to Postgres, over an earlier copy. It is wrong without --fixed."""

import os
import sys
from itertools import groupby

from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver


def place_of(found):
    """A checkpoint is put under its parent's id."""
    parent = found.parent_config and found.parent_config["configurable"]["checkpoint_id"]
    return {"configurable": found.config["configurable"] | {"checkpoint_id": parent}}


def copy(found, new):
    new.put(place_of(found), found.checkpoint, found.metadata, {})


def copy_fixed(found, new):
    saved = new.put(place_of(found), found.checkpoint, found.metadata, found.checkpoint["channel_versions"])
    for number, (task, writes) in enumerate(groupby(found.pending_writes, lambda write: write[0])):
        new.put_writes(saved, [write[1:] for write in writes], task, task_path=f"{number:06}")


with (
    SqliteSaver.from_conn_string("chats.db") as old,
    PostgresSaver.from_conn_string(os.environ["POSTGRES_URL"]) as new,
):
    new.setup()
    checkpoints = list(old.list(None))[::-1]
    for name in {found.config["configurable"]["thread_id"] for found in checkpoints}:
        new.delete_thread(name)
    for found in checkpoints:
        (copy_fixed if "--fixed" in sys.argv else copy)(found, new)
    print(f"Copied {len(checkpoints)} checkpoints; Postgres has {len(list(new.list(None)))}.")
