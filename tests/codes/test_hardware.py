import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from spreadsearch import InputError, generate, load_family, write_family
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.codes.loading import load_labelled

SHAPES = [(1, 2), (3, 1023), (2, 10230), (2, 64)]
COMMAND = 'design "a*/b/*c??/\n\r" ü -- ; end package; `define // \\'


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(name, size, length):
    """The codes as lines of 0 and 1."""
    chips = generate("random", length, size)
    write_family(LabelledFamily("mine", chips, provenance={"command": COMMAND}), name, first_prn=201)
    return ["".join("1" if chip < 0 else "0" for chip in code) for code in chips]


def printed(*command):
    return subprocess.check_output(command, stderr=subprocess.STDOUT, text=True, timeout=60).splitlines()


@pytest.mark.skipif(not shutil.which("iverilog"), reason="no Icarus Verilog")
@pytest.mark.parametrize(("size", "length"), SHAPES)
def test_verilog_loads_the_memory_file_as_its_comment_says(size, length):
    codes = written("a.mem", size, length)
    declaration = re.search(r"into: (reg .*?)\. ", Path("a.mem").read_text())[1]
    Path("bench.v").write_text(
        f'module bench; {declaration}; integer k, n; initial begin $readmemh("a.mem", codes);\n'
        f"for (k = 0; k < {size}; k = k + 1) begin\n"
        f'for (n = 0; n < {length}; n = n + 1) $write("%b", codes[k][n]); $display; end end endmodule\n'
    )
    assert printed("iverilog", "-o", "bench", "bench.v") == []
    assert printed("vvp", "bench") == codes


@pytest.mark.skipif(not shutil.which("ghdl"), reason="no GHDL")
@pytest.mark.parametrize("standard", ["--std=93", "--std=08"])
@pytest.mark.parametrize(("size", "length"), SHAPES)
def test_vhdl_uses_the_package(size, length, standard):
    codes = written("2 <b>__.vhd", size, length)
    Path("bench.vhd").write_text(
        "library ieee; use ieee.std_logic_1164.all; use std.textio.all; use work.family_2_b_pkg.all;\n"
        "entity bench is end; architecture run of bench is begin process variable text : line; begin\n"
        "for k in 0 to FAMILY_2_B_SIZE - 1 loop write(text, FAMILY_2_B_PRNS(k)); write(text, ' ');\n"
        "for n in 0 to FAMILY_2_B_LENGTH - 1 loop write(text, to_bit(FAMILY_2_B_CODES(k)(n))); end loop;\n"
        "writeline(output, text); end loop; wait; end process; end;\n"
    )
    assert printed("ghdl", "-a", standard, "2 <b>__.vhd", "bench.vhd") == []
    assert printed("ghdl", "--elab-run", standard, "bench") == [f"{prn} {code}" for prn, code in enumerate(codes, 201)]


@pytest.mark.parametrize(("size", "length"), SHAPES)
def test_the_coefficient_file_is_laid_out_as_its_comment_says(size, length):
    codes = written("a.coe", size, length)
    text = Path("a.coe").read_text()
    radix, vector, rest = "".join(line for line in text.splitlines() if line[0] != ";").split(";")
    words = [int(word, 16) for word in vector.removeprefix("memory_initialization_vector=").split(",")]
    depth, stride = map(int, re.search(r"depth (\d+).* word (\d+) k", text).groups())
    assert (radix, len(words), rest) == ("memory_initialization_radix=16", depth, "")
    chips = [[words[stride * k + n // 32] >> 31 - n % 32 & 1 for n in range(length)] for k in range(size)]
    assert ["".join(map(str, code)) for code in chips] == codes


@pytest.mark.parametrize("suffix", [".mem", ".coe", ".vhd"])
@pytest.mark.parametrize("share", [0.5, 0.9])
def test_a_cut_table_is_refused(suffix, share):
    written(path := Path(f"a{suffix}"), 20, 1023)
    path.write_text(path.read_text()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError):
        load_family(path)


def constant(elements):
    return "constant rom : rom_type := (\n" + ",\n".join(elements) + ");"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.mem", "@1 C0FFEE01\n@0 DEADBEEF", "line 2: @0 is not the next address"),
        ("a.mem", "C0FFEE01\nDEADBEEF", "give .*length"),
        ("a.vhd", constant(['x"C0FFEE01"', 'x"DEADBEEF"']), "give .*length"),
        ("a.vhd", constant(['1 => x"C0FFEE01"', '0 => x"DEADBEEF"']), "line 3: element 0 follows 1"),
        ("a.vhd", constant([f'x"{"1" * 20}"', f'o"{"1" * 79}8"']), "line 3"),
        ("a.coe", "radix=10;\ncoefdata=3237998081,3735928559;", "radix 16"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(name, text, message):
    Path(name).write_text(text)
    with pytest.raises(InputError, match=message):
        load_family(name)


@pytest.mark.parametrize("label", ["// PRN {}\n{}", "{1} // PRN {0}"])
def test_a_memory_file_keeps_the_prns_in_its_remarks(label):
    Path("a.mem").write_text(label.format(7, "C0FFEE01" * 4) + "\n" + label.format(9, "DEADBEEF" * 4))
    assert load_labelled(["a.mem"])[0].prns == (7, 9)


def test_other_peoples_tables():
    chips = generate("random", 128, 3)
    codes = [np.packbits(code < 0).tobytes() for code in chips]
    bits = [f"{int.from_bytes(code):0128b}" for code in codes]
    vector = "; made by hand\nMEMORY_INITIALIZATION_RADIX = {}; base\nMEMORY_INITIALIZATION_VECTOR =\n{}\n;\n"
    files = {
        "words.coe": vector.format(16, b"".join(codes).hex(" ", 2)),
        "codes.coe": vector.format(16, ",\n".join(code.hex() for code in codes)),
        "bytes.coe": vector.format(10, ",".join(map(str, b"".join(codes)))),
        "bits.coe": vector.format(2, ",\n".join("".join(bits))),
        "addressed.mem": "".join(f"@{4 * k + 16:x} {code.hex(' ', 4)}\n" for k, code in enumerate(codes)),
        "by_byte.mem": "".join(f"@{16 * k:04X}\n{code.hex(' ', 4)}\n" for k, code in enumerate(codes)),
        "bits.mem": "\n".join("".join(bits)),
        "filled.vhd": constant([*(f'{k} => x"{code.hex()}"' for k, code in enumerate(codes)), 'others => x"00"']),
        "octal.vhd": constant(f'128o"{int(code, 2):043o}"' for code in bits),
        "words.vhd": constant(f'x"{word}"' for word in b"".join(codes).hex(" ", 4).split()),
        "each.vhd": "".join(f'constant PRN{k} : t := x"{code.hex()}";\n' for k, code in enumerate(codes, 1)),
        "words.mem": "// a ROM\n@0000\n" + b"".join(codes).hex("\n", 4),
        "hex.vhdl": "CONSTANT rom : rom_t := (\n" + ",\n".join(f'X"{code.hex("_", 4)}"' for code in codes) + ");",
        "bits.vhd": "constant rom : t := ("
        + ", ".join(f'"{code[:9]}" & -- "1"\nb"{code[9:]}"' for code in bits)
        + ");",
    }
    for name, text in files.items():
        Path(name).write_text(text)
        (family,) = load_labelled([name], 128)
        assert np.array_equal(family.chips, chips), name
        assert family.counts_from_one
