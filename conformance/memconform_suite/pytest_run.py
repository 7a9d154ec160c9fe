"""The rules of one `conformance_tests` declaration, as pytest outcomes."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import pytest

from memconform.base.errors import InputError
from memconform.base.text import printable
from memconform_suite.engine.holding_back import held_back
from memconform_suite.engine.judge import Judge
from memconform_suite.engine.known import load_known_failures
from memconform_suite.engine.selection import (
    left_out_reason,
    require_families,
    rule_named,
    selected_rules,
    skip_reason,
    unmade_promises,
)
from memconform_suite.engine.upgrades import require_upgrade
from memconform_suite.reports.text import explanation
from memconform_suite.testing import Declaration
from memconform_suite.transport.loading import load_factory
from memconform_suite.transport.local import LocalConnection
from memconform_suite.transport.opening import connect, explaining_load_failure, features_of
from memconform_suite.transport.remote import RemoteConnection
from memconform_suite.transport.spec import AdapterSpec


class PytestRun:
    def __init__(self, declaration: Declaration, request: pytest.FixtureRequest, stack: ExitStack) -> None:
        given = {name: request.config.getoption(f"memconform_{name}") for name in ("seed", "profile")}
        overrides = {name: value for name, value in given.items() if value is not None}
        self._settings = settings = replace(declaration.settings, **overrides)
        name = _factory_name(declaration, request)
        spec = AdapterSpec(
            name,
            declaration.command,
            declaration.options,
            declaration.timeout,
            pythonpath=_pythonpath(request) if name else (),
        )
        spec = spec.upgrading(declaration.written_by)
        connection: RemoteConnection | LocalConnection
        if name and request.config.getoption("memconform_in_process"):
            connection = _local_connection(declaration, name, spec)
            stack.callback(connection.stop)
        else:
            connection = stack.enter_context(connect(spec))
        self._known = load_known_failures(settings.known_failures)
        self._features = features_of(spec.name, connection)
        require_families(self._features, settings.families)
        rules, _ = selected_rules(settings, upgrades=spec.written_by is not None)
        require_upgrade(spec, rules, self._features, connection.traits)
        if all(skip_reason(rule, self._features) for rule in rules):
            raise InputError("nothing was checked: the adapter would skip every rule")
        self._waiting = held_back(rules, self._known, connection)
        self._judge = Judge(spec, settings, connection, known=self._known)

    def judge(self, rule_id: str, on_failure: Callable[[str], None]) -> list[str]:
        """Ends the test unless the rule passes or does not apply. Gives the promises that were not made.

        `on_failure` gets the result as JSON, which can travel from a worker of pytest-xdist.
        """
        rule = rule_named(rule_id)
        if unmade := unmade_promises(rule, self._features):
            return unmade
        skipped = skip_reason(rule, self._features) or self._waiting.get(rule_id)
        if not (skipped := skipped or left_out_reason(rule, self._settings)):
            try:
                result = self._judge.judge(rule)
            except InputError as error:
                raise pytest.fail.Exception(printable(str(error), keep_lines=True), pytrace=False) from None
            if result.status == "passed":
                return []
            if result.status == "known":
                pytest.xfail(result.reason or "")
            if result.status == "failed":
                on_failure(json.dumps(msgspec.to_builtins(result)))
                pytest.fail(f"{result.headline}\n{explanation(result)}", pytrace=False)
            skipped = result.headline
        if self._settings.no_skips:
            pytest.fail(f"skips are not allowed, and {skipped}", pytrace=False)
        pytest.skip(skipped)


def _local_connection(declaration: Declaration, name: str, spec: AdapterSpec) -> LocalConnection:
    if callable(declaration.adapter):
        return LocalConnection(partial(declaration.adapter, **declaration.options), spec=spec)
    with explaining_load_failure(name):
        return LocalConnection(load_factory(name, declaration.options), spec=spec)


def _pythonpath(request: pytest.FixtureRequest) -> tuple[str, ...]:
    """What pytest has added to the import path: its `pythonpath`, and folders above the test file."""
    added = {folder.resolve() for folder in (*request.config.getini("pythonpath"), *request.path.parents)}
    folders = dict.fromkeys(Path(entry).resolve() for entry in sys.path)
    return tuple(os.path.relpath(folder) for folder in folders if folder in added and folder != Path.cwd())


def _factory_name(declaration: Declaration, request: pytest.FixtureRequest) -> str | None:
    """A name by which another process, or a later command, finds the factory, be it even a lambda."""
    if not callable(declaration.adapter):
        return declaration.adapter
    names = [name for name, value in vars(request.module).items() if value is declaration.adapter]
    name = names[0] if names else f"{request.node.originalname}.memconform.adapter"
    return f"{os.path.relpath(request.path)}:{name}"
