"""Exact tests, for telling a real drop from noise."""

import math


def binomial_tail(count: int, trials: int, rate: float) -> float:
    """The chance of `count` or more in `trials`."""
    whole, yes, no = math.lgamma(trials + 1), math.log(rate), math.log1p(-rate)
    return math.fsum(
        math.exp(whole - math.lgamma(k + 1) - math.lgamma(trials - k + 1) + k * yes + (trials - k) * no)
        for k in range(count, trials + 1)
    )


def sign_test(worse: int, better: int) -> float:
    """The chance of so many worse pairs, if a change is as likely to help as to harm."""
    return binomial_tail(worse, worse + better, 0.5)
