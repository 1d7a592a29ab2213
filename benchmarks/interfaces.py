"""How long everyday questions take, from the command line and from Python.

python benchmarks/interfaces.py CATALOG
"""

import argparse
import statistics
import subprocess
from functools import partial

import polars as pl

import eddycat
from harness import machine, show, timed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=eddycat.open)
    cat = parser.parse_args().catalog

    def command(*arguments):
        return partial(subprocess.run, ["eddycat", *arguments], check=True, capture_output=True)

    top = "FROM q_events ORDER BY abs(shap) DESC LIMIT 10"
    work = {
        "`eddycat --help`": command("--help"),
        "`eddycat info`": command("info", cat.path),
        "`eddycat sql`, a count": command("sql", cat.path, "SELECT count(*) FROM structures"),
        "`eddycat sql`, `class_shares`": command("sql", cat.path, "FROM class_shares"),
        "`cat.sql`, `class_shares`": lambda: cat.sql("FROM class_shares"),
        "`cat.sql`, the top ten": lambda: cat.sql(top),
        "`cat.table`, a group-by": lambda: (
            cat.table("q_events").group_by("type").agg(pl.mean("dx_plus")).collect()
        ),
        "`cat.labels`": lambda: cat.labels(3),
        "`cat.fluctuations`": lambda: cat.fluctuations(3),
    }
    rows = [
        {"": name, "seconds": f"{statistics.median(timed(job)[0] for _ in range(7)):.3f}"}
        for name, job in work.items()
    ]
    count = cat.sql("SELECT count(*) FROM structures").item()
    show(f"{count:,} structures in {len(cat.series):,} snapshots; {machine()}", rows)


if __name__ == "__main__":
    main()
