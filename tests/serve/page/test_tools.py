"""Patterns, primers and the aligner."""

from playwright.sync_api import expect
from server import COMMON, EXAMPLES, MARKUP, ORPHAN, RARE, Server, fasta
from user import User

FORWARD, REVERSE = "GTGYCAGCMGCCGCGGTAA", "GGACTACNVGGGTWTCTAAT"


def test_patterns_are_found_with_their_mismatches_and_counted(user: User, server: Server) -> None:
    patterns = "near GTGCCAGCAGCCGCGGTTA\nabsent CCCCCCCCCCGGGGGGGGGG\n"
    user.go("Patterns")
    user.run({"Patterns": patterns, "Database": "dna", "Mismatches": "1"})
    expect(user.summary).to_have_text("2 matches of 1 pattern in dna")
    assert (user.cells("Strand"), user.cells("Start")) == (["plus", "minus"], ["885", "1,347"])
    expect(user.rows.locator("mark")).to_have_text(["A", "A"])
    assert user.download("Table (TSV)") == server.locally("locate", "-f", "-", "-d", "dna", "-m", "1", given=patterns)
    user.button("Count each pattern").click()
    expect(user.button("Matches")).to_be_visible()
    assert (user.cells("Pattern"), user.cells("Matches")) == (["near", "absent"], ["2", "0"])


def test_primers_give_their_products_as_rows_bands_and_sequences(user: User, server: Server) -> None:
    user.go("Primers")
    expect(user.field("Database").locator("option")).to_have_text(["dna (3 DNA sequences)"])
    user.run({"Forward primer": FORWARD, "Reverse primer": REVERSE})
    assert (user.cells("Length"), user.cells("Strand")) == (["292", "292"], ["plus", "minus"])
    expect(user.page.locator(".gel rect")).to_have_text(["292 bp: 2 products"])
    second = server.locally("pcr", "--primers", FORWARD, REVERSE, "-d", "dna", "--outfmt", "fasta").splitlines()[2:]
    user.rows.last.click()
    expect(user.details).to_contain_text(second[1])
    user.rows.last.get_by_role("checkbox").check()
    assert user.download("Products (FASTA)").splitlines() == second

    user.page.reload()
    expect(user.field("Reverse primer")).to_have_value(REVERSE)
    user.run({"Forward primer": "", "Reverse primer": "", "Many pairs": (EXAMPLES / "primers.csv").read_text()})
    assert user.cells("Pair") == ["V4", "V4"]


def test_a_pair_gets_a_dot_plot_and_a_set_a_heat_map(user: User, server: Server) -> None:
    three = fasta({MARKUP: COMMON, "shorter": COMMON[:40] + COMMON[45:], "other": RARE})
    user.go("Align")
    for fields, picture, pairs in [
        ({"Sequences": f"{ORPHAN}\n\n{ORPHAN[5:]}"}, "Dot plot", 1),
        ({"Sequences": three}, "Heat map of identity", 3),
    ]:
        user.run(dict(fields))
        expect(user.rows).to_have_count(pairs)
        expect(user.details).to_have_count(1 if pairs == 1 else 0)
        expect(user.page.get_by_alt_text(picture)).not_to_have_js_property("naturalWidth", 0)
    scores = server.locally("align", "-", "--ends", "global", "--outfmt", "6 score", "--plot", "plot", given=three)
    assert user.cells("Score") == scores.split()
    assert user.download("The plot (SVG)") == (server.folder / "plot").read_text()
    assert user.download("Matrix of identity (TSV)") == server.locally(
        "align", "-", "--outfmt", "identity", given=three
    )
