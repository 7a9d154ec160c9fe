"""Rebuild the data in `corpora/` with the real legacy packages, on throwaway servers.

    python -m scripts.corpora [FOLDER]

The output is the same on every run. Snapshots are left alone; `memconform snapshot record` writes those.
"""

import sys
from pathlib import Path

from scripts.corpora.building import build_corpora
from scripts.servers import postgres_server, redis_server

if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[2] / "corpora"
    with redis_server() as redis_url, postgres_server() as postgres_url:
        build_corpora(folder, redis_url, postgres_url)
