"""Approves Bob's refund, on Postgres."""

import os

from app import agent, thread
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.types import Command

with PostgresSaver.from_conn_string(os.environ["POSTGRES_URL"]) as checkpointer:
    for message in agent(checkpointer).invoke(Command(resume="approved"), thread("bob"))["messages"]:
        print(f"{message.type}: {message.content}")
