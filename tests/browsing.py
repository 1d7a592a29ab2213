"""The app as a user meets it: a server started by the command, and Chromium."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_QUIET = ("disable-background-networking", "disable-component-update", "disable-sync")


@contextmanager
def serving(catalog, python=sys.executable, **options):
    """Yields the address, and the command's process."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [python, "-m", "eddycat"]
    with psutil.Popen(
        [*command, "app", str(catalog), "--port", str(port)], stdout=subprocess.DEVNULL, **options
    ) as server:
        try:
            while server.poll() is None and not listening(server):
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}", server
        finally:
            server.terminate()


def listening(server):
    sockets = (each for child in server.children() for each in child.net_connections())
    return [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN]


@contextmanager
def browser_page():
    with sync_playwright() as playwright:
        flags = [f"--{flag}" for flag in (*_QUIET, "enable-unsafe-swiftshader")]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield browser.new_page(viewport={"width": 1440, "height": 1000})
        browser.close()


def settle(page, selector="h2"):
    """Wait until the script has run, and nothing on the page is stale or still loading."""
    page.wait_for_selector(selector, timeout=90_000)
    page.wait_for_function(
        """() => document.querySelector('[data-test-script-state="notRunning"]')
            && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')
            && [...document.querySelectorAll('[data-testid="stPlotlyChart"]')]
                .every(chart => chart.querySelector('.main-svg'))""",
        timeout=90_000,
    )
