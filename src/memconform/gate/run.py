"""Running the parts that a config names."""

from collections.abc import Callable
from contextlib import AbstractContextManager, chdir, nullcontext
from pathlib import Path

from memconform.base.errors import InputError
from memconform.base.files import read_toml
from memconform.base.progress import Progress, no_progress
from memconform.gate.config import LARGEST_FILE, has_tool_table, read_config, require_variables
from memconform.gate.part import AnyPart, Context, Stopped
from memconform.gate.verdict import Verdict, judge
from memconform_suite.failures import RuleFailure


def run_gate(
    path: Path,
    watching: Callable[[str], AbstractContextManager[Progress]] = lambda name: nullcontext(no_progress),
) -> Verdict:
    """Runs in the config's folder, so that its paths, adapters and commands are relative to it.

    Each part runs inside `watching(name)`, and reports its progress there.
    """
    config = read_config(path)
    is_in_tool_table = has_tool_table(read_toml(path, LARGEST_FILE))
    require_variables(config)
    results: dict[str, AnyPart | Stopped] = {}
    with chdir(path.absolute().parent):
        adapter = config.adapter.to_spec() if config.adapter else None
        for part, settings in config.settings.items():
            needed = {name: results[name] for name in part.needs}
            if stopped := [name for name, result in needed.items() if isinstance(result, Stopped)]:
                results[part.name] = Stopped(f"not checked, because [{stopped[0]}] did not complete")
                continue
            try:
                with watching(part.name) as progress:
                    context = Context(adapter, progress, needed, config.policy.of(part))
                    results[part.name] = part.run(settings, context)
            except Stopped as stop:
                results[part.name] = stop
            except (InputError, RuleFailure) as error:
                raise InputError(f"{path}, [{part.name}]: {error}") from None
    return judge(config, results, is_in_tool_table=is_in_tool_table)
