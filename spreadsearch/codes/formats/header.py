"""A C header that holds a family for a receiver."""

import re
import textwrap
from collections.abc import Iterable

import numpy as np

from spreadsearch.codes.formats.reading import FORMAT_VERSION, VERSION_KEY
from spreadsearch.codes.formats.record import record_remark
from spreadsearch.codes.labelled import LabelledFamily


def identifier(name: str) -> str:
    """A file's name as the start of identifiers that are valid in C and in VHDL."""
    prefix = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
    return prefix if prefix[:1].isalpha() else f"family_{prefix}".rstrip("_")


def prn_lines(items: Iterable[object]) -> str:
    return textwrap.fill(", ".join(map(str, items)), 100, initial_indent=" " * 8, subsequent_indent=" " * 8)


def c_header(family: LabelledFamily, name: str) -> bytes:
    """C99 and C++. Every identifier starts with `name`, so that a receiver can include several families."""
    prefix = identifier(name)
    macro, packed = prefix.upper(), np.packbits(family.chips < 0, axis=1)
    rows = []
    for prn, row in zip(family.prns, packed, strict=True):
        body = "\n".join(
            "0x" + row[start : start + 16].tobytes().hex(",").upper().replace(",", ", 0x") + ","
            for start in range(0, len(row), 16)
        )
        rows.append(f"{{ /* PRN {prn} */\n{textwrap.indent(body, '    ')}\n}},")
    table = textwrap.indent("\n".join(rows), "    ")
    return f"""\
/* {VERSION_KEY} {FORMAT_VERSION}: logic levels, first chip in the top bit, zeros at the end. */
#ifndef SPREADSEARCH_{macro}_H
#define SPREADSEARCH_{macro}_H

#include <stdint.h>

#define {macro}_SIZE {len(packed)}
#define {macro}_LENGTH {family.chips.shape[1]}
#define {macro}_BYTES {packed.shape[1]}

/* {record_remark(family)} */

static const uint8_t {prefix}_bits[{macro}_SIZE][{macro}_BYTES] = {{
{table}
}};

/* +1 for logic 0 and -1 for logic 1. `code` and `chip` count from 0. */
static inline int {prefix}_chip(uint32_t code, uint32_t chip)
{{
    return 1 - 2 * (({prefix}_bits[code][chip >> 3] >> (7 - (chip & 7))) & 1);
}}

/* The PRN number of a code. */
static inline uint32_t {prefix}_prn(uint32_t code)
{{
    static const uint32_t prns[{macro}_SIZE] = {{
{prn_lines(family.prns)}
    }};
    return prns[code];
}}

#endif
""".encode()
