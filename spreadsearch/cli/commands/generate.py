import shlex
from pathlib import Path
from typing import Annotated, Any, cast

from typer import Argument, Option

from spreadsearch.cli import family_options as options
from spreadsearch.cli.values import whole_numbers


def command(
    name: Annotated[str, Argument(help=f"{options.NAMES}, or a file to convert.")],
    out: Annotated[
        Path,
        Option(help="Its extension picks the format: .npy .txt .hex .bits .csv .mat .parquet .h .mem .coe .vhd .toml"),
    ],
    length: options.Length = None,
    size: options.Size = None,
    seed: options.Seed = None,
    delays: Annotated[
        list[str] | None, Option(help="A register of your own, such as 3,10: once for each m-sequence, twice for gold.")
    ] = None,
    padding: options.Padding = None,
    codes_in: options.CodesIn = None,
    variable: options.Variable = None,
    first_prn: options.FirstPrn = None,
    force: options.Force = False,
) -> None:
    """Write a named family to a file, or convert a family's file."""
    from dataclasses import replace

    from spreadsearch.codes.catalogue import generate, generator_table, known_name
    from spreadsearch.codes.constructions.registry import CONSTRUCTIONS
    from spreadsearch.codes.labelled import LabelledFamily
    from spreadsearch.codes.loading import load_labelled
    from spreadsearch.codes.prns import prns_text
    from spreadsearch.codes.sources import split_options, split_parts
    from spreadsearch.codes.writing import GENERATOR_EXTENSION, check_output, write_family
    from spreadsearch.release import release

    check_output(out, force)
    reading: dict[str, Any] = {
        "size": size,
        "seed": seed,
        "padding": padding,
        "codes_in": codes_in,
        "variable": variable,
    }
    bare, own = split_options(name)
    registers = [whole_numbers("--delays", text, "3,10") for text in delays or []]
    if registers:
        made = LabelledFamily(name, generate(bare, length, size, delays=registers))
        (family,) = load_labelled([made], **cast(Any, own))
    else:
        (family,) = load_labelled([name], length, **reading)
    kind = known_name(bare) or ""
    if out.suffix.lower() == GENERATOR_EXTENSION and kind in CONSTRUCTIONS and len(split_parts(name)) == 1:
        table = generator_table(kind, family.chips.shape[1], delays=registers, prns=family.prns)
        family = replace(family, table=table)
    if first_prn is not None:
        family = family.numbered_from(first_prn)

    given = {"length": length, **reading, "first_prn": first_prn}
    flags = [(key, value) for key, value in given.items() if value is not None] + [("delays", d) for d in delays or []]
    words = [word for key, value in flags for word in (f"--{key.replace('_', '-')}", str(value))]
    command_line = shlex.join(["spreadsearch", "generate", name, *words])
    if family.provenance:  # which says how the codes were found, and that matters more than their last copying
        provenance = {**family.provenance, "converted_by": command_line}
    else:
        provenance = {"command": command_line, "release": release() or "unknown"}
        provenance |= {"seed": own.get("seed", str(seed or 0))} if kind == "random" else {}
    write_family(replace(family, provenance=provenance), out, force)
    prns = "" if family.counts_from_one else f", PRN {prns_text(family.prns):.60}"
    print(f"wrote {out}: {family.chips.shape[0]} × {family.chips.shape[1]} (codes × chips){prns}")
