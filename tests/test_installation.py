"""The package works from outside the checkout: its data files are in the wheel, and its command runs."""

import os
import subprocess
import sys

import pytest

from tests.support.commands import REPOSITORY


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def installed(requirement, folder):
    """The command of a copy in `folder`, which comes first on the path. Dependencies are this Python's."""
    target = folder / "site-packages"
    pip = (sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-index")
    run(*pip, "--target", target, requirement)
    env = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
    options = {"cwd": folder, "env": env | {"PYTHONPATH": str(target)}}
    where = "import memconform as a, memconform_suite as b; print(a.__file__, b.__file__, sep='\\n')"
    assert all(
        line.startswith(str(target)) for line in run(sys.executable, "-c", where, **options).splitlines()
    )
    return lambda *arguments: run(sys.executable, target / "bin" / "memconform", *arguments, **options)


def test_from_a_wheel_built_from_the_source_distribution(tmp_path):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, REPOSITORY)
    (wheel,) = tmp_path.glob("*.whl")
    memconform = installed(wheel, tmp_path)
    assert "Gate PASSED" in memconform("demo")
    assert "<html" in (tmp_path / "memconform-demo/report.html").read_text(encoding="utf-8")


@pytest.mark.needs("git")
def test_from_a_git_url(tmp_path):
    if not (REPOSITORY / ".git").exists():
        pytest.skip("needs a git checkout")
    memconform = installed(f"git+{REPOSITORY.as_uri()}", tmp_path)
    assert "Gate PASSED" in memconform("gate", "--demo", "--html", "gate.html")
    assert "<html" in (tmp_path / "gate.html").read_text(encoding="utf-8")
