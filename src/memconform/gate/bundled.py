"""The corpus that ships with the package."""

from pathlib import Path


def demo_corpus() -> Path:
    """A wheel has the folder beside this file; an editable install leaves it in the checkout."""
    here = Path(__file__).resolve().parent
    return here / "demo" if (here / "demo").is_dir() else here.parents[2] / "corpora" / "demo"
