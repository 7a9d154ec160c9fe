"""Names and texts as SQLite and DuckDB spell them."""


def quoted_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
