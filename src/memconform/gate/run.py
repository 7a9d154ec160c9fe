"""Running the parts that a config names."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, chdir, contextmanager, nullcontext
from pathlib import Path
from typing import Any, cast

from memconform.base.errors import InputError
from memconform.base.progress import Progress
from memconform.gate.config import (
    AuditConfig,
    Config,
    ConformanceConfig,
    ParityConfig,
    SnapshotsConfig,
    Sources,
    expanded,
    read_config,
    require_variables,
)
from memconform.gate.findings import Audited, Findings, Stopped
from memconform.gate.verdict import Verdict, judge
from memconform.parity import Parity, parity_after, parity_through, read_waivers
from memconform.rows import RowReader
from memconform.snapshots import Comparison, SnapshotFailed, compare_corpus
from memconform.source_audit import LegacyLimits, Refused, SourceAudit
from memconform.source_audit.observation_list import read_observations
from memconform.source_audit.state_file import run_on_state
from memconform.source_audit.workers import open_executor
from memconform_suite.answers import Report
from memconform_suite.calling import Adapter
from memconform_suite.engine.check import counting_results, run_check
from memconform_suite.engine.settings import CheckSettings
from memconform_suite.failures import RuleFailure
from memconform_suite.transport.opening import open_adapter
from memconform_suite.transport.spec import AdapterSpec

_REFERENCE = AdapterSpec("memconform.reference:ReferenceAdapter")


def run_gate(
    path: Path,
    *,
    announce: Callable[[str], None] = lambda part: None,
    checking: Callable[[], AbstractContextManager[Progress | None]] = nullcontext,
) -> Verdict:
    """Runs in the config's folder, so that its paths, adapters and commands are relative to it.

    `announce` is told each part as it starts; `checking` gives the progress display for conformance.
    """
    config = read_config(path)
    require_variables(config)

    @contextmanager
    def running(part: str) -> Iterator[None]:
        announce(part)
        try:
            yield
        except (InputError, RuleFailure) as error:
            raise InputError(f"{path}, [{part}]: {error}") from None

    found: dict[str, Any] = {}
    with chdir(path.absolute().parent):
        spec = _spec(config)
        # Conformance comes last, so that a wrong path or a dead server is told at once.
        if config.parity:
            with running("parity"):
                found["parity"] = _parity(config.parity, spec)
        if config.audit:
            with running("audit"):
                found["audit"] = _audit(config.audit)
        if config.snapshots:
            with running("snapshots"):
                found["snapshots"] = _snapshots(config.snapshots, spec)
        if config.conformance:
            with running("conformance"), checking() as progress:
                found["conformance"] = run_check(
                    spec or _REFERENCE, _settings(config.conformance), progress and counting_results(progress)
                )
    return judge(Findings(**found), config.policy)


def _spec(config: Config) -> AdapterSpec | None:
    if not (adapter := config.adapter):
        return None
    options = {key: expanded(value) for key, value in adapter.options.items()}
    return AdapterSpec(adapter.factory, adapter.exec, options, adapter.timeout)


@contextmanager
def _opened(spec: AdapterSpec | None) -> Iterator[Adapter | None]:
    if spec is None:
        yield None
    else:
        with open_adapter(spec) as adapter:
            yield adapter


def _settings(config: ConformanceConfig) -> CheckSettings:
    return CheckSettings(
        level=config.level,
        families=config.families,
        seed=config.seed,
        profile=config.profile,
        ruleset=config.ruleset,
        known_failures=_path(config.known_failures) if config.known_failures else None,
        jobs=config.jobs,
    )


def _parity(config: ParityConfig, spec: AdapterSpec | None) -> Parity:
    waivers = read_waivers(_path(config.waivers)) if config.waivers else ()
    rows = RowReader(*_sources(config.rows), mapping=config.mapping.to_mapping())
    if config.after is not None:
        migrated = RowReader(*_sources(config.after), mapping=config.after_mapping.to_mapping())
        return parity_after(rows, migrated, waivers)
    if config.family and spec is None:
        raise InputError("family needs an [adapter]")
    with _opened(spec) as adapter:
        return parity_through(rows, adapter, waivers, family=config.family)


def _audit(config: AuditConfig) -> Audited | Stopped:
    notes: tuple[str, ...] = ()
    empty_stores: tuple[str, ...] = ()
    observations: Sequence[Any]
    try:
        if config.observations:
            observations = read_observations(_path(config.observations), allow_outside=config.allow_outside)
        else:
            from memconform.scan import scan_stores  # loads the drivers

            scan = scan_stores(
                transcripts=_path(config.transcripts) if config.transcripts else None,
                redis=expanded(config.redis) if config.redis else None,
                postgres=expanded(config.postgres) if config.postgres else None,
                prefix=config.prefix,
                timeout=config.timeout,
                allow_outside=config.allow_outside,
            )
            observations, notes, empty_stores = scan.observations, scan.notes, scan.empty_stores
        if not observations:
            raise InputError("there is no session to audit, so nothing was checked")
        return Audited(_report(observations, config), notes, empty_stores)
    except Refused as refusal:
        return Stopped(f"{refusal.error_class}: {refusal.detail}")


def _report(observations: Sequence[Any], config: AuditConfig) -> Report:
    with open_executor(jobs=config.jobs) as executor:
        if config.state:
            audit = run_on_state(_path(config.state), observations, caps=config.caps, executor=executor).audit
        else:
            audit = SourceAudit(limits=LegacyLimits(**config.caps))
            audit.run(observations, 1, executor=executor)
    return cast(Report, audit.report())


def _snapshots(config: SnapshotsConfig, spec: AdapterSpec | None) -> Comparison | Stopped:
    with _opened(spec) as adapter:
        try:
            return compare_corpus(
                _path(config.corpus),
                adapter,
                exact=config.exact,
                mapping=config.mapping.to_mapping(),
                allow_outside=config.allow_outside,
            )
        except SnapshotFailed as failure:
            return Stopped(str(failure))


def _sources(given: Sources) -> list[str]:
    return [expanded(source) for source in ([given] if isinstance(given, str) else given)]


def _path(value: str) -> Path:
    path = expanded(value)
    return Path.home() / path[2:] if path.startswith("~/") else Path(path)
