"""A rule's result as labelled text, which the terminal, JUnit, GitHub and pytest reports share."""

import textwrap
from collections.abc import Sequence

from memconform_suite.engine.results import RuleResult, ShownCall

_LABEL_WIDTH = 13
_PROSE_WIDTH = 96


def fields_of(result: RuleResult, also: Sequence[RuleResult] = ()) -> list[tuple[str, str]]:
    """The (label, text) pairs that explain a result, in reading order. `also` fail for its reason."""
    fields = [("Rule", wrapped(result.sentence))]
    if result.reason:
        fields.append(("Known" if result.status == "known" else "Reason", result.reason))
    if failure := result.failure:
        is_cause_apt = failure.kind == "wrong_answer" or (result.clue and result.clue.has_own_cause)
        fields += [
            ("Failure", failure.headline),
            ("Calls" if len(failure.calls) > 1 else "Call", "\n".join(map(_call_text, failure.calls))),
            ("Expected", failure.expected or ""),
            ("Actual", failure.actual or ""),
            ("Differs at", failure.difference or ""),
            ("Traceback", failure.traceback),
            ("Printed", failure.printed),
            ("Usual cause", wrapped(result.usual_cause) if is_cause_apt else ""),
            *(("Note", wrapped(note)) for note in failure.notes),
            ("Repeat", "\n".join(failure.commands)),
        ]
    if also:
        ids = ", ".join(rule.id for rule in also)
        fields.append(("Also fails", wrapped(f"{ids}; probably for the same reason")))
    return [(label, text) for label, text in fields if text]


def labelled(label: str, text: str) -> tuple[str, str]:
    """The label and its text, padded so that the texts form a column."""
    return f"  {label:<{_LABEL_WIDTH}}", text.replace("\n", "\n" + " " * (_LABEL_WIDTH + 2))


def explanation(result: RuleResult, also: Sequence[RuleResult] = ()) -> str:
    return "\n".join("".join(labelled(*field)) for field in fields_of(result, also))


def _call_text(call: ShownCall) -> str:
    reply = call.reply.replace("\n", "\n     ")
    return f"{call.call}\n  -> {reply}" if reply else call.call


def wrapped(prose: str) -> str:
    return textwrap.fill(prose, _PROSE_WIDTH, break_long_words=False, break_on_hyphens=False)
