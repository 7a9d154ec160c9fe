"""The commands in `memconform --help`, arranged by what the user wants to do."""

from typing import Any

from typer.core import TyperGroup

_TASKS = {
    "See what memconform does": "demo",
    "Check a move to another store, or an upgrade": "parity snapshot",
    "Check a store that you wrote": "init check replay known rules explain",
    "Import a history, or legacy rows": "audit admit",
    "Get one verdict in CI": "gate",
}
_LONGEST_SUMMARY = 120


class CommandsByTask(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections = {task: names.split() for task, names in _TASKS.items()}
        listed = {name for names in sections.values() for name in names}
        sections["Other commands"] = [name for name in self.commands if name not in listed]
        width = max(map(len, self.commands))
        for heading, names in sections.items():
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(_LONGEST_SUMMARY))
                for name in names
                if name in self.commands
            ]
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)
