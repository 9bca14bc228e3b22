"""How a value reads in a table, in a terminal or on a page."""


def cell_text(value: object) -> str:
    if value is None or value != value:
        return "-"
    return f"{value:.5g}" if isinstance(value, float) else str(value)
