import re
import subprocess
import sys

from tests.support.commands import REPOSITORY


def test_each_program_in_the_manual_prints_what_it_shows(tmp_path):
    manual = (REPOSITORY / "docs" / "reference/capability.md").read_text(encoding="utf-8")
    programs = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", manual, re.DOTALL)
    assert len(programs) == manual.count("```python") > 0
    for program, shown in programs:
        assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True) == shown
