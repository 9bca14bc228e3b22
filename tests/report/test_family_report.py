"""The page on families says what plain sums over the chips say."""

import hashlib
import re
from datetime import UTC, datetime

import numpy as np
import pytest

from spreadsearch import InputError, Objective, generate, write_family, write_report
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.codes.modulation import Modulation
from spreadsearch.metrics.exact.evaluation import evaluations
from spreadsearch.metrics.problem import Problem
from spreadsearch.report.families.distributions import distributions
from spreadsearch.report.families.maps import shading
from spreadsearch.report.families.random_codes import typical_random_codes
from spreadsearch.report.families.spectra import spectrum

BARKER = np.array([[1, 1, 1, 1, 1, -1, -1, 1, 1, -1, 1, -1, 1]], np.int8)
MOVING = {"doppler": 40, "chip_rate": 1000}


@pytest.fixture
def report(tmp_path, monkeypatch, read_page):
    """The page for some arrays, each saved in a file of its name."""
    monkeypatch.chdir(tmp_path)

    def write(families, **options):
        for name, chips in families.items():
            np.save(f"{name}.npy", chips)
        write_report([tmp_path / f"{name}.npy" for name in families], "a.html", overwrite=True, **options)
        return read_page(tmp_path / "a.html")

    return write


@pytest.fixture
def level(plain_score):
    """The worst sidelobe in decibels, by plain sums."""

    def plain(chips, **objective):
        size, length = chips.shape
        return 20 * np.log10(plain_score(Problem(length, size, Objective(**objective)), chips) / length)

    return plain


@pytest.mark.parametrize(
    ("options", "condition"),
    [
        (MOVING, "within ±40 Hz"),
        ({"aperiodic": True, "lags": 9}, "on aperiodic correlation at 0 Hz and at lags within ±9"),
    ],
)
def test_the_leader_and_its_lead(report, level, random_codes, options, condition):
    families = {"a": random_codes(4, 63, 1), "b": generate("kasami", 63, 4)}
    lead = level(families["a"], **options) - level(families["b"], **options)
    page = report(families, **options)
    assert page.headline == f"b.npy leads a.npy by {lead:.1f} dB {condition}."
    worst = next(row for row in page.rows["Figures of merit"] if row[0] == "Worst sidelobe")
    assert [cell.startswith("★") for cell in worst[1:]] == [False, True]
    assert f"({level(families['b'], **options):.1f} dB)" in worst[2]
    assert "--" not in "".join(text for title, text in page.sections.items() if title)


def test_a_tie_has_no_leader_and_no_marks(report, random_codes):
    chips = random_codes(3, 40)
    page = report({"a": chips, "b": -chips[::-1]})
    assert page.headline == "a.npy and b.npy tie at 0 Hz."
    assert "★" not in str(page.rows)


def test_an_easier_task_gives_no_lead(report, level, random_codes):
    kasami, poor, longer = generate("kasami", 63), random_codes(6, 63), random_codes(2, 300)
    assert level(longer) < level(kasami[:2]) <= level(kasami) < level(poor)
    lead = f"all.npy leads poor.npy by {level(poor) - level(kasami):.1f} dB at 0 Hz, although it has more codes"
    page = report({"poor": poor, "all": kasami, "long": longer})
    assert page.headline.startswith(lead)
    assert "long.npy and all.npy differ in length and size, so they are not comparable" in page.headline
    assert page.rows["Verdict"][0][-1] == "Beside random codes"
    assert "leads" not in report({"poor": poor, "two": kasami[:2]}).headline


def test_what_speaks_against_the_leader_is_said(report):
    gold, pulses = generate("gold", 31, 1), generate("m-sequence", 31)
    shifts = [np.roll(gold, lag, 1) for lag in range(31)] + [np.roll(pulses, lag, 1) for lag in range(31)]
    odd = [
        max(abs(code[0, lag:] @ code[0, :-lag] - code[0, :lag] @ code[0, -lag:]) for lag in range(1, 31))
        for code in shifts
    ]
    leader, rival = shifts[np.argmin(odd[:31])], shifts[31 + np.argmax(odd[31:])]
    even = max(abs(leader[0] @ np.roll(leader[0], lag)) for lag in range(1, 31))  # the m-sequence has 1
    text = report({"a": leader, "b": rival}).sections["Verdict"]
    assert f"At 0 Hz, a.npy trails b.npy on the even auto peak by {20 * np.log10(even):.1f} dB" in text
    assert "holds only without Doppler" in text


def test_shifts_at_which_the_leader_trails_are_counted(report, random_codes):
    def curve(code):
        turned = code * np.exp(2j * np.pi * np.arange(9)[:, None] / 4 * np.arange(25) / 25)
        return np.array([np.delete(abs(np.correlate(row, code, "full")), 24).max() for row in turned])

    leader, rival = sorted(random_codes(2, 25, 3), key=lambda code: curve(code).max())
    behind = (20 * np.log10(curve(leader) / curve(rival)) >= 0.05).sum()
    text = report({"a": leader[None], "b": rival[None]}, aperiodic=True, doppler=80, chip_rate=1000).sections["Verdict"]
    assert f"At {behind} of the 9 frequency differences, a.npy trails b.npy" in text


def test_one_family_is_set_beside_typical_balanced_codes(report, level):
    page = report({"barker": BARKER}, aperiodic=True)
    chips, _ = typical_random_codes(next(evaluations([BARKER], aperiodic=True)))
    draws = np.random.default_rng(1).permuted(np.tile(chips, (200, 1)), axis=1)
    low, high = np.quantile([level(draw[None], aperiodic=True) for draw in draws], [0.25, 0.75])
    assert abs(chips.sum()) == 1
    assert low <= level(chips, aperiodic=True) <= high
    lead = level(chips, aperiodic=True) - 20 * np.log10(1 / 13)
    assert page.headline == f"barker.npy leads balanced random codes by {lead:.1f} dB on aperiodic correlation at 0 Hz."
    assert "barker.npy is not balanced" in page.sections["Verdict"]
    assert page.rows["Codes"] == [
        ["PRN", "First 13 chips", "Last 13 chips", "Sum", "Auto peak"],
        ["1", "00312", "00312", "5", "1 (-22.3 dB)"],
    ]


@pytest.mark.parametrize("options", [{}, {"lags": 0, **MOVING}])
def test_a_code_with_no_sidelobes(report, options):
    assert "Peak (dB)" in report({"a": np.array([[1, 1, 1, -1]])}, **options).plots[-2]


def test_check_chips_record_and_appendix(tmp_path, read_page):
    write_report("gps-l1ca:prn=1,2,19", tmp_path / "a.html", appendix=True, command="make review", doppler=200)
    page, chips = read_page(tmp_path / "a.html"), generate("gps-l1ca")[[0, 1, 18]]
    bits = ["".join("1" if chip < 0 else "0" for chip in code) for code in chips]
    rows = page.rows["Codes"][1:]
    assert [(row[0], f"{int(row[1], 8) >> 14:o}") for row in rows] == [
        ("1", "1440"),
        ("2", "1620"),
        ("19", "1633"),
    ]  # IS-GPS-200
    assert [f"{int(row[1], 8):024b}{int(row[2], 8):024b}" for row in rows] == [each[:24] + each[-24:] for each in bits]
    record = page.sections["Record"]
    assert all(
        text in record for text in ("make review", hashlib.sha256(chips).hexdigest(), f"{datetime.now(UTC):%Y-}")
    )
    listed = re.findall(r"PRN (\d+) +([0-9A-F\s]+)", page.sections["Appendix: all chips"])
    assert [(prn, f"{int(''.join(digits.split()), 16):01024b}") for prn, digits in listed] == [
        (prn, each + "0") for prn, each in zip(["1", "2", "19"], bits, strict=True)
    ]


def test_a_whole_signal(cli, tmp_path, monkeypatch, read_page, random_codes):
    monkeypatch.chdir(tmp_path)
    ours, theirs = random_codes(4, 32), random_codes(2, 32, 1)
    write_family(LabelledFamily("", ours, (201, 201, 202, 202), 1000), "ours.txt")
    np.save("theirs.npy", theirs)
    options = ["--against", "theirs.npy", "--overlay", "random:length=6,size=2", "--title", "L1", "--out", "a.html"]
    assert cli("report", "ours.txt", *options)[0] == 0
    page = read_page(tmp_path / "a.html")
    figures = {row[0]: [cell.lstrip("★") for cell in row[1:]] for row in page.rows["Figures of merit"]}
    arrivals = [np.concatenate([code, flip * code]) for code in theirs for flip in (1, -1)]
    worst = max(abs(np.correlate(arrival, code.astype(int))).max() for arrival in arrivals for code in ours)
    assert figures["Their signal in our receiver"][0] == f"{20 * np.log10(worst / 32):.1f} dB"
    assert figures["Pilot and data at lag 0"][0].split()[0] == str(abs((ours[::2] * ours[1::2]).sum(1)).max())
    assert figures["Tiered codes × chips"] == ["2 × 192"] * 2
    assert [row[0] for row in page.rows["Codes"][1:]] == ["201 pilot", "201 data", "202 pilot", "202 data"]
    designed, chance = (float(cell.split()[0]) for cell in figures["Their signal in our receiver"])
    said = re.search(r"interference from theirs.npy is ([\d.]+) dB (lower|higher)", page.sections["Verdict"])
    summary = next(row for row in page.rows["Verdict"][::-1] if row[0] == "ours.txt")
    assert summary[2].lstrip("★") == figures["Their signal in our receiver"][0]
    lower = (designed < chance) == page.headline.startswith("ours.txt")
    assert (float(said[1]), said[2] == "lower") == (pytest.approx(abs(designed - chance), abs=0.11), lower)
    assert re.search("spreadsearch report ours.txt .*--against theirs.npy", page.sections["Record"])


def test_users_text_stays_text(report, awkward, random_codes):
    page = report({awkward: generate("kasami", 63), "b": random_codes(2, 63)}, title=awkward, command=awkward)
    assert page.stands_alone()
    assert page.texts.count(awkward) == 3  # the window's title, the page's, and the command
    assert f"{awkward}.npy" in page.headline
    assert f"{awkward}.npy" in page.plots[0]
    with pytest.raises(InputError, match="overwrite=True"):
        write_report("b.npy", "a.html")


def test_the_distribution_counts_every_sidelobe(random_codes):
    x, y = chips = random_codes(2, 50).astype(int)
    even = [abs(a @ np.roll(b, lag)) for a, b in [(x, x), (y, y), (x, y)] for lag in range(a is b, 50)]
    (line,) = distributions({"a": next(evaluations([chips]))}).axes[0].lines
    for decibels, share in line.get_xydata()[1:]:
        assert share == pytest.approx(np.mean(np.array(even) >= round(50 * 10 ** (decibels / 20))))


@pytest.mark.parametrize("stray", [-60, 0, np.nan])
def test_one_stray_cell_leaves_a_map_its_shades(stray):
    cells = np.linspace(-21, -18, 100)
    cells[0] = stray
    low, high = shading([cells.reshape(10, 10)])
    assert -24 < low < -20.9 < -18.1 < high < -13


@pytest.mark.parametrize("modulation", ["bpsk", "boc(1,1)", "boc(3,2)"])
def test_spectral_lines_are_those_of_the_sampled_waveform(random_codes, modulation):
    chips, steps = random_codes(3, 10), {"bpsk": 1, "boc(1,1)": 2, "boc(3,2)": 3}[modulation]
    sample = np.arange(6000)
    waves = chips[:, sample // 600] * ((-1) ** (sample * steps // 600) if steps > 1 else 1)
    powers = np.abs(np.fft.fft(waves) / 6000)[:, : 20 * steps + 1] ** 2
    lines = spectrum(LabelledFamily("a", chips, modulation=Modulation.parse(modulation)))
    np.testing.assert_allclose(lines.strongest, powers.max(0), atol=1e-5)
    np.testing.assert_allclose(lines.mean, powers.mean(0), atol=1e-5)
