"""A loopback relay in front of one of our test servers, which breaks after a number of answered bytes."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


@contextmanager
def breaking_relay(url, *, after_bytes, fault):
    """A URL like `url`. With the fault "drop" the first connection is closed; with "freeze" it goes silent.

    Later connections work, as they would after a restart, so a reader that reconnects is not stopped here.
    """
    server, ended = urlsplit(url), threading.Event()

    def carry(client, allowance):
        with suppress(OSError), client, socket.create_connection((server.hostname, server.port)) as upstream:
            while allowance > 0 and not ended.is_set():
                for side in select.select([client, upstream], [], [], 0.05)[0]:
                    if not (data := side.recv(65536 if side is client else min(65536, allowance))):
                        return
                    (upstream if side is client else client).sendall(data)
                    allowance -= len(data) if side is upstream else 0
            if fault == "freeze":
                ended.wait()

    def serve(listener):
        allowance = after_bytes
        while not ended.is_set():
            if select.select([listener], [], [], 0.05)[0]:
                carry(listener.accept()[0], allowance)
                allowance = 1 << 60

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=serve, args=[listener])
        thread.start()
        try:
            yield with_port(url, listener.getsockname()[1])
        finally:
            ended.set()
            thread.join()


@contextmanager
def refusing_port():
    """A loopback port that we hold, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def with_port(url, port):
    return url.replace(f":{urlsplit(url).port}/", f":{port}/")


def password_of(url):
    return urlsplit(url).password
