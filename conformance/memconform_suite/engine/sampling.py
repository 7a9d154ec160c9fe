"""The part of a rule's fixed cases that the quick profile tries."""

import random
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from memconform_suite.rule import Enumerated, Rule

_FIRST = 3  # the simplest cases come first, and most defects show in them
_CHEAPER_TOGETHER = 3


def sampled(rule: Rule, one_in: int, seed: int) -> Rule:
    """The rule with the first fixed cases of each source, and one in `one_in` of the others."""
    sources = (
        replace(source, cases=partial(_sample, rule, source, one_in, seed))
        if isinstance(source, Enumerated)
        else source
        for source in rule.sources
    )
    return replace(rule, sources=tuple(sources))


def _sample(rule: Rule, source: Enumerated, one_in: int, seed: int) -> Iterator[Any]:
    """One case of each stretch, since neighbours are alike. A fixed stride would keep step with a loop."""
    chance, first, chosen = random.Random(f"{seed} {rule.id}"), _FIRST + len(rule.conventions), 0
    stretch = max(1, one_in // _CHEAPER_TOGETHER) if source.together else one_in
    for place, case in enumerate(source.cases(), -first):
        if place >= 0 and place % stretch == 0:
            chosen = place + chance.randrange(stretch)
        if place < 0 or place == chosen:
            yield case
