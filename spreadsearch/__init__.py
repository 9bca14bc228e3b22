"""Design and judge families of binary spreading codes.

A family is an int8 array of ±1 with one code a row. Logic 0 is +1 and logic 1 is −1.
"""

from importlib import import_module
from typing import TYPE_CHECKING

# Names load on first use, since torch, Ray and pandas take seconds to import. Editors and type checkers read the
# imports, and Python the table.
if TYPE_CHECKING:
    from spreadsearch.codes.catalogue import generate as generate
    from spreadsearch.codes.labelled import LabelledFamily as LabelledFamily
    from spreadsearch.codes.loading import load_family as load_family
    from spreadsearch.codes.loading import load_labelled as load_labelled
    from spreadsearch.codes.writing import write_family as write_family
    from spreadsearch.errors import InputError as InputError
    from spreadsearch.examples import copy_examples as copy_examples
    from spreadsearch.metrics.constraints.base import Constraint as Constraint
    from spreadsearch.metrics.correlations.base import Correlation as Correlation
    from spreadsearch.metrics.correlations.base import Fold as Fold
    from spreadsearch.metrics.exact.evaluation import evaluate as evaluate
    from spreadsearch.metrics.exact.figures import measure as measure
    from spreadsearch.metrics.norms.base import Norm as Norm
    from spreadsearch.metrics.objective import Objective as Objective
    from spreadsearch.period.estimate import estimate_period as estimate_period
    from spreadsearch.period.recover import recover_codes as recover_codes
    from spreadsearch.predict.prediction import predict_bits as predict_bits
    from spreadsearch.report.page import write_report as write_report
    from spreadsearch.report.recording import write_recording_report as write_recording_report
    from spreadsearch.runtime.designing import design as design
    from spreadsearch.runtime.running import run as run
    from spreadsearch.search.contract import check_contract as check_contract
    from spreadsearch.search.design import Design as Design
    from spreadsearch.search.searcher import Searcher as Searcher
    from spreadsearch.search.searcher import Stage as Stage
    from spreadsearch.settings import Settings as Settings
    from spreadsearch.store.export import export as export
    from spreadsearch.store.export import stored_family as stored_family
    from spreadsearch.store.leaderboard import leaderboard as leaderboard
    from spreadsearch.store.leaderboard import read_runs as read_runs
else:
    _HOMES = {
        "Constraint": "metrics.constraints.base",
        "Correlation": "metrics.correlations.base",
        "Design": "search.design",
        "Fold": "metrics.correlations.base",
        "InputError": "errors",
        "LabelledFamily": "codes.labelled",
        "Norm": "metrics.norms.base",
        "Objective": "metrics.objective",
        "Searcher": "search.searcher",
        "Settings": "settings",
        "Stage": "search.searcher",
        "check_contract": "search.contract",
        "copy_examples": "examples",
        "design": "runtime.designing",
        "estimate_period": "period.estimate",
        "evaluate": "metrics.exact.evaluation",
        "export": "store.export",
        "generate": "codes.catalogue",
        "leaderboard": "store.leaderboard",
        "load_family": "codes.loading",
        "load_labelled": "codes.loading",
        "measure": "metrics.exact.figures",
        "predict_bits": "predict.prediction",
        "read_runs": "store.leaderboard",
        "recover_codes": "period.recover",
        "run": "runtime.running",
        "stored_family": "store.export",
        "write_family": "codes.writing",
        "write_recording_report": "report.recording",
        "write_report": "report.page",
    }
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
