"""The settings of a next-bit trial."""

from typing import ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from spreadsearch.codes.polynomials import Delays
from spreadsearch.codes.registers import as_delays
from spreadsearch.learning.recipe import Recipe

MAX_INPUTS = 512
_MAX_BITS = 10**8  # of all training facts together


class NextBitSettings(Recipe):
    """The defaults of the facts and of the network are the article's."""

    problem_keys: ClassVar[tuple[str, ...]] = ("taps", "inputs", "noise", "validation_facts", "test_facts", "data_seed")

    taps: Delays = (3, 31)
    inputs: int = Field(100, ge=2, le=MAX_INPUTS)
    noise: float = Field(0.0, ge=0, lt=0.5)
    facts: int = Field(1000, ge=1)
    correlated: bool = False
    validation_facts: int = Field(2000, ge=1, le=200_000)
    test_facts: int = Field(20_000, ge=1, le=200_000)
    every_window: bool = False
    clean_targets: bool = False  # the article does not say whether its noise reaches the bit to be predicted
    fresh_noise: bool = False  # nor whether a training fact keeps its errors, or gets new ones each time it is shown

    width: int = Field(10, ge=1, le=8192)
    depth: int = Field(2, ge=1, le=16)
    activation: Literal["sigmoid", "tanh", "relu"] = "sigmoid"
    initial_scale: float = Field(1.0, gt=0)  # times torch's starting weights and biases
    differences: int = Field(0, ge=0, le=2)
    loss: Literal["cross-entropy", "squared"] = "cross-entropy"
    tolerance: float | None = Field(None, gt=0, lt=0.5)

    _ordered_taps = field_validator("taps")(as_delays)

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if self.taps[-1] > self.inputs:
            raise ValueError(f"{self.inputs} inputs cannot hold the delay {self.taps[-1]}: raise inputs")
        if self.clean_targets and self.every_window:
            raise ValueError("clean_targets with every_window would give away the clean facts: use one of them")
        if self.facts * self.inputs > _MAX_BITS:
            raise ValueError(f"facts × inputs may be at most {_MAX_BITS:,}: use fewer facts")
        return self
