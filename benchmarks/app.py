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

PAGES = ["", "structures", "snapshot", "averages", "model", "sql"]
PAGES += [f"statistics?topic={quote(topic)}" for topic in TOPICS]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Path)
    parser.add_argument("pages", nargs="*", default=PAGES)
    options = parser.parse_args()
    with serving(options.catalog) as (address, server), browser_page() as page:

        def visit(name):
            (options.catalog / "run_log" / "all").touch()  # the app then forgets its answers
            seconds, _ = timed(lambda: (page.goto(f"{address}/{name}"), settle(page)))
            return {"page": name or "overview", "seconds": f"{seconds:.1f}"}

        rows = [visit("") | {"page": "the first, with the server's imports"}]
        time.sleep(5)
        rows += map(visit, options.pages)
        memory = server.children()[0].memory_info().rss / 1e6
    show(f"{machine()}; the server ends with {memory:.0f} MB", rows)


if __name__ == "__main__":
    main()
