"""Write tables.md from the schema and the views: `python docs/make_tables.py`."""

from pathlib import Path

from eddycat.catalog.reference import columns
from eddycat.catalog.views import STORED, views

PAGE = Path(__file__).with_name("tables.md")
INTRODUCTION = """\
# Tables and views

Query the views and macros: they follow the [current runs](catalog.md#runs). The stored tables
hold every run's rows. A column that a view takes over unchanged is described where it comes from,
and by `cat.columns(name)`. This page is written by `python docs/make_tables.py`.
"""


def render():
    lines = [INTRODUCTION, "## Views and macros"]
    for name, view in views().items():
        title = name if view.parameters is None else f"{name}({view.parameters})"
        listed = ", ".join(f"`{column.name}`" for column in columns()[name])
        lines += ["", f"### `{title}`", "", view.meaning, "", f"Columns: {listed}."]
        lines += table([column for column in columns()[name] if column.name in view.own_columns])
    lines += ["", "## Stored tables"]
    for name, stored in STORED.items():
        lines += ["", f"### `{name}`", "", stored.meaning, *table(stored.columns)]
    return "\n".join(lines) + "\n"


def table(described):
    rows = [f"| `{c.name}` | {c.type} | {c.meaning} | {c.unit} |" for c in described]
    return ["", "| column | type | meaning | unit |", "|---|---|---|---|", *rows] if rows else []


if __name__ == "__main__":
    PAGE.write_text(render(), "utf-8")
