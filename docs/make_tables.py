"""Write tables.md from the schema and the views: `python docs/make_tables.py`."""

from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from eddycat.catalog.database import connect, views
from eddycat.catalog.schema import TABLES

PAGE = Path(__file__).with_name("tables.md")
INTRODUCTION = """\
# Tables and views

Query the views: they follow the [current runs](catalog.md#runs). The stored tables below them hold
every run's rows, and define the columns. This page is written by `python docs/make_tables.py`.
"""


def render():
    lines = [INTRODUCTION, "## Views", "", "| view | meaning | columns |", "|---|---|---|"]
    with TemporaryDirectory() as empty, connect(Path(empty)) as database:
        for name, text in views().items():
            comment = takewhile(lambda line: line.startswith("--"), text.splitlines())
            meaning = " ".join(line.removeprefix("-- ") for line in comment)
            columns = ", ".join(f"`{column}`" for column in database.view(name).columns)
            lines.append(f"| `{name}` | {meaning} | {columns} |")
    lines += ["", "## Stored tables"]
    for table in TABLES:
        lines += ["", f"### `stored_{table.name}`", "", table.meaning, ""]
        lines += ["| column | type | meaning | unit |", "|---|---|---|---|"]
        lines += [f"| `{c.name}` | {c.type} | {c.meaning} | {c.unit} |" for c in table.columns]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), "utf-8")
