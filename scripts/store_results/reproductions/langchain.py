import os
from asyncio import gather, run
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import groupby
from pathlib import Path
from threading import Barrier
from unittest.mock import patch
from uuid import uuid4

import psycopg
from langchain_community.chat_message_histories import FileChatMessageHistory
from langchain_core.messages import HumanMessage
from langchain_postgres import PostgresChatMessageHistory


def lost_append():
    history, both_have_read = FileChatMessageHistory("chat.json"), Barrier(2)
    write = Path.write_text

    def slow_write(*arguments, **options):
        both_have_read.wait(10)
        write(*arguments, **options)

    async def main():
        await gather(*(history.aadd_messages([HumanMessage(text)]) for text in ("tea", "jam")))

    with patch.object(Path, "write_text", slow_write):
        run(main())
    assert len(history.messages) == 1


def torn_save():
    history = FileChatMessageHistory("chat.json")
    history.add_user_message("tea")
    if not os.fork():  # the child dies once it has opened the file for writing
        Path.write_text = lambda path, *_, **__: (path.open("w"), os._exit(9))
        history.add_user_message("jam")
    os.wait()
    assert Path("chat.json").read_text() == ""


def no_rollback():
    with closing(psycopg.connect(os.environ["POSTGRES_URL"])) as connection:
        connection.execute("SET search_path = pg_temp")
        PostgresChatMessageHistory.create_tables(connection, "chats")
        ann, bob = (
            PostgresChatMessageHistory("chats", str(uuid4()), sync_connection=connection) for _ in "ab"
        )
        with suppress(psycopg.DataError):
            ann.add_user_message("a\0b")
        with suppress(psycopg.errors.InFailedSqlTransaction):
            bob.get_messages()
            raise AssertionError


def appends_mixed():
    table, session = f"chats_{uuid4().hex}", str(uuid4())
    one, other = (psycopg.connect(os.environ["POSTGRES_URL"]) for _ in "ab")
    PostgresChatMessageHistory.create_tables(one, table)
    a, b = (PostgresChatMessageHistory(table, session, sync_connection=each) for each in (one, other))
    with one, other, ThreadPoolExecutor() as pool:
        list(pool.map(lambda history, text: history.add_messages([HumanMessage(text)] * 2000), (a, b), "ab"))
        assert len(list(groupby(message.content for message in a.messages))) > 2
