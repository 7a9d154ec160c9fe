"""Run the real legacy packages on the stories in this folder.

python -m scripts.corpora build [FOLDER]   rebuild the data in `corpora/`, on throwaway servers
python -m scripts.corpora fill PROJECTS    put the demo's data in the empty servers at REDIS_URL and
                                           POSTGRES_URL (see servers.py), and its transcripts in PROJECTS

Snapshots are left alone; `memconform snapshot record` writes those.
"""

import os
import sys
from pathlib import Path

from scripts.corpora.building import build_corpora, fill_with_demo
from scripts.servers import postgres_server, redis_server

match sys.argv[1:]:
    case ["build", *given] if len(given) <= 1:
        with redis_server() as redis_url, postgres_server() as postgres_url:
            build_corpora(Path(*given or [Path(__file__).parents[2], "corpora"]), redis_url, postgres_url)
    case ["fill", projects] if os.environ.get("REDIS_URL") and os.environ.get("POSTGRES_URL"):
        fill_with_demo(Path(projects), os.environ["REDIS_URL"], os.environ["POSTGRES_URL"])
    case _:
        sys.exit(__doc__)
