"""Rows and options are the command line's."""

import inspect
import json
import pickle
import re
import sys

import pandas
import polars
import pytest
import seqsweep
from conftest import table

HIT = "6 qseqid sseqid qstart qend sstart send score nident length cigar qseq sseq"


def cells(hit):
    places = hit.query_start, hit.query_end, hit.subject_start, hit.subject_end
    rest = hit.score, hit.identical, hit.length, hit.cigar, hit.query_letters, hit.subject_letters
    return [str(cell) for cell in (hit.query_id, hit.subject_id, *places, *rest)]


@pytest.mark.parametrize(
    ("queries", "database", "options", "flags"),
    [
        ("queries.fa", "proteins.fa", {}, ""),
        ("queries.fa", "proteins.fa", {"top": "all", "evalue": float("inf"), "dbsize": 1e9}, "-k all -e inf"),
        ("queries.fa", "proteins.fa", {"matrix": "PAM70", "mask": True, "top": None}, "--matrix PAM70 --mask"),
        ("genes.fa", "contigs.fa", {"strand": "minus", "query_cover": 50.0}, "--strand minus --query-cover 50"),
    ],
)
def test_search(queries, database, options, flags):
    expected = table("search", "-q", queries, "-d", database, *flags.split(), "--outfmt", HIT)
    assert expected
    for subjects in database, seqsweep.Database(database, threads=1):
        assert [cells(hit) for hit in seqsweep.search(queries, subjects, **options)] == expected


def test_evalues_are_not_rounded():
    hit = seqsweep.search("queries.fa", "proteins.fa")[0]
    printed = float(table("search", "-q", "queries.fa", "-d", "proteins.fa")[0][10])
    assert hit.evalue != printed and hit.evalue == pytest.approx(printed, rel=0.01, abs=0)


def test_pcr():
    pair = "GTGYCAGCMGCCGCGGTAA", "GGACTACNVGGGTWTCTAAT"
    for primers in ["primers.csv", {"V4": pair}, ("V4", *pair), [("V4", *pair)]]:
        products = seqsweep.pcr(primers, "contigs.fa")
        spans = [(row.pair_name, row.strand, row.start, len(row.sequence)) for row in products]
        assert spans == [("V4", "+", 885, 292), ("V4", "-", 1074, 292)]
    assert [row.pair_name for row in seqsweep.pcr(pair, "contigs.fa")] == ["_".join(pair)] * 2
    whole, trimmed = (seqsweep.pcr(pair, "contigs.fa", trim_primers=trims)[1].sequence for trims in (False, True))
    assert trimmed == whole[19:-20]
    flags = "pcr", "-f", "primers.csv", "-d", "contigs.fa", "--count"
    counts = seqsweep.count_products("primers.csv", "contigs.fa")
    assert [list(map(str, row[:5])) for row in counts] == table(*flags)[1:]
    counts = seqsweep.pcr("primers.csv", "contigs.fa", count=True, by_record=True)
    assert [[row.record_id, row.pair_name, str(row.products)] for row in counts] == table(*flags, "--by-record")[1:]


def test_edits():
    arguments = "GTGCCAGCAGCGCGGTAA", "contigs.fa"
    assert [match.cigar for match in seqsweep.locate(*arguments, edits=1)] == ["11=1D7="] * 2
    assert seqsweep.count(*arguments, edits=1, by_mismatches=True)[0].by_mismatches == [0, 2]


def test_locate_and_count():
    flags = "locate", "-p", "GTYRAC", "GAATTC", "-m", "1", "-d", "contigs.fa"
    arguments = ["GTYRAC", "GAATTC"], "contigs.fa"
    assert [list(map(str, match[:8])) for match in seqsweep.locate(*arguments, mismatches=1)] == table(*flags)[1:]
    for counts in seqsweep.count(*arguments, mismatches=1), seqsweep.locate(*arguments, mismatches=1, count=True):
        assert [list(map(str, count[:4])) for count in counts] == table(*flags, "--count")[1:]


@pytest.mark.parametrize("files", [["queries.fa"], ["queries.fa", "proteins.fa"]])
def test_align(files):
    found = seqsweep.align(*files, ends="global")
    assert [cells(hit) for hit in found] == table("align", *files, "--ends", "global", "--outfmt", HIT)


def test_every_command_that_is_a_job_is_a_function_with_all_its_flags():
    inputs = {"query", "pssm", "db", "pattern", "pattern_file", "primers", "primer_file"}
    of_the_command = {"out", "outfmt", "kimura", "config", "job", "print_config", "help", "server", "shard"}
    of_hmmers_formats = {"A", "a3m", "acc", "chkali", "chkhmm", "domtblout", "noali", "notextw", "tblout", "textw"}
    of_the_command |= of_hmmers_formats
    commands = re.findall(r"^  ([a-z]+) ", "\n".join(row[0] for row in table("--help") if row), re.MULTILINE)
    jobs = commands[: commands.index("serve")]
    assert "search" in jobs
    for job in jobs:
        flags = re.findall(r"^ +(?:-\w, )?--([\w-]+)", "\n".join(row[0] for row in table(job, "-h")), re.MULTILINE)
        keywords = {flag.replace("-", "_") for flag in flags if not flag.startswith("checkpoint")}
        assert "threads" in keywords
        assert keywords - inputs - of_the_command <= set(inspect.signature(getattr(seqsweep, job)).parameters)


def test_results_are_a_sequence_and_a_table(monkeypatch):
    hits = seqsweep.align("proteins.fa", "proteins.fa", ends="global")
    rows = list(hits)
    assert len(rows) == len(hits) == 36 * 36 and isinstance(rows[0], seqsweep.Hit) and rows[0].evalue is None
    assert (hits[-1], hits[1020:1030], hits[::-500], hits[9:2]) == (rows[-1], rows[1020:1030], rows[::-500], [])
    assert list(pickle.loads(pickle.dumps(hits))) == pickle.loads(pickle.dumps(rows)) == rows
    assert hits.to_polars().rows() == rows and hits.to_polars().schema["evalue"] == polars.Float64
    frame = hits.to_pandas()
    assert list(frame.columns) == list(seqsweep.Hit._fields) and list(frame.score) == [row.score for row in rows]
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pandas.option_context("mode.string_storage", "python"):
        assert hits.to_pandas().to_csv() == frame.to_csv()


def test_no_rows_make_a_table_with_columns():
    matches = seqsweep.locate("WWWWWWWW", "proteins.fa")
    assert not matches and list(matches) == [] and matches.to_polars().columns == list(seqsweep.Match._fields)


def test_a_printed_alignment_counts_along_the_minus_strand():
    hit = seqsweep.search("genes.fa", "contigs.fa", strand="minus")[0]
    lines = [line.split() for line in str(hit).splitlines() if line.startswith("Sbjct")]
    assert "".join(line[2] for line in lines) == hit.subject_letters
    assert (int(lines[0][1]), int(lines[-1][3])) == (hit.subject_start, hit.subject_end)
    assert all(int(line[1]) - int(line[3]) + 1 == len(line[2].replace("-", "")) for line in lines)


@pytest.mark.parametrize(("job", "options", "flags"), [("phmmer", {}, ""), ("jackhmmer", {"N": 2}, "-N 2")])
def test_profile_searches(job, options, flags):
    lines = table(job, *flags.split(), "--incE", "1e-5", "--outfmt", "jsonl", "queries.fa", "proteins.fa")
    expected = [json.loads(line[0]) for line in lines]
    assert expected
    for database in "proteins.fa", seqsweep.Database("proteins.fa"):
        rows = getattr(seqsweep, job)("queries.fa", database, incE=1e-5, **options)
        assert [{name: getattr(row, name) for name in expected[0]} for row in rows] == expected


def test_an_alignment_as_text_is_a_model():
    family = ">a\nVLVGYWATWCGPCKMIDPVVGKLSKEYEGKL\n>b\nVVVDFWAPWCGPCRMIAPVIDELAKEY-GKI\n"
    assert "Thioredoxin" in seqsweep.hmmsearch(family, "proteins.fa")[0].target_description
    assert {row.target_len for row in seqsweep.hmmscan(family, "proteins.fa")} == {31}
