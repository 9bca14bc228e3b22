"""Which family leads, by how many decibels, under what conditions, and what speaks against it."""

import math
from collections.abc import Iterable, Iterator

from spreadsearch.cells import frequency_text
from spreadsearch.metrics.exact.comparison import (
    DIRECTIONS,
    TIE_DB,
    decibel_cell,
    doppler_range,
    level_text,
    marked,
    peak_keys,
    worst_sidelobe,
)
from spreadsearch.metrics.exact.evaluation import Evaluation
from spreadsearch.metrics.exact.merit import Figures, decibels
from spreadsearch.metrics.sidelobes import PARTS
from spreadsearch.report.content import Block, Headline, Table
from spreadsearch.report.families.doppler import Curves
from spreadsearch.report.families.random_codes import RANDOM, random_peak


def verdict(families: dict[str, Evaluation], curves: Curves | None, draws: int) -> list[Block]:
    """`draws` is the number of random families from which the one among `families` was chosen, if there is one."""
    ranked = sorted((each.figures for each in families.values()), key=lambda each: (_level(each), -each["size"]))
    contests = _contests(ranked)
    headlines = [_result(leader, rivals) for leader, *rivals in contests if rivals]
    if len(contests) > 1:
        headlines.append(_not_comparable([leader for leader, *_ in contests]))
    remarks = []
    for leader, *rivals in contests:
        remarks += [" ".join(_against_the_leader(leader, rival, curves)) for rival in rivals]
        remarks += _with_neighbours(leader, rivals[0]) if rivals else []
    remarks += _repeats(ranked)
    if "doppler_hz" not in ranked[0]:
        remarks.append("This verdict holds only without Doppler, which can undo a lead.")
    standings = _standings(ranked, families if len(contests) > 1 else None, draws)
    others = _under_other_conditions(ranked, curves)
    return [Headline(" ".join(headlines)), _conditions(ranked), standings, *filter(None, remarks), *others]


def _level(figures: Figures) -> float:
    return float(worst_sidelobe(figures) / figures["length"])


def _lead_db(lower: float, higher: float) -> float:
    """Of two magnitudes on one scale, either of which may be 0."""
    if not (lower and higher):
        return math.copysign(math.inf, higher - lower) if lower != higher else 0
    return 20 * math.log10(higher / lower)


def _contests(ranked: list[Figures]) -> list[list[Figures]]:
    """Each leader, followed by those that it can fairly be said to lead: codes like its own, and no more of them."""
    contests: list[list[Figures]] = []
    for figures in ranked:
        fair = (each for each in contests if _kind(each[0]) == _kind(figures) and each[0]["size"] >= figures["size"])
        if contest := next(fair, None):
            contest.append(figures)
        else:
            contests.append([figures])
    return contests


def _kind(figures: Figures) -> tuple[int, float | None]:
    """The chip rate matters only under Doppler."""
    return figures["length"], figures["chip_rate"] if "doppler_hz" in figures else None


def _result(leader: Figures, rivals: list[Figures]) -> str:
    leads = {rival["name"]: _lead_db(_level(leader), _level(rival)) for rival in rivals}
    tied = [name for name, lead in leads.items() if lead < TIE_DB]
    behind = [f"{name} {_by(lead)}" for name, lead in leads.items() if name not in tied]
    smaller = [rival["name"] for rival in rivals if rival["size"] < leader["size"]]
    if tied:
        result = f"{_listed([leader['name'], *tied])} tie" + f", and lead {_listed(behind)}" * bool(behind)
    else:
        result = f"{leader['name']} {_verb('lead', leader)} {_listed(behind)}"
    handicap = f", although {leader['name'] if tied else 'it'} has more codes than {_listed(smaller)}" * bool(smaller)
    pulses = " on aperiodic correlation" * ("aperiodic" in leader["correlations"])
    zone = f" and at lags within ±{leader['lags']}" * (leader["lags"] is not None)
    return _sentence(f"{result}{pulses} {_within(leader)}{zone}{handicap}")


def _not_comparable(leaders: list[Figures]) -> str:
    ways = {"length": "length", "size": "size"} | ({"chip_rate": "chip rate"} if "doppler_hz" in leaders[0] else {})
    differences = [word for key, word in ways.items() if len({figures[key] for figures in leaders}) > 1]
    first, second = leaders[:2]
    lead = _lead_db(_level(first), _level(second))
    lowest = f" The worst sidelobe of {first['name']} is {_relative(lead)} than that of {second['name']}."
    return (
        f"{_listed(figures['name'] for figures in leaders)} differ in {_listed(differences)}, "
        f"so they are not comparable as designs.{lowest * (lead >= TIE_DB)}"
    )


def _conditions(ranked: list[Figures]) -> str:
    figures, rates = ranked[0], {each["chip_rate"] for each in ranked}
    parts = "auto- or cross-correlation" if any(each["size"] > 1 for each in ranked) else "autocorrelation"
    lags = "at any lag" if figures["lags"] is None else f"at lags within ±{figures['lags']} chips"
    shifts = "with no Doppler"
    if "doppler_hz" in figures:
        rate = frequency_text(figures["chip_rate"], "chip/s") if len(rates) == 1 else "each family's own chip rate"
        step = frequency_text(max(each["doppler_hz"][1] for each in ranked), digits=3)
        shifts = f"at frequency differences within {doppler_range(figures)} (in steps of up to {step}), at {rate}"
    return (
        f"Families are ranked by their worst sidelobe, relative to the main peak: the highest {parts} within the "
        f"family, {' or '.join(figures['correlations'])}, {lags} and {shifts}. Lower is better."
    )


def _standings(ranked: list[Figures], unlike: dict[str, Evaluation] | None, draws: int) -> Table:
    """Families that are `unlike` each other have only random codes as a common yardstick."""
    headers, caption = ["Family", "Codes × chips", "Worst sidelobe", "Found in"], ""
    rows: list[list[object]] = []
    random_peaks: dict[object, float] = {}
    for figures in ranked:
        peak, (size, length) = worst_sidelobe(figures), (figures["size"], figures["length"])
        kinds = [kind for kind, key in peak_keys(figures).items() if figures[key] == peak]
        found = "every kind" if len(kinds) == 4 else ", ".join(kinds)
        rows.append([figures["name"], f"{size} × {length}", level_text(peak, length), found if peak else None])
        if unlike:
            if (shape := (size, _kind(figures))) not in random_peaks:
                random_peaks[shape] = random_peak(unlike[figures["name"]])
            rows[-1].append(_relative(_lead_db(peak, random_peaks[shape])))
    if unlike:
        headers.append("Beside random codes")
        caption = (
            "Whatever their design, longer codes have lower sidelobes, and larger families higher ones. So the last "
            f"column sets each family beside {RANDOM} of its own length and size."
        )
    elif draws:
        chosen = f"the median of {draws} draws" if draws > 1 else "one draw: another may differ by up to about 1 dB"
        caption = f"The random codes show what this length and size give with no design. They are {chosen}."
    return Table(headers, rows, caption)


def _against_the_leader(leader: Figures, rival: Figures, curves: Curves | None) -> Iterator[str]:
    trails = f"{leader['name']} {_verb('trail', leader)} {rival['name']}"
    for moving in (True, False) if "doppler_hz" in leader else (False,):
        leads = {kind: _lead_db(rival[key], leader[key]) for kind, key in peak_keys(rival, moving).items()}
        if better := [f"the {kind} peak {_by(lead)}" for kind, lead in leads.items() if lead >= TIE_DB]:
            yield _sentence(f"{_within(leader, moving)}, {trails} on {_listed(better)}")
    if curves and "doppler_hz" in leader:
        own, rivals = (curves.peaks[each["name"]].max(0) for each in (leader, rival))
        if behind := sum(_lead_db(*peaks) >= TIE_DB for peaks in zip(rivals, own, strict=True)):
            yield f"At {behind} of the {len(own)} frequency differences, {trails} on the worst sidelobe."
    if leader["balance"] > 1 >= rival["balance"]:
        yield (
            f"Unlike {rival['name']}, {leader['name']} is not balanced: "
            f"the chips of one of its codes sum to ±{leader['balance']}."
        )


def _with_neighbours(leader: Figures, rival: Figures) -> Iterator[str]:
    for own, rivals in zip(leader["neighbours"], rival["neighbours"], strict=True):
        on_ours, on_theirs = (
            _relative(_lead_db(_magnitude(own[f"{direction}_db"]), _magnitude(rivals[f"{direction}_db"])))
            for direction in DIRECTIONS
        )
        yield (
            f"With {leader['name']} in place of {rival['name']}, the worst interference from {own['name']} is "
            f"{on_ours}, and the worst interference to it is {on_theirs}."
        )


def _magnitude(level: float | None) -> float:
    return 0 if level is None else 10 ** (level / 20)


def _repeats(ranked: list[Figures]) -> Iterator[str]:
    for figures in ranked:
        if figures["repeated"] and figures["name"] != RANDOM:
            (first, later), more = figures["repeated"][0], len(figures["repeated"]) - 1
            yield (
                f"In {figures['name']}, PRN {later} is PRN {first} again, perhaps shifted or inverted"
                + f", and {more} more of its codes repeat others" * bool(more)
                + "."
            )
        for neighbour in figures["neighbours"]:
            if neighbour["on_ours_db"] == 0:
                ours, theirs = neighbour["on_ours_pair"]
                yield f"PRN {ours} of {figures['name']} is also PRN {theirs} of {neighbour['name']}."


def _under_other_conditions(ranked: list[Figures], curves: Curves | None) -> list[Table]:
    levels = [dict(_other_levels(figures, curves)) for figures in ranked]
    titles = [title for title in levels[0] if all(title in each for each in levels)]
    columns = [marked([decibel_cell(each[title]) for each in levels]) for title in titles]
    rows = list(zip((figures["name"] for figures in ranked), *columns, strict=True))
    caption = "The worst sidelobe under conditions that the ranking leaves out. ★ marks the best."
    return [Table(["Family", *titles], rows, caption)] if titles else []


def _other_levels(figures: Figures, curves: Curves | None) -> Iterator[tuple[str, float | None]]:
    if curves and "doppler_hz" not in figures:
        yield f"Within {curves.range}", decibels(curves.peaks[figures["name"]].max(), 1)
    for neighbour in figures["neighbours"]:
        yield f"From {neighbour['name']}", neighbour["on_ours_db"]
        yield f"To {neighbour['name']}", neighbour["on_theirs_db"]
    for part in PARTS[: figures.get("tiered_size", 0)]:
        peak = max(figures[f"tiered_peak_{name}_{part}"] for name in ("even", "odd"))
        yield f"With the overlay, {part}, at 0 Hz", decibels(peak, figures["tiered_length"])


def _verb(verb: str, subject: Figures) -> str:
    return verb if subject["name"] == RANDOM else f"{verb}s"


def _within(figures: Figures, moving: bool = True) -> str:
    return f"within {doppler_range(figures)}" if moving and "doppler_hz" in figures else "at 0 Hz"


def _by(lead: float) -> str:
    return "outright" if math.isinf(lead) else f"by {lead:.1f} dB"


def _relative(lead: float) -> str:
    amount = "infinitely" if math.isinf(lead) else f"{abs(lead):.1f} dB"
    return "the same" if abs(lead) < TIE_DB else f"{amount} {'lower' if lead > 0 else 'higher'}"


def _listed(items: Iterable[str]) -> str:
    *most, last = list(items) or [""]
    return f"{', '.join(most)} and {last}" if most else last


def _sentence(text: str) -> str:
    """A family's name keeps its case."""
    own_words = text.startswith((RANDOM, "within ±", "at 0 Hz"))
    return f"{text[0].upper() if own_words else text[0]}{text[1:]}."
