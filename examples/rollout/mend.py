"""Works through a repair list. memconform itself never writes to a store."""

import json
import sys
from pathlib import Path

from app import copy_row, new

with new:
    for line in map(json.loads, Path(sys.argv[1]).read_text().splitlines()):
        if line["action"] == "delete":
            new.execute("DELETE FROM documents WHERE id = ?", [line["id"]])
        else:
            copy_row(line["id"])
