"""Taking the answers that parity proposes: as a command to copy, or one by one in a terminal."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from memconform.base.files import is_stream
from memconform.base.redaction import redacted_message
from memconform.base.text import printable
from memconform.parity.questions import Question
from memconform.parity.reports.answers import flags_of, for_shell
from memconform.rows.text import STDIN


@dataclass(frozen=True)
class Invocation:
    """How `parity` was called."""

    arguments: list[str]
    before: Sequence[str]
    after: Sequence[str]
    mapping: Path | None
    write_mapping: Path | None

    def answering_command(self, questions: Sequence[Question]) -> str:
        """For people, so without secrets. Empty if no question has an answer."""
        flags, arguments = flags_of(questions), list(map(redacted_message, self.arguments))
        return for_shell(["memconform", *self._with(arguments, flags)]) if flags else ""

    def offer_answers(self, questions: Sequence[Question]) -> None:
        """If the user accepts any, the command that takes them replaces this process.

        That also frees the locks which a user's store object may still hold.
        """
        if not self._can_ask():
            return
        try:
            flags = flags_of(_accepted(questions))
            if not flags:
                return
            arguments = self._with(self.arguments, [*flags, *self._saving()])
        except (EOFError, KeyboardInterrupt):  # the verdict stands, and so do its reports
            print()
            return
        print(f"\nRunning: {for_shell(['memconform', *map(redacted_message, arguments)])}\n", flush=True)
        program = sys.orig_argv[1 : -len(self.arguments)]
        os.execv(sys.executable, [sys.executable, *program, *arguments])

    def _can_ask(self) -> bool:
        is_attended = not os.environ.get("CI") and all(s and s.isatty() for s in (sys.stdin, sys.stdout))
        is_read_once = any(name == STDIN or is_stream(Path(name)) for name in (*self.before, *self.after))
        return is_attended and not is_read_once and self.arguments == sys.argv[1:]

    def _with(self, arguments: list[str], flags: list[str]) -> list[str]:
        written = self.write_mapping
        if written and written != self.mapping and not is_stream(written):
            flags = [*flags, "--mapping", str(written)]  # it exists now, so it can only be added to
        end = arguments.index("--") if "--" in arguments else len(arguments)
        return [*arguments[:end], *flags, *arguments[end:]]

    def _saving(self) -> list[str]:
        if self.write_mapping or not self.after:
            return []
        names = (Path(f"mapping{f'-{number}' * (number > 1)}.toml") for number in count(1))
        path = self.mapping or next(name for name in names if not os.path.lexists(name))
        prompt = (
            f"\nSave the mapping to {path}? It keeps every answer except --allow-row-warnings and --live."
        )
        return ["--write-mapping", str(path)] if _agrees(prompt) else []


def _accepted(questions: Sequence[Question]) -> list[Question]:
    """Questions with the same answer are asked together, since it settles them all."""
    accepted = []
    for flags in dict.fromkeys(question.flags for question in questions if question.flags):
        alike = [question for question in questions if question.flags == flags]
        print("", *(printable(question.question) for question in alike), sep="\n")
        if _agrees(f"Accept, and run again with {for_shell(flags)}?"):
            accepted += alike
    return accepted


def _agrees(prompt: str) -> bool:
    print(printable(prompt, keep_lines=True), end=" [y/N] ", flush=True)
    return input().strip().lower() in ("y", "yes")
