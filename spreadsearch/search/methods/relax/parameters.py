"""The parameters of `relax`."""

from typing import Literal

from pydantic import Field

from spreadsearch.search.methods.watch.rules import WatchParameters


class RelaxParameters(WatchParameters):
    """With those of the exact flips that end a round."""

    first_chips: Literal["auto", "random", "weil"] = "auto"  # "auto" is random, but Legendre for one aperiodic code
    # The chips' mean square when a round begins. By default it is lower for a longer round, and 0.9 for a given start.
    first_power: float | None = Field(default=None, gt=0.1, lt=1)
    hardening: float = Field(default=1.2, ge=0.1, le=10)  # the power of the schedule: a higher one hardens sooner
    step_scale: float = Field(default=1.0, gt=0, le=10)  # times the penalty's own step size; it may grow to twice that
    steepest: float = Field(default=2.5, gt=0, le=100)  # step × curvature, past which the step is cut
    memory: float = Field(default=0.1, gt=0, le=1)  # the share of a round that the momentum remembers
    flip_share: float = Field(default=0.07, ge=0, lt=1)  # of the budget, for the exact flips
    checks: int = Field(default=6, ge=1, le=1000)  # how often in a round the chips are rounded and scored
    patience: int = Field(default=12, ge=1)  # steps of flips without a gain, before another round starts
    longest_round: int | None = Field(default=None, ge=1)  # steps; by default it grows with the square of the chips
