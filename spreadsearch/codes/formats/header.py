"""A C header that holds a family for a receiver."""

import re
import textwrap

import numpy as np

from spreadsearch.codes.family import Family
from spreadsearch.codes.formats.reading import FORMAT_VERSION, VERSION_KEY


def c_header(family: Family, name: str) -> bytes:
    """C99 and C++. Every identifier starts with `name`, so that a receiver can include several families."""
    prefix = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
    prefix = prefix if prefix[:1].isalpha() else f"family_{prefix}".rstrip("_")
    macro, packed = prefix.upper(), np.packbits(family < 0, axis=1)
    rows = []
    for prn, row in enumerate(packed, 1):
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

#define {macro}_SIZE {family.shape[0]}
#define {macro}_LENGTH {family.shape[1]}
#define {macro}_BYTES {packed.shape[1]}

static const uint8_t {prefix}_bits[{macro}_SIZE][{macro}_BYTES] = {{
{table}
}};

/* +1 for logic 0 and -1 for logic 1. `code` and `chip` count from 0, so PRN 1 is code 0. */
static inline int {prefix}_chip(uint32_t code, uint32_t chip)
{{
    return 1 - 2 * (({prefix}_bits[code][chip >> 3] >> (7 - (chip & 7))) & 1);
}}

#endif
""".encode()
