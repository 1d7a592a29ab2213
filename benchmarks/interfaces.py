"""Every feature through each interface, on a small input and a large one, beside its floor.

    python benchmarks/interfaces.py SMALL LARGE FOLDER [--only jobs|queries|pages|closures]

SMALL and LARGE are folders from `eddycat simulate`. `queries` and `pages` use the catalogs that
`jobs` leaves in FOLDER. A command includes Python's start, and a function runs in a warm process.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

import duckdb
import timed_jobs
from app import time_pages

import eddycat
from eddycat.catalog import sandbox
from harness import command, machine, show, timed

# Each question, and the stored table whose columns any answer to it must at least read.
QUESTIONS = {
    "a count": ("SELECT count(*) FROM structures", "count(*)", "structures"),
    "`class_shares`": ("FROM class_shares", "max(COLUMNS('^(volume_plus|uv_.*)$'))", "structures"),
    "the top ten": ("FROM top_structures(10)", "max(shap)", "attributions"),
    "one snapshot": ("FROM structures WHERE snapshot = 7", "max(snapshot)", "structures"),
    "a group-by": (
        "SELECT family, type, avg(dx_plus) FROM structures GROUP BY ALL",
        "max(COLUMNS('^(family|type|dx_plus)$'))",
        "structures",
    ),
    "`overlap`": ("FROM overlap", "max(COLUMNS('volume'))", "overlap"),
    "`lifetimes`": ("FROM lifetimes", "max(lifetime_plus)", "tracks"),
    "`pairs`": ("FROM pairs", "max(COLUMNS('^[xyz]_plus$'))", "structures"),
}


def median(work):
    return statistics.median(timed(work)[0] for _ in range(3))


def both(small, large):
    """Rows of seconds, with the small input's and the large one's side by side."""
    return [
        {
            name: value if isinstance(value, str) else f"{value:.2g}; {other[name]:.3g}"
            for name, value in row.items()
        }
        for row, other in zip(small, large, strict=True)
    ]


def queries(catalog):
    def other_client(query):
        with duckdb.connect(catalog / "catalog.duckdb", read_only=True) as connection:
            connection.sql(query).pl()

    def bare(columns, table):
        with duckdb.connect() as connection:
            connection.sql(f"SELECT {columns} FROM '{catalog / table}/*/*.parquet'").pl()

    return [
        {
            "": name,
            "command": median(partial(command, "sql", catalog, query)),
            "`cat.sql`": median(partial(eddycat.sql, catalog, query)),
            "`catalog.duckdb`": median(partial(other_client, query)),
            "the app's box": median(partial(sandbox.ask, catalog, query)),
            "floor": median(partial(bare, *floor)),
        }
        for name, (query, *floor) in QUESTIONS.items()
    ]


def starts():
    loads = ("duckdb", "numba, h5py, pyarrow, duckdb", "torch, h5py, pyarrow, duckdb")
    python = partial(subprocess.run, check=True)
    row = {
        f"`import {m}`": median(partial(python, [sys.executable, "-c", f"import {m}"]))
        for m in loads
    }
    row["`eddycat --help`"] = median(partial(command, "--help"))
    show("What a command takes to start", [{name: f"{s:.2f}" for name, s in row.items()}])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("small", "large", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", choices=["jobs", "queries", "pages", "closures"])
    asked = parser.parse_args()
    sizes = {"small": asked.small, "large": asked.large}

    def fresh(name):
        shutil.rmtree(asked.folder / name, ignore_errors=True)
        (asked.folder / name).mkdir(parents=True)
        return asked.folder / name

    parts = {
        "jobs": lambda size: timed_jobs.structures(sizes[size], fresh(size), size == "large"),
        "queries": lambda size: queries(asked.folder / size / "python"),
        "pages": lambda size: time_pages(asked.folder / size / "python"),
        "closures": lambda size: timed_jobs.closures(fresh(f"{size}-rans"), size == "large"),
    }
    starts()
    for name in [asked.only] if asked.only else parts:
        show(f"Seconds for {name}: small; large", both(*map(parts[name], sizes)))
    print(f"\n{machine()}")


if __name__ == "__main__":
    main()
