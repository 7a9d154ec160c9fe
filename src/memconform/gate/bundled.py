"""The corpus that ships with the package."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memconform.base.errors import InputError
from memconform.base.sweeping import private_folder


def demo_corpus() -> Path:
    """A wheel has the folder beside this file; an editable install leaves it in the checkout."""
    here = Path(__file__).resolve().parent
    return here / "demo" if (here / "demo").is_dir() else here.parents[2] / "corpora" / "demo"


@contextmanager
def demo_config() -> Iterator[Path]:
    """In a copy of the corpus: a check leaves caches in its folder, and the package may be read-only."""
    with private_folder() as scratch:
        for file in filter(Path.is_file, demo_corpus().rglob("*")):
            copy = scratch / file.relative_to(demo_corpus())
            try:
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
            except OSError as error:
                raise InputError(
                    f"cannot copy the bundled corpus to {scratch.parent}: {error.strerror}; "
                    "set TMPDIR to another folder"
                ) from None
        yield scratch / "memconform.toml"
