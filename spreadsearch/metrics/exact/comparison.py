"""Evaluated families side by side, in groups of rows with the best of each row marked, for a terminal or a page."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import inf, isclose
from typing import NamedTuple

from spreadsearch.cells import Best, cell_text, frequency_text
from spreadsearch.codes.prns import prns_text
from spreadsearch.metrics.exact.merit import PERCENTILES, Figures, decibels
from spreadsearch.metrics.sidelobes import PARTS

NAMED_REPEATS = 3
TIE_DB = 0.05  # less would read as a lead of 0.0 dB
DIRECTIONS = {"on_ours": "Their signal in our receiver", "on_theirs": "Our signal in their receiver"}


class Cell(NamedTuple):
    value: object
    rank: float | None = None  # lower is better, and None for what is neither good nor bad
    tie: float = 0  # ranks this near count as equal


Rows = Iterator[tuple[str, Cell]]


def side_by_side(families: Sequence[Figures]) -> tuple[list[str], list[list[object]]]:
    """Headers and rows, with a column for each family. All were evaluated with the same options."""
    one_shape = len({(figures["size"], figures["length"]) for figures in families}) == 1
    rows: list[list[object]] = []
    for groups in zip(*(_groups(figures, one_shape) for figures in families), strict=True):
        lines = [
            [line[0][0], *marked([cell for _, cell in line])]
            for line in zip(*(group for _, group in groups), strict=True)
            if any(cell.value is not None for _, cell in line)
        ]
        rows += [[groups[0][0]], *lines] if lines else []
    return ["Figure", *(figures["name"] for figures in families)], rows


def peak_keys(figures: Figures, moving: bool = True) -> dict[str, str]:
    """The key of each peak that was asked for, by a name such as "odd cross": over any Doppler range, if `moving`."""
    prefix = "doppler_" * (moving and "doppler_hz" in figures)
    parts = PARTS[: figures["size"]]  # one code has no cross-correlation
    return {f"{name} {part}": f"{prefix}peak_{name}_{part}" for name, part in product(figures["correlations"], parts)}


def worst_sidelobe(figures: Figures, moving: bool = True) -> float:
    return float(max(figures[key] for key in peak_keys(figures, moving).values()))


def level_text(magnitude: float, length: int) -> str:
    return f"{round(magnitude, 1):.12g} ({decibels(magnitude, length):z.1f} dB)" if magnitude else "0"


def doppler_range(figures: Figures) -> str:
    return "±" + frequency_text(figures["doppler_hz"][-1])


def decibel_cell(level: float | None) -> Cell:
    """None stands for a magnitude of 0."""
    return Cell("0", -inf) if level is None else Cell(f"{level:z.1f} dB", level, TIE_DB)


def marked(cells: list[Cell]) -> list[object]:
    """A row in which all tie has no best."""
    ranks = [cell.rank for cell in cells if cell.rank is not None]
    best = [cell.rank is not None and isclose(cell.rank, min(ranks), abs_tol=cell.tie) for cell in cells]
    contested = sum(best) < len(ranks)
    return [
        Best(cell_text(cell.value)) if contested and won else cell.value for cell, won in zip(cells, best, strict=True)
    ]


def _groups(figures: Figures, one_shape: bool) -> Iterator[tuple[str, Rows]]:
    moving = "doppler_hz" in figures
    within = f"within {doppler_range(figures)}" if moving else "at 0 Hz"
    yield "Family", _shape(figures)
    if moving:
        yield f"Peaks {within}", _peaks(figures, moving=True)
    yield "Peaks at 0 Hz", _peaks(figures, moving=False)
    for neighbour in figures["neighbours"]:
        yield f"Peaks with {neighbour['name']} {within}", _with_neighbour(neighbour, moving)
    yield "With neighbours of the same length, rate and modulation", _with_alike(figures, within)
    if "overlay" in figures:
        yield f"Peaks with the overlay {figures['overlay']}", _tiered(figures)
    if moving:
        yield f"Percentiles {within}", _percentiles(figures, "doppler_percentile")
    yield "Percentiles at 0 Hz", _percentiles(figures, "percentile")
    if "even" in figures["correlations"]:
        yield "Averages at 0 Hz", _averages(figures, one_shape)
    yield "Single codes, the worst of each", _single_codes(figures)


def _shape(figures: Figures) -> Rows:
    yield "Codes × chips", Cell(f"{figures['size']} × {figures['length']}")
    runs = prns_text(list(dict.fromkeys(figures["prns"]))).split(",")
    prns = ", ".join(runs if len(runs) <= 4 else [*runs[:2], "…", runs[-1]])
    yield "PRNs", Cell(prns + ", pilot and data" * ("pair_lag0" in figures))
    yield "Chip rate", Cell(figures["chip_rate"] and frequency_text(figures["chip_rate"], "chip/s"))
    yield "Modulation", Cell(figures["modulation"] and figures["modulation"].upper())
    yield "Lags that count", Cell(None if figures["lags"] is None else f"±{figures['lags']}")


def _level(magnitude: float, length: int) -> Cell:
    """Levels rank in decibels, which compare across lengths."""
    level = decibels(magnitude, length)
    return Cell(level_text(magnitude, length), -inf if level is None else level, TIE_DB)


def _peaks(figures: Figures, moving: bool) -> Rows:
    keys = peak_keys(figures, moving)
    yield "Worst sidelobe", _level(worst_sidelobe(figures, moving), figures["length"])
    for name, part in product(figures["correlations"], PARTS):
        key = keys.get(f"{name} {part}")
        yield f"{name.capitalize()} {part}", _level(figures[key], figures["length"]) if key else Cell(None)
        if not (key and figures[key]):
            yield "  at", Cell(None)
        else:
            yield "  at", Cell(frequency_text(figures[f"{key}_hz"], digits=4) if moving else _place(figures, key))
    if not moving:
        lag0 = figures.get("pair_lag0")
        yield "Pilot and data at lag 0", Cell(None) if lag0 is None else _level(lag0, figures["length"])


def _place(figures: Figures, key: str) -> str:
    first, second = figures[f"{key}_pair"]
    if key.endswith("auto"):
        return f"PRN {first}, lag {figures[f'{key}_lag']}"
    same = " (the same code)" * (figures[key] == figures["length"])
    codes = f"PRN {first}'s two codes" if first == second else f"PRNs {first} and {second}"
    return f"{codes}, lag {figures[f'{key}_lag']}{same}"


def _with_neighbour(neighbour: Figures, moving: bool) -> Rows:
    for direction, title in DIRECTIONS.items():
        level, pair = neighbour[f"{direction}_db"], neighbour[f"{direction}_pair"]
        yield title, decibel_cell(level)
        shift = f", {frequency_text(neighbour[f'{direction}_hz'], digits=4)}" * moving
        same = " (the same code)" * (level == 0)
        yield "  at", Cell(None if level is None else f"our PRN {pair[0]}, their {pair[1]}{shift}{same}")


def _with_alike(figures: Figures, within: str) -> Rows:
    """Only these can be told apart by the kind of correlation. A family with no such neighbour has empty cells."""
    for condition, prefix in {within: "doppler_", "at 0 Hz": ""}.items():
        for name in figures["correlations"]:
            peak = figures.get(f"{prefix}against_peak_{name}")
            yield (
                f"{name.capitalize()} peak {condition}",
                Cell(None) if peak is None else _level(peak, figures["length"]),
            )
    yield "Mean square at 0 Hz", Cell(figures.get("against_mean_square"), figures.get("against_mean_square"))


def _tiered(figures: Figures) -> Rows:
    size, length = figures["tiered_size"], figures["tiered_length"]

    def peaks(key: str, condition: str) -> Rows:
        for name, part in product(("even", "odd"), PARTS):
            level = _level(figures[f"{key}_{name}_{part}"], length) if part in PARTS[:size] else Cell(None)
            yield f"{name.capitalize()} {part} {condition}", level

    yield "Tiered codes × chips", Cell(f"{size} × {length}")
    yield from peaks("tiered_peak", "at 0 Hz")
    if "tiered_doppler_hz" in figures:
        yield "Their Doppler range", Cell("±" + frequency_text(figures["tiered_doppler_hz"], digits=4))
        yield from peaks("tiered_doppler_peak", "within it")
    for window, part in product(figures["overlay_windows"], PARTS):
        level = Cell(None) if window[part] is None else _level(window[part], window["symbols"])
        yield f"Overlay over {window['symbols']} symbols, {part}", level


def _percentiles(figures: Figures, key: str) -> Rows:
    for name, percent in product(figures["correlations"], PERCENTILES):
        yield f"{name.capitalize()}, {percent}%", _level(figures[f"{key}_{percent}_{name}"], figures["length"])


def _averages(figures: Figures, one_shape: bool) -> Rows:
    def lower(key: str, ranked: bool = True) -> Cell:
        return Cell(figures[key], figures[key] if ranked else None)

    several, bound = figures["size"] > 1, figures["welch_bound"]
    yield "Mean square, even auto", lower("mean_square_auto")
    yield "Mean square, even cross", lower("mean_square_cross") if several else Cell(None)
    yield "p6", lower("p6", one_shape)  # a sum, which grows with the size
    yield "Gap", lower("gap")
    yield "Welch bound", Cell(level_text(bound, figures["length"]) if bound else None)
    yield "Mean square ÷ Welch's", lower("welch_ratio", one_shape)
    for name in figures["correlations"]:
        yield f"Excess over Welch, {name}", lower(f"welch_excess_{name}") if bound else Cell(None)


def _single_codes(figures: Figures) -> Rows:
    if "aperiodic" in figures["correlations"]:
        yield "Merit factor", Cell(figures["merit_factor"], -figures["merit_factor"])
    # Balance and lag 1 cannot be 0 at every length, so each ranks by its excess over the least.
    length, run, line = figures["length"], figures["longest_run"], figures["spectral_line_db"]
    yield "Balance", Cell(figures["balance"], (figures["balance"] - length % 2) / length)
    yield "Lag 1", Cell(figures["lag1"], (figures["lag1"] - min(length % 4, -length % 4)) / length)
    yield "Longest run", Cell(f"{run} (PRN {figures['longest_run_code']})", run)
    yield "Strongest spectral line", Cell(f"{line:+.1f} dB (PRN {figures['spectral_line_code']})", line, TIE_DB)
    repeats = [f"{later} repeats {first}" for first, later in figures["repeated"]]
    more = f", {len(repeats) - NAMED_REPEATS} more" if len(repeats) > NAMED_REPEATS else ""
    yield "Repeated codes", Cell(", ".join(repeats[:NAMED_REPEATS]) + more or "none", len(repeats))
