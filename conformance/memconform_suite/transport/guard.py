"""A small process that ends a child when we are killed and cannot do it ourselves.

Only we hold the other end of its stdin, so the system closes that pipe however we end.
It is run by path, and imports nothing of ours.
"""

import os
import signal
import sys
import time


def main(group: str, scratch: str) -> None:
    sys.stdin.buffer.read()
    try:
        os.killpg(int(group), signal.SIGKILL)
    finally:
        if scratch:
            import shutil

            time.sleep(0.5)  # the child's own children are being ended too, and may still write there
            shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
