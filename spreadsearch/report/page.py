"""One self-contained HTML page, with no scripts, for a results folder or for families."""

import os
from base64 import b64encode
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Unpack

from jinja2 import Environment, PackageLoader, StrictUndefined

from spreadsearch.cells import cell_text
from spreadsearch.codes.catalogue import known_name
from spreadsearch.codes.loading import Source
from spreadsearch.errors import InputError
from spreadsearch.metrics.exact.evaluation import EvaluationOptions
from spreadsearch.output import check_writable, write_atomically
from spreadsearch.release import release
from spreadsearch.report.content import Section
from spreadsearch.store.folder import Folder


def write_report(
    source: Folder | Source | Sequence[Source],
    out: str | Path,
    overwrite: bool = False,
    *,
    length: int | None = None,
    title: str | None = None,
    appendix: bool = False,
    command: str | None = None,
    **options: Unpack[EvaluationOptions],
) -> None:
    """Write one HTML page with no scripts and no links to other files.

    Args:
        source: A results folder or URI, or one or more families. For families the page is made for a design review,
            and opens with a verdict. One family alone is set beside balanced random codes.
        out: The page, whose name ends in .html.
        overwrite: Replace it if it exists.
        length: Chips in a code, for families that need it.
        title: The page's title.
        appendix: For families: end with all their chips, in hexadecimal.
        command: For families: the command or script that made the page, for its record.
        **options: For families, those of `evaluate`.

    Returns:
        Nothing.

    >>> write_report(["gold", "kasami"], "review.html", length=63, size=4, title="Ranging codes")
    >>> "kasami leads gold" in Path("review.html").read_text(encoding="utf-8")
    True
    """
    check_page(out, overwrite)
    sources: list[Any] = list(source) if isinstance(source, list | tuple) else [source]
    asked = {"length": length, "appendix": appendix, **options}
    given: dict[str, Any] = {key: value for key, value in asked.items() if value is not None and value is not False}
    folders = [Folder(each) for each in sources if _is_folder(each)]
    if not sources or (folders and len(sources) > 1):
        raise InputError("a report is of one results folder, or of one or more families: give either")
    if folders and given:
        raise InputError(f"--{next(iter(given)).replace('_', '-')} is for families, not for a results folder")
    if folders:
        usual_title, sections = _results(folders[0])
    else:
        from spreadsearch.report.families.sections import family_sections

        usual_title, sections = "Review of spreading codes", family_sections(sources, command, **given)
    write_page(out, title or usual_title, sections)


def check_page(out: str | Path, overwrite: bool) -> None:
    """Refuse, before any work is done, a page that could not be written."""
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: a report is a web page, so end its name in .html")
    check_writable(out, overwrite=overwrite)


def write_page(out: str | Path, title: str, sections: Sequence[Section]) -> None:
    write_atomically(out, page(title, sections).encode(errors="replace"))


def page(title: str, sections: Sequence[Section]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, ""), autoescape=True, trim_blocks=True, undefined=StrictUndefined
    )
    environment.filters.update(cell=cell_text, base64=lambda content: b64encode(content).decode())
    environment.filters["kind"] = lambda block: type(block).__name__
    template = environment.get_template("page.html.jinja")
    return template.render(title=title, sections=sections, version=release() or "", date=datetime.now(UTC).date())


def _is_folder(source: Any) -> bool:
    if not isinstance(source, str | os.PathLike):
        return isinstance(source, Folder)
    text = os.fspath(source)
    return "://" in text or (not known_name(text) and os.path.isdir(os.path.expanduser(text)))  # noqa: PTH111, PTH112


def _results(folder: Folder) -> tuple[str, list[Section]]:
    if folder.names("trials"):
        from spreadsearch.report.study import study_sections

        return f"Study: {Path(folder.path).name}", study_sections(folder)
    from spreadsearch.report.search import search_sections
    from spreadsearch.store.leaderboard import leaderboard

    board = leaderboard(folder)
    return f"Search: {', '.join(board['job'].unique())}", search_sections(folder, board)
