"""`report`: one HTML file with a catalog's figures, which needs no network to be read."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import polars as pl
from plotly.offline import get_plotlyjs

from eddycat import progress
from eddycat._version import __version__
from eddycat.app import figures
from eddycat.app.figures.basis import NotRun, shap_basis
from eddycat.app.figures.style import near_wall
from eddycat.app.topics import TOPICS, Topic
from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.summary import as_html
from eddycat.errors import EddycatError
from eddycat.files import PathLike, replacing

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222 }
body { max-width: 1150px; margin: 2em auto; padding: 0 1em }
h2 { margin-top: 2em; border-bottom: 1px solid #ddd }
table.rows { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 1em 0 }
.rows td, .rows th { padding: 2px 14px 2px 0; text-align: left; border-bottom: 1px solid #eee }
pre, code { background: #f5f5f5; white-space: pre-wrap } pre { padding: 0.6em }
summary, .note { color: #666 }
"""
# Whatever a page holds, the browser then fetches nothing.
_POLICY = "default-src 'unsafe-inline' 'unsafe-eval' data: blob:"


def report(catalog: PathLike, out: PathLike) -> Path:
    """Write the figures, the settings and the paper's numbers beside the catalog's to `out`."""
    cat, path = open(catalog).pinned(), Path(out).expanduser()
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise EddycatError(f"{path} cannot hold a report. Give a file that ends in .html as --out.")
    topics = TOPICS | dict(_snapshot_topics(cat))
    sections = []
    with progress.bar("Drawing", len(topics)) as update:
        for done, (title, topic) in enumerate(topics.items(), 1):
            sections.append(f"<h2>{escape(title)}</h2>{_topic(cat, topic)}")
            update(done, title)
    page = f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>eddycat: {escape(cat.path.name)}</title>
<style>{_STYLE}</style><script>{get_plotlyjs()}</script></head>
<body><h1>{escape(cat.path.name)}</h1>{as_html(cat.path)}
<h2>Beside the paper</h2>
<p>Cremades et al., “Identifying regions of importance in wall-bounded turbulence through
explainable deep learning”: a channel at Re<sub>τ</sub> = 125 under the loss <code>points</code>,
and PIV of a boundary layer. Another flow will differ. {escape(shap_basis(cat))}</p>
{_table(cat, "FROM paper_comparison")}
{"".join(sections)}
<h2>Settings</h2>{_rows(_settings(cat))}
<p class="note">Written by eddycat {__version__}.</p></body></html>"""
    with replacing(path) as draft:
        draft.write_text(page, "utf-8")
    progress.note(f"Wrote {path}.")
    return path


def _snapshot_topics(cat: Catalog) -> Iterator[tuple[str, Topic]]:
    """Of a test snapshot, and if possible one that every family has explained."""
    series = cat.series
    tested = [0]
    if trained := cat.finished("model"):
        settings = cat.runs.latest(trained.values()).settings
        tested = [now for now, _ in series.pairs(settings["split"]["test"], settings["lag"])]
    done = dict(cat.sql("SELECT snapshot, count(*) FROM explanations GROUP BY ALL").rows())
    snapshot = max([*tested, *done], key=lambda each: done.get(each, 0))
    yield "Training", Topic(figures.training_curves, "", ("FROM prediction_errors",))

    def of(draw: Callable[..., go.Figure], caption: str, **options: Any) -> Topic:
        drawing = partial(draw, **{"snapshot": snapshot} | options)
        return Topic(
            drawing, f"Snapshot {drawing.keywords['snapshot']}, as in the paper's figure {caption}."
        )

    grid, in_volume = series.grid, not series.grid.is_plane
    height = f", at the row nearest to y = {near_wall(grid):.3g}" * in_volume
    yield "Prediction", of(figures.prediction, f"2{height}", snapshot=tested[0])
    wall = "lower" if grid.is_symmetric and in_volume else None
    for colour, by in {
        "type": "type",
        "shap": "SHAP",
        "shap_per_volume": "SHAP per volume",
    }.items():
        caption = "3" + ": the structures of the lower wall" * bool(wall)
        yield f"Structures by {by}", of(figures.structures, caption, colour=colour, wall=wall)
    yield (
        "Q events and SHAP structures",
        of(figures.overlap_slice, "8" + ", at the first z" * in_volume),
    )


def _topic(cat: Catalog, topic: Topic) -> str:
    try:
        figure = topic.draw(cat)
    except NotRun as missing:
        command = escape(missing.command_for(cat))
        return f'<p class="note">There are no {missing.what} yet. Run <code>{command}</code></p>'
    except EddycatError as error:
        return f'<p class="note">{escape(str(error))}</p>'
    chart = figure.to_html(include_plotlyjs=False, full_html=False, config={"displaylogo": False})
    tables = "".join(_table(cat, query) for query in topic.tables)
    return f"<p>{escape(topic.caption)}</p>{chart}{_query(figure.layout.meta)}{tables}"


def _settings(cat: Catalog) -> pl.DataFrame:
    """Those of each current run, without the long lists of points and snapshots."""
    rows = []
    for run in cat.runs.current():
        flat: dict[str, Any] = {}
        for name, value in run.settings.items():
            flat |= value if name in ("description", "scales") else {name: value}
        short = {
            n: json.dumps(v) for n, v in flat.items() if v is not None and not isinstance(v, dict)
        }
        text = ", ".join(f"{name} = {value}" for name, value in short.items() if len(value) < 80)
        rows.append({"run": run.id, "kind": run.kind, "name": run.name, "settings": text})
    return pl.DataFrame(rows)


def _table(cat: Catalog, query: str) -> str:
    return _rows(cat.sql(query)) + _query(query)


def _rows(rows: pl.DataFrame) -> str:
    def cell(value: Any) -> str:
        return (
            ""
            if value is None
            else f"{value:.3g}"
            if isinstance(value, float)
            else escape(str(value))
        )

    head = "".join(f"<th>{escape(name)}</th>" for name in rows.columns)
    body = ("".join(f"<td>{cell(value)}</td>" for value in row) for row in rows.iter_rows())
    return (
        f'<table class="rows"><tr>{head}</tr>{"".join(f"<tr>{row}</tr>" for row in body)}</table>'
    )


def _query(query: str) -> str:
    return f"<details><summary>Query</summary><pre>{escape(query)}</pre></details>"
