"""Check real stores, run each fault's reproduction, and write docs/stores.md.

Fails if a rule's failure has no entry, if no rule finds an entry, or if a reproduction shows no fault.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from memconform_suite.engine.settings import PROFILES
from scripts.servers import postgres_server
from scripts.store_results.entries import FAULTS, mismatches
from scripts.store_results.measure import missing_rules, rules_for
from scripts.store_results.measured import load
from scripts.store_results.page import PAGE, render
from scripts.store_results.stores import ENVIRONMENTS, REPOSITORY, STORES, Store

_STORE_SECONDS, _OTHER_SECONDS = 3600, 900
_SUITE_NEEDS = ("hypothesis", "msgspec")


def install(name: str, folder: Path) -> None:
    packages = ENVIRONMENTS[name]
    commands = [["npm", "install", "--prefix", str(folder), *packages]]
    if name != "npm":
        pip = [str(folder / "bin" / "python"), "-m", "pip", "install", "-q", *packages, *_SUITE_NEEDS]
        commands = [[sys.executable, "-m", "venv", str(folder)], pip]
    try:
        for command in commands:
            subprocess.run(command, check=True, timeout=_OTHER_SECONDS)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)  # or the next run would take it for installed
        raise


def run(store: Store, environments: Path, module: str, arguments: list[str], seconds: int) -> list[str]:
    """What went wrong, if anything."""
    command = [store.python(environments), "-m", f"scripts.store_results.{module}", *arguments]
    try:
        if store.environment and not (environments / store.environment).exists():
            install(store.environment, environments / store.environment)
        subprocess.run(command, check=True, timeout=seconds)
    except (OSError, subprocess.SubprocessError) as error:
        return [f"{store.name}: {error}"]
    return []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", nargs="*", metavar="STORE", help=f"default: all of {', '.join(STORES)}")
    parser.add_argument("--rule", action="append", default=[], help="only this rule, such as any-text")
    parser.add_argument("--resume", action="store_true", help="run only the rules that have no kept result")
    parser.add_argument("--profile", choices=PROFILES, default="quick")
    parser.add_argument(
        "--environments",
        type=Path,
        default=REPOSITORY / ".memconform" / "environments",
        help="where the libraries are installed that need an environment of their own",
    )
    options = parser.parse_args()
    if unknown := set(options.stores) - set(STORES):
        parser.error(f"there is no store {min(unknown)}; choose from {', '.join(STORES)}")
    if unknown := set(options.rule).difference(*map(rules_for, STORES.values())):
        parser.error(f"there is no rule {min(unknown)}; name one without its family, such as any-text")
    environments, problems = options.environments.resolve(), []
    paths = os.pathsep.join(str(REPOSITORY / folder) for folder in (".", "src", "conformance"))
    with postgres_server() as url:
        os.environ.update(POSTGRES_URL=url, ENVIRONMENTS=str(environments), PYTHONPATH=paths)
        for store in (STORES[name] for name in options.stores or STORES):
            named = [rule for rule in rules_for(store) if rule in options.rule]
            rules = missing_rules(store.name) if options.resume else named
            if rules or not (options.resume or options.rule):
                arguments = [store.name, str(environments), options.profile, *rules]
                problems += run(store, environments, "measure", arguments, _STORE_SECONDS)
            if shown := [fault.reproduction for fault in FAULTS if fault.stores[0] == store.name]:
                problems += run(store, environments, "reproduce", shown, _OTHER_SECONDS)
    if unfinished := list(filter(missing_rules, STORES)):
        problems.append(f"rules are left for {', '.join(unfinished)}; run them with --resume")
    results = {name: measured for name in STORES if (measured := load(name))}
    if problems := problems + mismatches(results):
        sys.exit("\n".join(problems))
    PAGE.write_text(render(results), encoding="utf-8")


if __name__ == "__main__":
    main()
