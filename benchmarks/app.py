"""How long each page of the app takes to draw in Chromium, with no query answered from memory.

python benchmarks/app.py CATALOG [PAGE ...]
"""

import argparse
import sys
import time
from pathlib import Path
from urllib.parse import quote

from eddycat.app.topics import TOPICS
from harness import machine, show, timed

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browsing import browser_page, serving, settle

PAGES = ["overview", "structures", "snapshot", "statistics", "averages", "model", "sql"]


def time_pages(catalog, pages=PAGES):
    """The Closures page of a catalog that has none shows what Streamlit itself takes."""
    with serving(catalog) as (address, _), browser_page() as page:

        def visit(name):
            (catalog / "run_log" / "all").touch()  # the app then forgets its answers
            path = name.removeprefix("overview")
            return timed(lambda: (page.goto(f"{address}/{path}"), settle(page)))[0]

        seconds = {"the first, with the server's imports": visit("overview")}
        time.sleep(5)
        seconds |= {name: visit(name) for name in pages}
        seconds["floor: a page with nothing to show"] = visit("closures")
    return [{"page": name, "seconds": value} for name, value in seconds.items()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Path)
    topics = [f"statistics?topic={quote(topic)}" for topic in TOPICS]
    parser.add_argument("pages", nargs="*", default=PAGES + topics)
    options = parser.parse_args()
    rows = time_pages(options.catalog, options.pages)
    show(machine(), [row | {"seconds": f"{row['seconds']:.1f}"} for row in rows])


if __name__ == "__main__":
    main()
