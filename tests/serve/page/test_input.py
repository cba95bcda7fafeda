"""What is pasted and opened, and what the page says when that is wrong."""

import gzip
import lzma
from collections.abc import Callable

from playwright.sync_api import expect
from server import COMMON, RARE, TOKEN, Server
from user import User


def test_an_accession_or_a_sentence_is_not_searched(user: User, server: Server) -> None:
    jobs = len(server.logged("job_queued"))
    for words in "P69905", "find similar things":
        user.submit({"Sequences": words})
        expect(user.error).to_contain_text(f"“Sequences”, line 1: “{words}” is no sequence")
    assert len(server.logged("job_queued")) == jobs


def test_only_the_sequences_of_pasted_text_are_searched(user: User) -> None:
    origin = f"ORIGIN\n        1\u00a0{RARE[:60].lower()}\n       61\u00a0{RARE[60:].lower()}\n//"
    for pasted, names in [
        (origin, ["unnamed_1"]),
        (f"my protein\n{RARE}", ["my protein"]),
        (f"{RARE}\n\n{RARE}", ["unnamed_1", "unnamed_2"]),
    ]:
        user.search(pasted)
        expect(user.field("Query").locator("option")).to_have_text([f"{name} (3 hits)" for name in names])
        assert user.cells("In query")[0] == "1–80 of 80"
    user.submit({"Sequences": f"\n{RARE[:40]}\n{RARE[40:]}?"})
    expect(user.error).to_contain_text("line 3: “?” is not a residue")


def test_files_open_as_on_the_command_line(user: User, server: Server) -> None:
    text, path = f">é\n{RARE}\n>second\n{COMMON}\n", server.folder / "opened"

    def open_file(content: bytes) -> None:
        path.write_bytes(content)
        with user.page.expect_file_chooser() as chooser:
            user.button("Open a file").click()
        chooser.value.set_files(path)

    members = gzip.compress(text[:50].encode()) + gzip.compress(text[50:].encode())
    for content in lzma.compress(text.encode()), members, text.encode("utf-16"), text.encode(), text.encode():
        user.fill({"Sequences": "other"})
        open_file(content)
        expect(user.field("Sequences")).to_have_value(text)
    for content, cause in (members[:30], "truncated"), (b"", "is empty"), (b"A" * (2 << 20), "too large"):
        open_file(content)
        expect(user.error).to_contain_text(cause)

    # Of a long file the start is shown, and all is searched.
    open_file(gzip.compress(f">first {'x' * 300_000}\n{RARE}\n>last\n{RARE}".encode()))
    expect(user.page.locator(".box-tools:visible")).to_contain_text("only the first are shown")
    user.run({"Database": "proteins"})
    expect(user.summary).to_have_text("6 hits for 2 queries in proteins")


def test_errors_and_warnings_speak_of_the_form(user: User) -> None:
    cases: list[tuple[str, dict[str, str | bool], str]] = [
        ("Search", {"Sequences": RARE, "Database": "dna"}, "is DNA; tick “Translate DNA”, or choose another database."),
        ("Search", {"Database": "proteins", "Translate DNA": True}, "“Translate DNA” needs DNA"),
        ("Search", {"Translate DNA": False, "E-value up to": "small"}, "for “E-value up to”: expected a number"),
        ("Patterns", {"Patterns": "GAATTC", "Database": "dna", "PAM": "N?G"}, "“PAM” takes IUPAC codes"),
        ("Patterns", {"Patterns": "WCGPE", "PAM": ""}, "“P” is no IUPAC code for a base."),
        ("Primers", {"Forward primer": "ACGTACGTACGT"}, "Give both “Forward primer” and “Reverse primer”"),
        ("Align", {"Sequences": RARE, "Align them with": "ACGT" * 9}, "but “Align them with” looks like DNA"),
    ]
    for tool, fields, words in cases:
        user.go(tool)
        user.submit(fields)
        expect(user.error).to_contain_text(words)
        expect(user.error).not_to_contain_text("--")
    user.go("Search")
    user.run({"Sequences": "MKV", "E-value up to": "1e-3"})
    expect(user.results).to_contain_text("even with a perfect match; raise “E-value up to”, or use “Patterns”.")


def test_a_bad_token_gets_a_message_and_another_try(visit: Callable[..., User]) -> None:
    user = visit(has_token=False)
    for token, words in (f"“{TOKEN}”", "without quotation marks"), ("wrong", "not the server's token"), (TOKEN, ""):
        user.field("This server needs its token").fill(token)
        user.page.keyboard.press("Enter")
        if words:
            expect(user.page.get_by_role("alert")).to_contain_text(words)
    expect(user.field("Database")).to_contain_text("proteins (338 protein sequences)")
