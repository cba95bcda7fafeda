"""Drives the page at the given URL. The current folder holds `token` and `q.fa`, and gets `downloaded`."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b>"
url = sys.argv[1]
expect.set_options(timeout=60_000)

with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    requested: list[str] = []
    errors: list[str] = []
    page.on("request", lambda request: requested.append(request.url))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.goto(url)
    page.fill("#token", Path("token").read_text())
    page.click("#sign-in button")
    expect(page.locator("#db")).to_contain_text("db.fa (60 protein sequences)")

    page.fill("#query", "MK?V")
    page.click("#submit")
    expect(page.locator("#error")).to_contain_text("?")

    page.set_input_files("#file", "q.fa")
    expect(page.locator("#query")).to_have_value(Path("q.fa").read_text())
    page.click("#submit")
    expect(page.locator("#summary")).to_contain_text("hits in db.fa")

    # The address alone must bring the job back.
    page.reload()
    expect(page.locator("#queries")).to_contain_text(f"q0 {MARKUP}")
    expect(page.locator("#rows")).to_contain_text(f"s0 {MARKUP}")
    expect(page.locator("#bars button")).to_have_count(page.locator("tr.hit").count())
    page.locator("tr.hit", has_text=MARKUP).first.click()
    expect(page.locator("tr.alignment")).to_contain_text(f"{MARKUP}Query")
    expect(page.locator("main img, #rows b, #queries b")).to_have_count(0)
    expect(page).to_have_title("seqsweep")

    for descending in True, False:
        page.get_by_role("button", name="Bits").click()
        bits = [float(text) for text in page.locator("tr.hit td:nth-child(3)").all_inner_texts()]
        assert len(set(bits)) > 1 and bits == sorted(bits, reverse=descending), bits

    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as("downloaded")
    assert not errors, errors
    assert all(url in address for address in requested), requested
