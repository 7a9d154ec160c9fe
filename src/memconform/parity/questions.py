"""What parity could not judge, with the arguments that would settle it."""

from typing import NamedTuple


class Question(NamedTuple):
    """It is short, uses the user's own names, says what would go wrong, and holds no memory text."""

    question: str
    flags: tuple[str, ...] = ()  # the likeliest answer; none if no flag can give one


def flag(side: str, name: str) -> str:
    """The option of the side "before" or "after"."""
    return f"--after-{name}" if side == "after" else f"--{name}"


def to_ignore(side: str, *names: str) -> tuple[str, ...]:
    return tuple(word for name in names for word in (flag(side, "ignore"), name))


def old_or_new(side: str) -> str:
    """What messages call the side "before" or "after"."""
    return "new" if side == "after" else "old"
