import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, TypedDict

from typer import Argument, Option

from spreadsearch.cli.family_options import Force
from spreadsearch.cli.tables import print_table
from spreadsearch.cli.values import whole_numbers
from spreadsearch.errors import InputError
from spreadsearch.units import hertz


class _Options(TypedDict):
    format: str | None
    rate: float | None
    candidates: Sequence[float] | None
    method: str
    skip: int
    columns: Sequence[int] | None
    decimal: str | None
    member: str | None


def command(
    recordings: Annotated[list[str], Argument(metavar="RECORDING...", help="SigMF, WAV, .npy, CSV or raw samples.")],
    format: Annotated[
        str | None, Option(help="The samples of a raw file: ci8, cu8, ci16, cf32, rf32, ri2, ... [default: its suffix]")
    ] = None,
    rate: Annotated[str | None, Option(metavar="HZ", help="Samples a second, as in 4e6 or 4MHz.")] = None,
    candidates: Annotated[
        list[str] | None, Option(metavar="127,255", help="The period, in samples, is one of these: name the likeliest.")
    ] = None,
    method: Annotated[
        str, Option(metavar="NAME", help="default, bank, reprocessing, cepstrum, or a period study's .safetensors.")
    ] = "default",
    skip: Annotated[int, Option(metavar="N", help="Pass over the first N samples.")] = 0,
    columns: Annotated[str | None, Option(metavar="2,3", help="Of text: the samples' column, or I's and Q's.")] = None,
    decimal: Annotated[str | None, Option(metavar="point|comma", help="Of text, if its numbers do not show.")] = None,
    member: Annotated[str | None, Option(metavar="NAME", help="Which recording of a SigMF archive.")] = None,
    chips: Annotated[
        Path | None, Option(metavar="FILE", help="Recover each transmitter's code, and write them as a family.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="PAGE.html", help="Write a page with the spectrum, the periods and the codes.")
    ] = None,
    deployed: Annotated[bool, Option(help="Name the codes of deployed signals, in place of their registers.")] = True,
    force: Force = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object for each recording.")] = False,
) -> None:
    """Find the period of the spreading code in recordings, or say that there is none; and recover the codes."""
    from spreadsearch.period.estimate import estimate_period

    frequency = hertz("--rate", rate)
    periods = _periods(",".join(candidates)) if candidates else None
    if periods and (stray := [word for word in recordings if word.isdigit() and not Path(word).exists()]):
        raise InputError(f"{stray[0]} is not a file: put commas between the --candidates, as in 127,255")
    chosen = whole_numbers("--columns", columns, "2,3") if columns else None
    options: _Options = {
        "format": format,
        "rate": frequency,
        "candidates": periods,
        "method": method,
        "skip": skip,
        "columns": chosen,
        "decimal": decimal,
        "member": member,
    }
    if chips or report:
        if len(recordings) > 1:
            raise InputError(f"--chips and --report are for one recording, not {len(recordings)}: run each on its own")
        _recover(recordings[0], options, chips, report, deployed=deployed, force=force, as_json=as_json)
        return
    faults = []
    for recording in recordings:
        try:
            found = estimate_period(recording, **options)
        except InputError as error:  # one bad file does not cost the answers for the rest
            faults.append(str(error))
            continue
        line = json.dumps({"source": recording, **asdict(found)}) if as_json else f"{recording}: {found.describe()}"
        print(line, flush=True)
    if faults:
        raise InputError("\nerror: ".join(dict.fromkeys(faults)))


def _periods(text: str) -> list[float]:
    try:
        return [float(word) for word in re.findall(r"[^\s,;]+", text)]
    except ValueError:
        raise InputError(f"--candidates {text!r} is not a list of periods in samples, such as 127,255") from None


def _recover(
    recording: str,
    options: _Options,
    chips: Path | None,
    report: Path | None,
    *,
    deployed: bool,
    force: bool,
    as_json: bool,
) -> None:
    from spreadsearch.codes.writing import check_output
    from spreadsearch.period.recover import recover_codes

    if any(out and out.expanduser().resolve() == Path(recording).expanduser().resolve() for out in (chips, report)):
        raise InputError(f"{recording} is the recording itself: choose another name for the output")
    if chips:
        check_output(chips, force)
    if report:
        from spreadsearch.report.page import check_page

        check_page(report, force)
    found = recover_codes(recording, deployed=deployed, **options)
    if not as_json:
        print(f"{recording}: {found.estimate.describe()}")
        if found.transmitters:
            print_table(*found.table())
        print(found.remark(), flush=True)
    written = found.write_chips(chips, force) if chips else []
    if report:
        from spreadsearch.report.recording import write_recording_report

        write_recording_report(found, report, force)
        written.append(report)
    if as_json:
        fields = {"transmitters": [each.as_json() for each in found.transmitters], "remark": found.remark()}
        print(json.dumps({"source": recording, **asdict(found.estimate), **fields, "written": [*map(str, written)]}))
        return
    if chips and not found.transmitters:
        print(f"{chips} was not written")
    for path in written:
        print(f"wrote {path}")
