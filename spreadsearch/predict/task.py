"""Next-bit prediction as a task that a study can tune."""

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn

from spreadsearch.codes.polynomials import Bits
from spreadsearch.codes.registers import as_chips
from spreadsearch.learning.recipe import Split
from spreadsearch.learning.task import Examples, Rows, Task
from spreadsearch.predict.algebraic import learn_rule
from spreadsearch.predict.facts import Facts, draw_facts
from spreadsearch.predict.network import build_network
from spreadsearch.predict.settings import NextBitSettings
from spreadsearch.predict.significance import judge

_ARTICLE_TEST_FACTS = 500


class NextBitTask(Task[NextBitSettings]):
    """Training sees only noisy bits, unless `clean_targets`. Validation and test score against the true next bit."""

    name = "next-bit"
    Settings = NextBitSettings
    evaluation_batch = 4096

    def facts(self, split: Split) -> Facts:
        settings = self.settings
        count = {"train": settings.facts, "validation": settings.validation_facts, "test": settings.test_facts}[split]
        # Test facts are never correlated: each is distributed the same either way, and intervals need independence.
        correlated = settings.correlated and split == "train"
        return draw_facts(
            settings.taps,
            count,
            split,
            inputs=settings.inputs,
            noise=settings.noise,
            correlated=correlated,
            seed=settings.data_seed,
        )

    def examples(self, split: Split) -> Examples:
        facts = self.facts(split)
        chips = as_chips(facts.true if split == "train" and self.settings.fresh_noise else facts.noisy)
        if split == "train" and self.settings.every_window:
            # Each bit of a fact's later two thirds becomes a target. Zeros stand for the bits before the fact.
            padded = np.pad(chips, ((0, 0), (2 * self.settings.inputs // 3, 0)))
            chips = sliding_window_view(padded, chips.shape[1], axis=1).reshape(-1, chips.shape[1])
        targets = chips[:, -1] < 0 if split == "train" and not self.settings.clean_targets else facts.true[:, -1]
        return Examples(torch.tensor(chips[:, :-1]), torch.tensor(targets, dtype=torch.float32))

    def augment(self, batch: Examples) -> Examples:
        if not self.settings.fresh_noise:
            return batch
        inputs, targets = batch
        wrong, wrong_targets = (torch.rand(part.shape, device=part.device) < self.settings.noise for part in batch)
        targets = targets if self.settings.clean_targets else torch.where(wrong_targets, 1 - targets, targets)
        return Examples(torch.where(wrong, -inputs, inputs), targets)

    def network(self) -> nn.Module:
        return build_network(self.settings)

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        if self.settings.loss == "squared":
            return nn.functional.mse_loss(outputs.sigmoid(), targets)
        return nn.functional.binary_cross_entropy_with_logits(outputs, targets)

    def correct(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return (outputs > 0) == (targets > 0.5)

    def learnt(self, network: nn.Module, train: Examples) -> bool:
        """The article's stopping rule: every training fact is answered to within the tolerance."""
        if self.settings.tolerance is None:
            return False
        return bool(
            (self.outputs(network, train.inputs).sigmoid() - train.targets).abs().max() <= self.settings.tolerance
        )

    def tables(self, network: nn.Module) -> dict[str, Rows]:
        """The network beside the algebraic predictor, which learns from the same facts and meets the same test."""
        test = self.facts("test")
        answers = {"network": self.answers(network, test.noisy[:, :-1])}
        if rule := learn_rule(self.facts("train").noisy):
            answers["algebraic"] = rule.next_bits(test.noisy[:, :-1])
        counts = sorted({min(_ARTICLE_TEST_FACTS, len(test.true)), len(test.true)})
        rows = [
            {"predictor": predictor, "against": against, **judge((bits == facts[:, -1])[:count])._asdict()}
            for predictor, bits in answers.items()
            for against, facts in (("true", test.true), ("noisy", test.noisy))
            for count in counts
        ]
        return {"accuracy": rows}

    def answers(self, network: nn.Module, windows: Bits) -> Bits:
        """The predicted bit after each row of `windows`."""
        return (self.outputs(network, torch.from_numpy(as_chips(windows))) > 0).numpy().astype(np.uint8)
