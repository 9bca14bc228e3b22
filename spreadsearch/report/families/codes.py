"""What a specification needs: a line for each PRN, the record of where the codes came from, and all the chips."""

from datetime import UTC, datetime
from functools import reduce

import numpy as np

from spreadsearch.codes.formats.digits import CHECK_CHIPS, hex_lines, octal_text
from spreadsearch.metrics.exact.comparison import level_text
from spreadsearch.metrics.exact.evaluation import Evaluation
from spreadsearch.release import release
from spreadsearch.report.content import Block, Facts, Listing, Table

DIGITS_A_LINE = 64


def code_tables(families: dict[str, Evaluation]) -> list[Block]:
    terms = (
        "The first and last chips are for checking a generator or a memory. They are logic levels (0 for +1, and 1 for "
        "−1) read as one octal number, with the earliest chip as its highest bit. The sum is that of the ±1 chips. The "
        "peaks are each code's highest at 0 Hz, with itself and with any other code of its family."
    )
    return [terms, *(_code_table(name, each) for name, each in families.items())]


def _code_table(name: str, evaluation: Evaluation) -> Table:
    chips, prns = evaluation.family, _labels(evaluation)
    length, shown = chips.shape[1], min(CHECK_CHIPS, chips.shape[1])
    upper = reduce(np.maximum, (evaluation.histogram.pair_peaks[kind] for kind in evaluation.sidelobes.correlations))
    headers = ["PRN", f"First {shown} chips", f"Last {shown} chips", "Sum", "Auto peak"]
    rows: list[list[object]] = []
    for place, (prn, code) in enumerate(zip(prns, chips, strict=True)):
        auto = level_text(upper[place, place], length)
        rows.append([prn, octal_text(code[:shown]), octal_text(code[-shown:]), int(code.sum()), auto])
        if len(chips) > 1:
            cross = np.maximum(upper[place], upper[:, place])
            cross[place] = 0
            rows[-1] += [level_text(cross.max(), length), prns[cross.argmax()] if cross.any() else None]
    return Table(headers + ["Cross peak", "With PRN"] * (len(chips) > 1), rows, title=name)


def _labels(evaluation: Evaluation) -> list[str]:
    roles = (" pilot", " data") if "pair_lag0" in evaluation.figures else ("", "")
    return [f"{prn}{roles[place % 2]}" for place, prn in enumerate(evaluation.labelled.prns)]


def record(families: dict[str, Evaluation], command: str | None) -> list[Block]:
    made = {"Date": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC", "Release": f"spreadsearch {release() or ''}"}
    blocks: list[Block] = [Facts("This report", made | {"Command": command})]
    request = next(iter(families.values())).request
    others = [(f"{each.name} (neighbour)", each) for each in request.others]
    others += [(f"{request.overlay.name} (overlay)", request.overlay)] if request.overlay else []
    for name, family in [*((name, each.labelled) for name, each in families.items()), *others]:
        origin = {key.replace("_", " ").capitalize(): value for key, value in family.provenance.items()}
        source = None if name.startswith(family.name) else family.name
        blocks.append(Facts(name, {"Source": source, **origin, "Checksum": family.checksum, "Note": family.note}))
    return [*blocks, "A checksum is the SHA-256 of the chips as signed bytes (+1 and −1), one code after another."]


def all_chips(families: dict[str, Evaluation]) -> list[Block]:
    terms = "Logic levels in hexadecimal, from the first chip in the highest bit. Zeros fill the last digit."
    return [terms, *(Listing(name, _wrapped_hex(each)) for name, each in families.items())]


def _wrapped_hex(evaluation: Evaluation) -> str:
    lines = []
    for label, code in zip(_labels(evaluation), hex_lines(evaluation.family), strict=True):
        for start in range(0, len(code), DIGITS_A_LINE):
            lines.append(f"{'' if start else f'PRN {label}':<17}{code[start : start + DIGITS_A_LINE]}")
    return "\n".join(lines)
