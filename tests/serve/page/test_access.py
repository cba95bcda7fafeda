"""A phone's width, and the keyboard alone."""

import re
from pathlib import Path

from playwright.sync_api import Locator, expect
from server import EXAMPLES, RARE
from user import User

PHONE = 360
STICKING_OUT = """() => [...document.querySelectorAll("body *")]
    .filter((node) => node.getBoundingClientRect().right > innerWidth
        || (node.matches("pre") && node.scrollWidth > node.clientWidth))
    .map((node) => node.outerHTML.slice(0, 80))"""


def test_nothing_runs_off_a_phones_screen(user: User) -> None:
    user.page.set_viewport_size({"width": PHONE, "height": 700})
    primers, gene = ((EXAMPLES / name).read_text() for name in ("primers.csv", "genes.fa"))
    jobs: list[tuple[str, dict[str, str | bool]]] = [
        ("Search", {"Sequences": RARE, "Database": "proteins"}),
        ("Search", {"Sequences": gene, "Database": "dna"}),
        ("Profiles", {"Proteins": RARE, "Database": "proteins", "Most rounds": "2"}),
        ("Patterns", {"Patterns": primers, "Database": "dna"}),
        ("Primers", {"Many pairs": primers}),
        ("Align", {"Sequences": (EXAMPLES / "queries.fa").read_text()}),
    ]
    for tool, fields in jobs:
        user.go(tool)
        user.run(fields)
        user.rows.first.locator("td").nth(1).click()
        expect(user.results).not_to_contain_text(re.compile("Fetching|Drawing"))
        expect(user.rows.first.locator("td").last).to_be_visible()
        assert user.page.evaluate(STICKING_OUT) == [], tool
    user.go("Jobs")
    expect(user.page.locator("#job-list .done")).to_have_count(len(jobs))
    assert user.page.evaluate(STICKING_OUT) == []


def test_the_keyboard_alone_leads_from_the_form_to_a_download(user: User) -> None:
    keys = user.page.keyboard

    def tab_to(target: Locator, key: str = "Tab") -> None:
        expect(target).to_be_visible()
        for _ in range(40):
            if target.evaluate("node => node === document.activeElement"):
                return
            keys.press(key)
        raise AssertionError(f"{key} does not reach {target}")

    tab_to(user.field("Sequences"))
    keys.insert_text(RARE)
    tab_to(user.button("Open a file"))
    tab_to(user.field("Database"))
    keys.type("pro")
    tab_to(user.button("Search"))
    keys.press("Enter")
    expect(user.summary).to_be_focused()

    tab_to(user.button("In subject"))
    keys.press("Space")
    assert user.cells("In subject")[-1].startswith("21–")
    tab_to(user.rows.first.get_by_role("button"))
    for key in "ArrowDown", "ArrowDown", "Enter", "Shift+Tab", "Space":
        keys.press(key)
    expect(user.details).to_contain_text("Identical 80/80")
    tab_to(user.page.get_by_label("What to download"), "Shift+Tab")
    keys.press("ArrowDown")
    tab_to(user.button("Download 1 row"))
    with user.page.expect_download() as download:
        keys.press("Enter")
    assert Path(download.value.path()).read_text().startswith("><i>id</i>")

    tab_to(user.page.get_by_role("link", name="Jobs"), "Shift+Tab")
    keys.press("Enter")
    tab_to(user.page.locator("#job-list a"))
    keys.press("Enter")
    expect(user.summary).to_be_focused()
