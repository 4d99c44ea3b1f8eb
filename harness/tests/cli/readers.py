"""Reads opconform's output in the current folder with independent programs.

`outside.rs` makes the files, and names the function to run.
"""

import csv
import html
import re
import shutil
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from junitparser import JUnitXml
from markdown_it import MarkdownIt
from playwright.sync_api import Locator, Page, expect, sync_playwright

MARKUP = (
    "=1+1 </script><img src=x onerror=alert(1)><!-- ]]> &amp; "
    "'); DROP TABLE x;-- \" | `a` [b](c)"
)


@contextmanager
def browser() -> Iterator[Page]:
    """A blank tab that fails on any error, dialog or request for something other than the page."""
    trouble: list[str] = []
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(
            executable_path=shutil.which("chromium")
        ).new_page()
        tab.on("pageerror", lambda error: trouble.append(str(error)))
        tab.on("console", lambda message: trouble.append(message.text))
        tab.on("dialog", lambda dialog: trouble.append(dialog.message))
        tab.on("request", lambda request: trouble.append(request.url))
        yield tab
    assert [text for text in trouble if not text.endswith("/report.html")] == [], (
        trouble
    )


def open_report(tab: Page) -> Locator:
    """Opens the page, and returns the panel beside its matrix."""
    tab.goto(Path("report.html").resolve().as_uri())
    expect(tab.locator("#panel h2")).to_have_text("Overview")
    return tab.locator("#panel")


def cell(tab: Page, op: str, device: int) -> Locator:
    row = tab.locator(
        "#matrix tr", has=tab.get_by_role("rowheader", name=op, exact=True)
    )
    return row.locator("td").nth(device).locator("button")


def page() -> None:
    with browser() as tab:
        panel, ops = open_report(tab), tab.locator("#matrix tbody th")
        expect(tab.locator("#caveats")).to_contain_text(
            "Emulated, not measured on hardware."
        )
        expect(ops).to_have_text(["CONT", "NORM", "SCALE", "SQR"])
        expect(cell(tab, "SQR", 1)).to_contain_class("unsupported")
        expect(cell(tab, "NORM", 0)).to_contain_class("partial")
        expect(panel).to_contain_text("0xe20b")

        cell(tab, "CONT", 1).click()
        expect(panel.locator("h2")).to_have_text("CONT on emu:bmg")
        expect(panel.locator(".command").first).to_contain_text(
            "opconform replay 'CONT "
        )
        expect(panel.locator(".card .map .all").first).to_be_visible()
        expect(panel).to_contain_text("Skips")
        panel.locator(".grid .cell.failing").first.click()
        expect(panel.locator(".list .badge.pass")).to_have_count(0)
        expect(panel.locator(".list .badge.fail").first).to_be_visible()

        cell(tab, "NORM", 0).click()
        expect(panel).to_contain_text("Error, as a share of its bound")
        tab.reload()
        expect(panel.locator("h2")).to_have_text("NORM on emu:lnl")

        tab.get_by_role("button", name="failing").first.click()
        expect(ops).to_have_text(["CONT", "SCALE"])
        tab.get_by_role("button", name="failing").first.click()
        expect(ops).to_have_count(4)
        tab.get_by_role("searchbox").fill("EPS=")
        expect(ops).to_have_text(["NORM"])
        expect(panel.locator(".list code").first).to_contain_text("eps=")


def large_page() -> None:
    with browser() as tab:
        start = time.monotonic()
        panel = open_report(tab)
        opened = time.monotonic()
        cell(tab, "OP_0", 0).click()
        expect(panel.locator("h2")).to_have_text("OP_0 on emu:bmg")
        drilled = time.monotonic()
        tab.get_by_role("searchbox").fill("copy=499999")
        expect(panel.locator("h2")).to_contain_text("1 result for")
        print(
            f"opened in {opened - start:.2f} s, the largest op in {drilled - opened:.2f} s,",
            f"the first search in {time.monotonic() - drilled:.2f} s,",
            f"{Path('report.html').stat().st_size >> 20} MiB",
        )


def markup() -> None:
    # An op's name is read in any letter case, and shown in capitals.
    op = MARKUP.upper()
    with browser() as tab:
        panel = open_report(tab)
        expect(panel.locator(".command code")).to_have_text(MARKUP)
        cell(tab, op, 0).click()
        expect(panel.locator("h2")).to_have_text(f"{op} on {MARKUP}")
        expect(panel.locator(".list code")).to_have_text(MARKUP)
        expect(tab.locator("img")).to_have_count(0)

    for name in ["report.md", "summary.md"]:
        rendered = (
            MarkdownIt("commonmark").enable("table").render(Path(name).read_text())
        )
        assert not re.search("(?i)<(img|a|!--|/script)", rendered), rendered
        assert f"<td>{op}</td>" in html.unescape(rendered), rendered

    tests = [test for suite in JUnitXml.fromfile("junit") for test in suite]
    assert [test.result[0].message for test in tests] == [MARKUP, MARKUP]
    assert MARKUP in [test.name for test in tests]

    # The apostrophe keeps a spreadsheet from taking the cell for a formula.
    with open("csv", newline="") as table:
        assert [row["error_message"] for row in csv.DictReader(table)] == [
            f"'{MARKUP}"
        ] * 2

    database = sqlite3.connect(":memory:")
    database.executescript(Path("sql").read_text())
    rows = database.execute(
        "SELECT backend_name, error_message, passed FROM test_backend_ops"
    )
    assert rows.fetchall() == [(MARKUP, MARKUP, 0)] * 2


if __name__ == "__main__":
    {"page": page, "large_page": large_page, "markup": markup}[sys.argv[1]]()
