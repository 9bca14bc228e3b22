"""Model-based search. Optuna's model is built anew from the records for each choice, so it has no state to lose."""

from collections.abc import Iterator, Sequence
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from spreadsearch.runtime.jobs.identity import generator_seed
from spreadsearch.runtime.study.plan import Range, Trial
from spreadsearch.store.trials import Record

_OFFERS = 20


def offers(trial: Trial, tried: Sequence[Record]) -> Iterator[dict[str, Any]]:
    """Promising values for the trial's ranges. A record with no result counts as poor, so that others go elsewhere."""
    space = {key: _distribution(span, getattr(trial.settings, key)) for key, span in trial.guided.items()}
    choices = {key: span.choice for key, span in trial.guided.items() if span.choice}
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=generator_seed(trial.id) % 2**32)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for record in tried:
        point = {
            key: choices[key].index(record.settings[key]) if key in choices else record.settings[key] for key in space
        }
        study.add_trial(optuna.trial.create_trial(params=point, distributions=space, value=record.accuracy))
    for _ in range(_OFFERS):
        yield {key: trial.guided[key].at(value) for key, value in study.ask(space).params.items()}


def _distribution(span: Range, example: Any) -> BaseDistribution:
    if span.choice:  # by place, because Optuna takes no lists
        return CategoricalDistribution(range(len(span.choice)))
    if isinstance(example, int):
        return IntDistribution(int(span.low), int(span.high), span.log)
    return FloatDistribution(span.low, span.high, span.log)
