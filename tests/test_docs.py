import re
import runpy
import shutil
from pathlib import Path

import polars.selectors as cs
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    pattern = rf"^```{language}\n(.*?)^```"
    return [
        pytest.param(code, id=f"{page.stem}-{i}")
        for page in PAGES
        for i, code in enumerate(re.findall(pattern, page.read_text("utf-8"), re.M | re.S))
    ]


def test_the_table_reference_is_up_to_date():
    script = runpy.run_path(str(ROOT / "docs" / "make_tables.py"))
    assert script["PAGE"].read_text("utf-8") == script["render"]()


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code, explained, tmp_path, monkeypatch):
    shutil.copytree(explained.path, tmp_path / "run")
    monkeypatch.chdir(tmp_path)
    exec(code, {})


@pytest.mark.parametrize("query", blocks("sql"))
def test_sql_examples_answer(query, request):
    """An interval may be NULL, since the series is short."""
    catalog = request.getfixturevalue("closures" if "FROM closure_" in query else "explained")
    assert not catalog.sql(query).drop(cs.ends_with("low", "high")).drop_nulls().is_empty()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub("[,?']", "", h.lower()).replace(" ", "-") for h in headings]
