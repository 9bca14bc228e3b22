"""The settings of a period trial."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from spreadsearch.learning.recipe import Recipe, Split
from spreadsearch.period.estimators.bank import LENGTHS as BANK_LENGTHS
from spreadsearch.period.simulate import MOST_BYTES, Scenario

Architecture = Literal["resnet", "lag"]


class PeriodSettings(Recipe, Scenario):
    """A whole trial. With `polynomials = "all"`, training, validation and test each have polynomials of their own."""

    problem_keys: ClassVar[tuple[str, ...]] = (
        *Scenario.model_fields,
        "validation_records",
        "test_records",
        "data_seed",
    )

    polynomials: Literal["fixed", "all"] = "all"
    architecture: Architecture = "lag"
    width: int = Field(32, ge=1, le=512)
    depth: int = Field(4, ge=1, le=6)
    kernel: int = Field(3, ge=1, le=63)
    inner_dropout: float = Field(0.15, ge=0, lt=1)
    outer_dropout: float = Field(0.17, ge=0, lt=1)
    train_records: int = Field(150, ge=1)  # each of these is for one SNR and one length
    validation_records: int = Field(10, ge=1)
    test_records: int = Field(50, ge=1)
    table_records: int = Field(40, ge=0)
    compare: tuple[Literal["default", "bank", "reprocessing", "cepstrum"], ...] = ("reprocessing", "cepstrum")

    @model_validator(mode="after")
    def _can_be_trained(self) -> Self:
        if self.kernel % 2 == 0:
            raise ValueError(f"kernel must be odd, not {self.kernel}")
        if len(self.lengths) < 2 or 2 * max(self.lengths) * self.samples_per_chip > self.samples:
            raise ValueError("give two or more lengths, and enough samples for two periods of the longest")
        most = max(self.train_records, self.validation_records, self.test_records)
        if 8 * most * len(self.lengths) * len(self.snrs_db) * self.samples > MOST_BYTES:
            raise ValueError(f"the records would take over {MOST_BYTES >> 30} GiB: ask for fewer or shorter ones")
        if "bank" in self.compare and not set(self.periods) <= set(BANK_LENGTHS):
            raise ValueError(
                "the bank needs m-sequence lengths of 31 or more, at one sample a chip: take it out of compare"
            )
        self.scenario("test")
        return self

    def scenario(self, split: Split) -> Scenario:
        values = {key: getattr(self, key) for key in Scenario.model_fields}
        if self.polynomials == "all":
            values["polynomials"] = "training" if split == "train" else split
        return Scenario.parse(values)
