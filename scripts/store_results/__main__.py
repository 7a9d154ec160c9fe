"""Check real stores, run each fault's reproduction, and write docs/stores.md.

Fails if a rule's failure has no entry, if no rule finds an entry, or if a reproduction shows no fault.
"""

import argparse
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from memconform_suite.engine.settings import PROFILES
from scripts.servers import ServerError, mongodb_server, postgres_server, redis_server
from scripts.store_results.entries import FAULTS, mismatches
from scripts.store_results.measure import missing_rules, rules_for
from scripts.store_results.measured import load
from scripts.store_results.page import PAGE, render
from scripts.store_results.stores import ENVIRONMENTS, REPOSITORY, STORES, Store

_STORE_SECONDS, _INSTALL_SECONDS = 3600, 900
_SUITE_NEEDS = ("hypothesis", "msgspec")
_SERVERS = {"postgres": postgres_server, "redis": redis_server, "mongodb": mongodb_server}
_installing = threading.Lock()


def install(name: str, folder: Path) -> None:
    packages = ENVIRONMENTS[name]
    commands = [["npm", "install", "--prefix", str(folder), *packages]]
    if name != "npm":
        pip = [str(folder / "bin" / "python"), "-m", "pip", "install", "-q", *packages, *_SUITE_NEEDS]
        commands = [[sys.executable, "-m", "venv", str(folder)], pip]
    try:
        for command in commands:
            subprocess.run(command, check=True, timeout=_INSTALL_SECONDS)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)  # or the next run would take it for installed
        raise


def check(store: Store, environments: Path, steps: list[tuple[str, list[str]]]) -> list[str]:
    """Runs each step, which is a module and its arguments, and says what went wrong."""
    paths = os.pathsep.join(str(REPOSITORY / folder) for folder in (".", "src", "conformance"))
    variables = os.environ | {"ENVIRONMENTS": str(environments), "PYTHONPATH": paths}
    try:
        with _installing:
            if store.environment and not (environments / store.environment).exists():
                install(store.environment, environments / store.environment)
        with ExitStack() as servers:
            if store.server:  # its own, since LangGraph's new index waits for everybody's transactions
                variables[f"{store.server.upper()}_URL"] = servers.enter_context(_SERVERS[store.server]())
            for module, arguments in steps:
                command = [store.python(environments), "-m", f"scripts.store_results.{module}", *arguments]
                subprocess.run(command, check=True, timeout=_STORE_SECONDS, env=variables)
    except (OSError, subprocess.SubprocessError, ServerError) as error:
        return [f"{store.name}: {error}"]
    return []


def check_as_asked(store: Store, options: argparse.Namespace) -> list[str]:
    environments, steps = options.environments.resolve(), []
    named = [rule for rule in rules_for(store) if rule in options.rule]
    rules = missing_rules(store.name) if options.resume else named
    if rules or not (options.resume or options.rule):
        steps.append(("measure", [store.name, str(environments), options.profile, *rules]))
    if shown := [fault.reproduction for fault in FAULTS if fault.stores[0] == store.name]:
        steps.append(("reproduce", shown))
    return check(store, environments, steps) if steps else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", nargs="*", metavar="STORE", help=f"default: all of {', '.join(STORES)}")
    parser.add_argument("--rule", action="append", default=[], help="only this rule, such as any-text")
    parser.add_argument("--resume", action="store_true", help="run only the rules that have no kept result")
    parser.add_argument("--profile", choices=PROFILES, default="quick")
    parser.add_argument("--jobs", type=int, default=1, help="how many stores are checked at a time")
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
    with ThreadPoolExecutor(options.jobs) as pool:
        runs = [pool.submit(check_as_asked, STORES[name], options) for name in options.stores or STORES]
        try:
            problems = [problem for run in runs for problem in run.result()]
        finally:
            pool.shutdown(cancel_futures=True)  # after Ctrl-C, start no other store
    if unfinished := list(filter(missing_rules, STORES)):
        problems.append(f"rules are left for {', '.join(unfinished)}; run them with --resume")
    results = {name: measured for name in STORES if (measured := load(name))}
    if problems := problems + mismatches(results):
        sys.exit("\n".join(problems))
    PAGE.write_text(render(results), encoding="utf-8")


if __name__ == "__main__":
    main()
