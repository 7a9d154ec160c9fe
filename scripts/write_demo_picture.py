"""Writes the README's picture of the demo's HTML report. It needs the `test` extra, and `chromium` on PATH.

python -m scripts.write_demo_picture
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.browser import opened_page
from tests.support.commands import REPOSITORY

PICTURE = REPOSITORY / "docs/images/demo-report.png"
WIDTH = 980
MARGIN = 16


def write_picture(picture: Path) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "demo")
        subprocess.run([sys.executable, "-m", "memconform", "demo", folder], check=True)
        options = {"viewport": {"width": WIDTH, "height": 800}, "color_scheme": "light"}
        with opened_page(folder / "report.html", **options) as page:
            last = page.locator("h2:has-text('Owners') + *").bounding_box()
            clip = {"x": 0, "y": 0, "width": WIDTH, "height": last["y"] + last["height"] + MARGIN}
            page.screenshot(path=picture, full_page=True, clip=clip)


if __name__ == "__main__":
    write_picture(PICTURE)
