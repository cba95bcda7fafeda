"""A search's table, alignments and downloads."""

import csv
import io
import re

from playwright.sync_api import expect
from server import ABUNDANT, AWKWARD, COMMON, EXAMPLES, FAMILY, MARKUP, ORPHAN, RARE, Server, fasta
from user import User


def stretches(table: str) -> list[str]:
    """Takes rows of start, end and length."""
    return ["{:,}–{:,} of {:,}".format(*map(int, row.split())) for row in table.splitlines()]


def test_the_rest_of_the_hits_is_announced_and_offered(user: User) -> None:
    user.search(COMMON)
    expect(user.rows).to_have_count(100)
    expect(user.results).to_contain_text("There are more hits than the 100 that you asked for")
    user.button("Get all hits").click()
    expect(user.summary).to_have_text("335 hits in proteins")
    assert {row["Subject"] for row in user.spreadsheet()} == {title.split()[0] for title in FAMILY}
    expect(user.results).not_to_contain_text("more hits")
    expect(user.field("Hits a query")).to_have_value("all")


def test_a_query_without_hits_is_listed(user: User) -> None:
    user.search(fasta({"orphan": ORPHAN, "rare": RARE}))
    expect(user.results).to_contain_text("1 query has no hits: orphan.")
    expect(user.field("Query").locator("option")).to_have_text(["orphan (no hits)", "rare (3 hits)"])
    expect(user.rows).to_have_count(3)
    user.field("Query").select_option(index=0)
    expect(user.rows).to_have_count(0)


def test_strands_frames_and_positions_are_the_command_lines(user: User, server: Server) -> None:
    gene = (EXAMPLES / "genes.fa").read_text()
    user.search(gene, "dna")
    command = ["search", "-q", "-", "-d", "dna", "--outfmt"]
    assert user.cells("Strand") == server.locally(*command, "6 sstrand", given=gene).split() == ["plus", "minus"]
    assert user.cells("In subject") == stretches(server.locally(*command, "6 sstart send slen", given=gene))

    piece = "".join(gene.splitlines()[1:4])
    user.run({"Sequences": piece, "Translate DNA": True})
    for column, name in ("Query frame", "qframe"), ("Subject frame", "sframe"):
        frames = server.locally(*command, f"6 {name}", "--translate", given=piece).split()
        assert [int(cell.replace("−", "-")) for cell in user.cells(column)] == [int(frame) for frame in frames] != []


def test_an_alignment_has_blasts_marks_and_positions(user: User, server: Server) -> None:
    user.search(RARE)
    user.rows.last.click()
    query, marks, subject = user.details.locator("pre").inner_text().splitlines()
    columns = "6 qstart qseq qend sstart sseq send positive nident"
    row = (
        server.locally("search", "-q", "-", "-d", "proteins", "--outfmt", columns, given=RARE).splitlines()[-1].split()
    )
    assert query.split()[1:] + subject.split()[1:] == row[:6]
    assert marks.count("+") == int(row[6]) - int(row[7]) > 0
    assert [mark for mark in marks if mark.isalpha()] == [
        mark for mark, a, b in zip(marks, query, subject, strict=False) if mark.isalpha() and mark == a == b
    ]


def test_taxa_are_named_and_can_be_chosen(user: User) -> None:
    user.search(COMMON)
    assert set(user.cells("Organism")) == {"Escherichia coli", "Homo sapiens"}
    user.page.get_by_text("More options").first.click()
    user.run({"Only these taxa": "562"})
    assert set(user.cells("Organism")) == {"Escherichia coli"}
    user.run({"Only these taxa": "", "Sequences": RARE})
    assert user.cells("Organism") == ["", "", "Mus musculus"]


def test_ten_thousand_rows_are_sorted_and_filtered_whole_and_drawn_by_the_page(user: User) -> None:
    user.run({"Sequences": ABUNDANT, "Database": "abundant", "Hits a query": "all"})
    expect(user.results).to_contain_text("Rows 1 to 100 of 10,000")
    expect(user.rows).to_have_count(100)
    table = user.spreadsheet()
    identities = sorted(float(row["Identity (%)"]) for row in table)
    for expected in identities[::-1], identities:
        user.button("Identity").click()
        assert user.cells("Identity") == [f"{identity:.1f}%" for identity in expected[:100]]
    user.button("Next").click()
    assert user.cells("Identity") == [f"{identity:.1f}%" for identity in identities[100:200]]
    user.fill({"Filter by words": "A999", "Identity at least": "99"})
    wanted = {row["Subject"] for row in table if "a999" in row["Subject"] and float(row["Identity (%)"]) >= 99}
    assert {cell.strip() for cell in user.cells("Subject")} == wanted != set()


def test_downloads_have_a_header_descriptions_and_the_chosen_sequences(user: User, server: Server) -> None:
    user.search(fasta({"mine a globin": COMMON}))
    local = server.locally(
        "search", "-q", "-", "-d", "proteins", "--outfmt", "6 header std stitle", given=f">mine\n{COMMON}"
    )
    assert user.download("BLAST's table (TSV)") == local
    assert len(user.spreadsheet()) == 100
    for name in "s3", "s8":
        user.page.get_by_label(f"Tick {name}", exact=True).check()
    table = user.spreadsheet()
    assert {
        (row["Query description"], row["Subject"], row["Subject description"], row["Taxon ID"]) for row in table
    } == {
        ("a globin", "s3", "relative OX=562", "562"),
        ("a globin", "s8", "relative OX=9606", "9606"),
    }
    records = [record.split("\n") for record in user.download("Whole sequences (FASTA)").split(">")[1:]]
    chosen = {title: FAMILY[title] for title in ("s3 relative OX=562", "s8 relative OX=9606")}
    assert {title: "".join(lines) for title, *lines in records} == chosen


def test_headers_stay_text_on_the_page_and_in_spreadsheets(user: User) -> None:
    user.search(fasta({f"+q {MARKUP}": RARE}))
    user.rows.first.click()
    for part in user.field("Query"), user.rows.first, user.details:
        expect(part).to_contain_text(MARKUP)
    expect(user.page.locator("main img, main i, b:text-is('bold')")).to_have_count(0)
    for what, separator in ("Table for a spreadsheet (CSV)", ","), ("BLAST's table (TSV)", "\t"):
        text = user.download(what)
        assert all(title.split()[0].replace('"', "") in text for title in AWKWARD)
        # A spreadsheet may be set to cut at any of these.
        for cut in {separator, ";"}:
            cells = [cell for row in csv.reader(io.StringIO(text), delimiter=cut) for cell in row]
            assert not [cell for cell in cells if re.match(r"\s*[=+@-]", cell)]
    user.go("Jobs")
    expect(user.page.locator("#job-list")).to_contain_text(MARKUP)
    expect(user.page).to_have_title("seqsweep")
