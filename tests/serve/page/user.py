"""What a user does on the page, by the words that it shows."""

import csv
import io
from pathlib import Path

from playwright.sync_api import Locator, Page, expect


class User:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.error = page.locator("#error")
        self.summary = page.locator("#summary")
        self.results = page.locator("#results")
        self.rows = page.locator("tr.hit")
        self.details = page.locator("tr.details")

    def go(self, tool: str) -> None:
        link = self.page.get_by_role("navigation").get_by_role("link", name=tool)
        link.click()
        expect(link).to_have_attribute("aria-current", "page")

    def field(self, label: str) -> Locator:
        return self.page.locator(f'label:visible:has(> span:text-is("{label}")) :is(input, textarea, select)')

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True)

    def fill(self, fields: dict[str, str | bool]) -> None:
        for label, value in fields.items():
            if isinstance(value, bool):
                self.field(label).set_checked(value)
            elif self.field(label).evaluate("field => field.tagName") == "SELECT":
                self.field(label).select_option(value)
            else:
                self.field(label).fill(value)

    def submit(self, fields: dict[str, str | bool]) -> None:
        self.fill(fields)
        self.page.locator("main .primary:visible").click()

    def run(self, fields: dict[str, str | bool]) -> None:
        """Submits, and waits for the result."""
        before = self.page.url
        self.submit(fields)
        expect(self.page).not_to_have_url(before)
        expect(self.results.locator(f'a[href="#{self.page.url.split("#")[1]}"]')).to_be_visible()

    def search(self, text: str, database: str = "proteins") -> None:
        self.run({"Sequences": text, "Database": database})

    def cells(self, column: str) -> list[str]:
        return self.page.locator(f'tr.hit td[data-name="{column}"]').all_text_contents()

    def download(self, what: str) -> str:
        self.page.get_by_label("What to download").select_option(what)
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name="Download").click()
        return Path(download.value.path()).read_text(encoding="utf-8-sig")

    def spreadsheet(self) -> list[dict[str, str]]:
        return list(csv.DictReader(io.StringIO(self.download("Table for a spreadsheet (CSV)"))))
