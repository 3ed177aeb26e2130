"""Users' text and paths as SQL literals."""

import re
from pathlib import Path


def sql_text(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))


def sql_paths(paths: list[Path]) -> str:
    """DuckDB takes each path as a glob, so `[` and `*` in a real name are escaped."""
    escaped = (re.sub(r"([*?[])", r"[\1]", str(path.resolve())) for path in paths)
    return f"[{', '.join(map(sql_text, escaped))}]"
