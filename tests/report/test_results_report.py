from spreadsearch import Objective, generate, measure, write_report
from spreadsearch.store.export import pack_chips
from spreadsearch.store.folder import Folder
from spreadsearch.store.results import Results


def entry(kind, size, label, seed):
    family = generate("gold" if label == "gold" else "random", 31, size, seed)
    figures = measure(family)
    score = figures["mean_square" if kind == "mean-square" else "peak_odd_cross"]
    return {
        **figures,
        **Objective(kind=kind).model_dump(),
        "run_id": f"{kind}{size}{len(label)}{seed}",
        "problem_id": f"{kind}{size}",
        "objective": kind,
        "label": label,
        "method": "gold" if label == "gold" else "anneal",
        "seed": seed,
        "score": score,
        "seconds": 0.5,
        "kept": 0,
        "job": "../<b>x</b>",
        "chips": pack_chips(family),
        "history": [{"step": step, "seconds": step / 20, "score": score * (2 - step / 10)} for step in (0, 1, 10)],
    }


def test_a_search(tmp_path, read_page, awkward):
    folder = Folder(tmp_path / "results")
    with folder.lock():
        results = Results(folder)
        results.publish()
        write_report(folder, tmp_path / "empty.html")
        cells = [(kind, size) for kind in ("mean-square", "peak") for size in (3, 5)]
        entries = [entry(*cell, label, seed) for cell in cells for label, seed in [("gold", 0), (awkward, 1)]]
        results.commit(entries)
        results.close()
    assert "No run has finished yet." in read_page(tmp_path / "empty.html").texts

    write_report(tmp_path / "results", tmp_path / "a.html")
    page = read_page(tmp_path / "a.html")
    assert page.stands_alone()
    assert {"Search: ../<b>x</b>", awkward, *(each["run_id"] for each in entries)} <= set(page.texts)
    assert {"Gap against family size (mean-square)", "Score against family size (peak)"} <= set(page.texts)
    for plot, axis in zip(page.plots, 2 * ["Codes in the family", "Steps", "Seconds"], strict=True):
        assert {awkward, "gold", axis} <= set(plot)
