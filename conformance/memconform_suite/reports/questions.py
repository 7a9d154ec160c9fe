"""The open questions of a verdict, worded alike in every report."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import indent

from memconform_suite.reports.github import annotation, markdown_block
from memconform_suite.reports.junit import JunitCase

_LONGEST_BLOCK = 100_000  # GitHub drops a summary of more than 1 MiB


@dataclass(frozen=True)
class QuestionList:
    items: Sequence[tuple[str, str]]  # each question, with its proposed answer or ""
    action: str  # what to do with an answer: "add", "set in the config"
    all_answers: str = ""  # a command, or lines of a config
    all_action: str = "run"

    @property
    def closing(self) -> str:
        return f"If every proposed answer is right, {self.all_action}:"

    def paragraphs(self) -> list[list[str]]:
        """Not yet `printable`."""
        lines = []
        for number, (question, answer) in enumerate(self.items, 1):
            lines.append(f"  {number}. {question}")
            lines += indent(self._proposal(answer), " " * len(f"  {number}. ")).split("\n") if answer else []
        closing = [self.closing, *indent(self.all_answers, "  ").split("\n")]
        return [["Questions:", *lines]] * bool(lines) + [closing] * bool(self.all_answers)

    def junit_cases(self) -> list[JunitCase]:
        """Errors, because CI servers show a skipped case as green."""
        closing = f"\n\n{self.closing}\n{self.all_answers}" if self.all_answers else ""
        return [
            JunitCase(
                f"question {number}",
                "error",
                question,
                self._explained(question, answer) + closing * (number == len(self.items)),
                "undecided",
            )
            for number, (question, answer) in enumerate(self.items, 1)
        ]

    def errors(self, name: str) -> list[str]:
        return [
            annotation("error", f"{name}: question {number}", self._explained(*item))
            for number, item in enumerate(self.items, 1)
        ]

    def notices(self, name: str) -> list[str]:
        """No error, so that GitHub's limit on errors never drops it."""
        message = f"{self.closing}\n{self.all_answers}"
        return [annotation("notice", f"{name}: proposed answers", message)] * bool(self.all_answers)

    def markdown(self) -> str:
        blocks = (markdown_block("\n".join(lines)[:_LONGEST_BLOCK]) for lines in self.paragraphs())
        return "".join(f"{block}\n\n" for block in blocks)

    def _proposal(self, answer: str) -> str:
        lead = f"To accept, {self.action}:"
        return f"{lead}\n{indent(answer, '  ')}" if "\n" in answer else f"{lead} {answer}"

    def _explained(self, question: str, answer: str) -> str:
        return f"{question}\n{self._proposal(answer)}" if answer else question
