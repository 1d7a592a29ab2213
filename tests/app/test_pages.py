"""Every page, driven in Chromium."""

import os
import re
import shutil
import socket
from contextlib import suppress
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import polars as pl
import pyarrow as pa
import pytest
from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect

import eddycat
import planes
from browsing import CHROMIUM, browser_page, listening, serving, settle
from eddycat.app.screens.closures import TOPICS as CLOSURE_TOPICS
from eddycat.app.screens.sql import EXAMPLES, as_csv, as_parquet
from eddycat.app.topics import TOPICS
from eddycat.catalog import folder, sandbox

MARKUP = "<img src=x onerror=window.hit=1> 'it' `is` **here** ![a](b)"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def page():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    with browser_page() as opened:
        addresses = []
        opened.on("request", lambda request: addresses.append(request.url))
        yield opened
    assert not [
        a for a in addresses if not a.startswith(("http://127.0.0.1", "blob:", "data:", "file:"))
    ]


@pytest.fixture(scope="module")
def marked(explained, tmp_path_factory):
    return eddycat.open(shutil.copytree(explained.path, tmp_path_factory.mktemp("app") / MARKUP))


@pytest.fixture(scope="module")
def served(marked):
    wishes = {
        "STREAMLIT_SERVER_ADDRESS": "127.0.0.2",
        "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "true",
    }
    with serving(marked.path, env=os.environ | wishes) as running:
        yield running


def visit(page, address, *, charts=None, problems=0):
    page.goto(address)
    return check(page, charts=charts, problems=problems)


def check(page, *, charts=None, problems=0):
    settle(page)
    assert not page.get_by_test_id("stException").all_inner_texts()
    expect(page.get_by_text("This cannot be shown.")).to_have_count(problems)
    if charts is not None:
        expect(page.get_by_test_id("stPlotlyChart")).to_have_count(charts)
    return page.get_by_test_id("stMain")


def expect_traces(page, kind, count=1):
    traces = "document.querySelector('.js-plotly-plot')?.data"
    page.wait_for_function(f"{traces}?.filter(t => t.type == '{kind}').length == {count}")


def test_every_topic_of_the_closures_is_drawn_or_says_what_to_run(page, closures, served):
    with serving(closures.path) as (address, _):
        for title in CLOSURE_TOPICS:
            visit(page, f"{address}/?closure={title}", charts=1)
    expect(visit(page, f"{served[0]}/closures", charts=0)).to_contain_text("eddycat closure bound")


def test_a_catalog_cannot_configure_the_app_that_is_started_inside_it(catalog):
    (catalog.path / ".streamlit").mkdir()
    (catalog.path / ".streamlit" / "config.toml").write_text("[server]\nbaseUrlPath = 'theirs'")
    with serving(".", cwd=catalog.path) as (address, _):
        health = build_opener(ProxyHandler({})).open(f"{address}/_stcore/health")
        with health:
            assert health.read() == b"ok"


def click_until_opened(page, element, x, y):
    """A canvas or a plot gives no sign of when it begins to take clicks."""
    for _ in range(4):
        element.scroll_into_view_if_needed()
        box = element.bounding_box()
        page.mouse.move(box["x"] + x, box["y"] + y, steps=3)
        page.wait_for_timeout(300)
        page.mouse.click(box["x"] + x, box["y"] + y, delay=100)
        with suppress(BrowserTimeout):
            return page.wait_for_function("location.search.includes('structure=')", timeout=15_000)
    pytest.fail("The structure did not open")


def test_it_listens_on_loopback_alone_whatever_the_environment_says(served):
    assert listening(served[1]) == ["127.0.0.1"]


def test_a_port_in_use_is_a_clear_error(ingested):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(eddycat.EddycatError, match="--port"),
    ):
        eddycat.app(ingested, port=taken.getsockname()[1])


def test_the_overview_has_the_headline_and_shows_markup_as_text(page, served, marked):
    main = visit(page, served[0], charts=1)
    share = marked.sql("SELECT shap_share FROM class_shares WHERE type = 'sweep'").item()
    expect(main).to_contain_text(f"{share:.1%}")
    expect(main).to_contain_text("model residual under the loss energy, in 7 snapshots")
    expect(main).to_contain_text(MARKUP)
    assert not page.locator("img").count()


def test_picking_a_row_or_a_point_opens_the_structure(page, served, marked):
    visit(page, f"{served[0]}/structures", charts=1)
    page.get_by_role("button", name="explained").click()
    expect(page.get_by_test_id("stMain")).to_contain_text("WHERE shap IS NOT NULL")
    check(page)
    click_until_opened(page, page.locator("canvas").first, 17, 52)
    snapshot, structure = marked.sql("SELECT snapshot, structure_id FROM top_structures(1)").row(0)
    expect(page.get_by_role("heading", name=f"Structure {structure}")).to_be_visible()
    assert f"snapshot={snapshot}" in page.url
    check(page, charts=1)
    expect_traces(page, "mesh3d", 2)

    visit(page, f"{served[0]}/structures")
    click_until_opened(page, page.locator(".scatterlayer .point").last, 3, 3)
    expect(page.get_by_role("heading", name=re.compile(r"Structure \d+"))).to_be_visible()


def test_the_snapshot_page_overlays_families_and_slices(page, served):
    visit(page, f"{served[0]}/snapshot", charts=1)
    page.get_by_role("combobox", name="Overlay").click()
    page.get_by_role("option", name="shap").click()
    expect_traces(page, "mesh3d", 2)
    page.get_by_text("SHAP per volume").click()
    expect(page.locator(".cbtitle").first).to_contain_text("|SHAP| / V")
    page.get_by_text("slice", exact=True).click()
    expect_traces(page, "heatmap")
    check(page, charts=1)
    page.get_by_role("slider", name="Snapshot").press("ArrowRight")
    expect(page.get_by_test_id("stMain")).to_contain_text("cat.fluctuations(17)")


def test_every_statistic_is_drawn_with_its_query(page, served):
    main = visit(page, f"{served[0]}/statistics")
    for title, topic in TOPICS.items():
        page.get_by_text(title, exact=True).click()
        expect(main).to_contain_text(topic.caption)
        expect(check(page, charts=1)).to_contain_text("FROM ")
    page.get_by_text("Two explain runs").click()
    expect(main).to_contain_text("FROM compare_runs(")
    check(page)


def test_the_snapshot_page_follows_a_track(page, served, marked):
    path = marked.sql(
        "SELECT snapshot, structure_id FROM track_paths JOIN tracks USING (family, track_id) "
        "WHERE snapshots BETWEEN 4 AND 20 ORDER BY track_id, age LIMIT 2"
    ).rows()
    visit(page, "{}/snapshot?family=q&snapshot={}&structure={}".format(served[0], *path[0]))
    page.get_by_text("Follow its track").click()
    slider = page.get_by_role("slider", name="Snapshot")
    expect(slider).not_to_have_attribute("max", "23")
    check(page)
    slider.press("ArrowRight")
    wanted = "snapshot = {} AND family = 'q' AND structure_id = {}".format(*path[1])
    expect(page.get_by_test_id("stMain")).to_contain_text(wanted)


def test_the_averages_page_draws_three_planes(page, served):
    visit(page, f"{served[0]}/averages", charts=1)
    expect_traces(page, "heatmap", 3)
    page.get_by_text("Scale by height").click()
    expect(page.get_by_test_id("stMain")).to_contain_text("x / dy_plus")


def test_the_model_page_has_the_baselines(page, served):
    expect(visit(page, f"{served[0]}/model", charts=2)).to_contain_text("advection − truth")


def test_the_sql_box_answers_downloads_and_refuses(page, served, marked):
    main = visit(page, f"{served[0]}/sql")
    page.get_by_role("button", name="Run").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Parquet").click()
    assert pl.read_parquet(download.value.path())["type"].to_list()[1] == "ejection"
    page.get_by_role("textbox", name="Query").fill("FROM read_text('<b>elsewhere</b>')")
    page.get_by_role("button", name="Run").click()
    expect(main).to_contain_text('<b>elsewhere</b>" - file system operations are disabled')
    assert not any(marked.sql(query).is_empty() for query in EXAMPLES.values())


def test_a_download_holds_no_formula():
    assert as_csv(pa.table({"=a": ["=1+1", "b"], "n": [-1, 2]})) == "'=a,n\n'=1+1,-1\nb,2\n"


def test_every_kind_of_value_can_be_downloaded(ingested):
    rows = sandbox.ask(
        ingested.path, "SELECT [1, 2] AS a, INTERVAL 3 DAY AS b, 'c'::BLOB AS c"
    ).rows
    assert as_csv(rows) == 'a,b,c\n"[1, 2]",3 days,c\n'
    assert pl.read_parquet(as_parquet(rows)).row(0) == ([1, 2], "3 days", "c")


def test_the_pages_follow_a_plane_from_an_empty_catalog_to_one_without_its_files(page, tmp_path):
    folder.create(root := tmp_path / "catalog")
    with serving(root) as (address, _):
        expect(visit(page, f"{address}/snapshot")).to_contain_text("eddycat ingest SOURCE")
        frames = planes.export(tmp_path / "piv", planes.recording(40))
        eddycat.ingest(frames, into=root, dt=planes.DT, hole=0.5)
        expect(visit(page, f"{address}/model")).to_contain_text(f"eddycat train {root}")
        uv = f"{address}/statistics?topic={quote('SHAP and uv')}"
        expect(visit(page, uv, charts=0)).to_contain_text(f"eddycat explain {root}")
        eddycat.explain(root, model="advection")
        visit(page, f"{address}/averages", charts=1)
        shutil.rmtree(frames)
        shutil.rmtree(root / "parsed")
        expect(visit(page, uv, charts=1)).to_contain_text("|∫uv dS| / S [(m/s)")
        for name in ("", "structures", "snapshot"):
            visit(page, f"{address}/{name}", charts=1)
        page.get_by_text("slice", exact=True).click()
        expect(check(page, charts=0, problems=1)).to_contain_text("is gone")


def test_the_report_draws_offline_and_shows_markup_as_text(page, marked, tmp_path):
    page.goto(eddycat.report(marked, tmp_path / "report.html").as_uri())
    expect(page.locator(".js-plotly-plot")).to_have_count(len(TOPICS) + 6)
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator("body")).to_contain_text("SHAP share of ejections0.75")
    assert page.evaluate("window.hit") is None
