"""Each fault, shown without memconform. A function's body goes on the page, and asserts the faulty result.

Each runs in an empty current folder.
"""

import hashlib


def vector(text):
    """Stands for an embedding model: the same text always gets the same 16 numbers."""
    return [(byte - 127.5) / 300 for byte in hashlib.md5(text.encode()).digest()]
