"""On `PYTHONPATH`, this gives a child process a `sqlite3` that loads extensions, as the docs advise."""

import sys

import sqlean

sys.modules["sqlite3"] = sqlean
