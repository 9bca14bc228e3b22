"""Write api.md from the docstrings of the public names. It reads the source, so that types keep their written names."""

import ast
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/api.md"
TOPICS = {  # by the start of a name's module: the longest that fits decides
    "Families": ("codes",),
    "Designing": ("runtime.designing", "search.design", "metrics.objective"),
    "Evaluating and reports": ("metrics.exact", "report"),
    "Jobs and their results": ("runtime", "store", "examples"),
    "Recordings and bit streams": ("period", "predict", "report.recording"),
    "Your own methods and objectives": ("search", "metrics", "settings"),
    "Errors": ("errors",),
}
OPENING = """# API reference
<!-- fmt: off -->

Each of these names is imported from `spreadsearch`. The [glossary](glossary.md) explains the terms.
`python docs/api.py` makes this page from the docstrings.

In the signatures, a `Family` is an int8 array of ±1 with one code a row, and a `Source` is a family's
[name or file](families.md), or an array."""

Definition = ast.FunctionDef | ast.ClassDef


def page() -> str:
    topics: dict[str, list[tuple[str, str]]] = {topic: [] for topic in TOPICS}
    for name, module in sorted(public_names().items(), key=lambda item: (item[0][0].isupper(), item[0])):
        fits = [(len(start), topic) for topic, starts in TOPICS.items() for start in starts if module.startswith(start)]
        topics[max(fits)[1]].append((name, module))
    contents, entries, anchors = ["| Topic | Names |", "|---|---|"], [], set()
    for topic, names in topics.items():
        links = []
        for name, _ in names:  # as GitHub numbers them: `Design` follows `design`
            anchor = name.lower() + "-1" * (name.lower() in anchors)
            anchors.add(anchor)
            links.append(f"[`{name}`](#{anchor})")
        contents.append(f"| {topic} | {', '.join(links)} |")
        entries += [f"## {topic}", *(paragraph for name, module in names for paragraph in entry(name, module))]
    return "\n\n".join([OPENING, "\n".join(contents), *entries]) + "\n"


def public_names() -> dict[str, str]:
    """The module of each name, from the imports that `spreadsearch/__init__.py` shows to type checkers."""
    tree = ast.parse((ROOT / "spreadsearch/__init__.py").read_text(encoding="utf-8"))
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.module)
    return {each.name: str(node.module).partition(".")[2] for node in imports for each in node.names if each.asname}


def entry(name: str, module: str) -> Iterator[str]:
    source = (ROOT / "spreadsearch" / f"{module.replace('.', '/')}.py").read_text(encoding="utf-8")
    (node,) = (each for each in ast.parse(source).body if isinstance(each, Definition) and each.name == name)
    yield f"### `{name}`"
    yield f"```py\n{signature(node) if isinstance(node, ast.FunctionDef) else outline(node, source.splitlines())}\n```"
    yield from prose(ast.get_docstring(node) or "")
    if isinstance(node, ast.ClassDef) and (members := list(methods(node))):
        yield "\n".join(["| Member | Meaning |", "|---|---|", *members])


def signature(function: ast.FunctionDef) -> str:
    """On one line if it fits, or else with a line for each parameter."""
    parameters = re.sub(r"(?<=[\w\]])=", " = ", ast.unparse(function.args))
    returns = f" -> {ast.unparse(function.returns)}" if function.returns else ""
    if len(function.name + parameters + returns) > 100:
        parameters = "\n    " + re.sub(r", (?=\*|\w+: )", ",\n    ", parameters) + ",\n"
    return f"{function.name}({parameters}){returns}"


def outline(kind: ast.ClassDef, lines: list[str]) -> str:
    """The class's line and those of its fields, with their comments."""
    fields = [each for each in kind.body if isinstance(each, ast.AnnAssign) and ast.unparse(each.target)[0] != "_"]
    written = [line for each in fields for line in lines[each.lineno - 1 : each.end_lineno]]
    return "\n".join([lines[kind.lineno - 1], *(written or ["    ..."])])


def methods(kind: ast.ClassDef) -> Iterator[str]:
    for method in kind.body:
        if isinstance(method, ast.FunctionDef) and not method.name.startswith("_"):
            decorators = " ".join(map(ast.unparse, method.decorator_list))
            names = [each.arg for each in method.args.args + method.args.kwonlyargs if each.arg not in ("self", "cls")]
            call = "" if "property" in decorators else f"({', '.join(names)})"
            summary = " ".join((ast.get_docstring(method) or "").partition("\n\n")[0].split())
            meaning = "A subclass must define it. " * ("abstractmethod" in decorators) + summary
            if meaning:
                returns = f" → `{ast.unparse(method.returns)}`" if method.returns else ""
                yield row(f"`{method.name}{call}`{returns}", meaning.strip())


def prose(docstring: str) -> Iterator[str]:
    for paragraph in filter(None, docstring.split("\n\n")):
        heading, _, indented = paragraph.partition(":\n")
        body = textwrap.dedent(indented)
        if paragraph.startswith(">>>"):
            yield f"```pycon\n{paragraph}\n```"
        elif heading in ("Args", "Attributes"):
            items = (" ".join(item.split()).partition(": ") for item in re.split(r"\n(?! )", body))
            rows = [row(f"`{names}`", meaning) for names, _, meaning in items]
            yield "\n".join([f"| {'Parameter' if heading == 'Args' else 'Attribute'} | Meaning |", "|---|---|", *rows])
        elif heading in ("Returns", "Raises"):
            yield f"**{heading}:** {body}"
        else:
            yield paragraph


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
