"""Whatever holds the sequences, the rows are the same; and bad input says what is wrong."""

import gzip
import io
from pathlib import Path

import pandas
import pytest
import seqsweep
from Bio import SeqIO


def forms(path):
    records, text = list(SeqIO.parse(path, "fasta")), Path(path).read_text()
    pairs = [(record.description, str(record.seq)) for record in records]
    Path("packed.gz").write_bytes(gzip.compress(text.encode()))
    yield from (Path(path), [path], "packed.gz", text, text.encode(), io.StringIO(text), io.BytesIO(text.encode()))
    yield from (records, iter(records), pairs, dict(pairs), pandas.Series(dict(pairs)))
    yield from ({record.description: record for record in records}, {r.description: r.seq for r in records})


def test_every_form_of_queries_and_database():
    expected = list(seqsweep.search("queries.fa", "proteins.fa"))
    assert expected
    for queries in forms("queries.fa"):
        assert list(seqsweep.search(queries, "proteins.fa")) == expected, queries
    for database in forms("proteins.fa"):
        assert list(seqsweep.search("queries.fa", seqsweep.Database(database))) == expected, database


def test_one_sequence():
    record = next(SeqIO.parse("queries.fa", "fasta"))
    letters, score = str(record.seq), seqsweep.search(record, "proteins.fa")[0].score
    for query, name in [
        (letters, "query1"),
        (letters.lower(), "query1"),
        (record.seq, "query1"),
        (("q", letters), "q"),
    ]:
        hit = seqsweep.search(query, "proteins.fa")[0]
        assert (hit.query_id, hit.score) == (name, score)
    assert [hit.score for hit in seqsweep.align("ACGTACGT", "acgtacgt")] == [16]


def test_patterns():
    Path("sites.tsv").write_text("site\tN-{P}-[ST]-{P}.\nbox\tWCGPC\n")
    expected = list(seqsweep.count("sites.tsv", "proteins.fa"))
    assert [count.pattern_name for count in expected if count.matches] == ["site", "box"]
    assert list(seqsweep.count({"site": "N-{P}-[ST]-{P}.", "box": "WCGPC"}, "proteins.fa")) == expected
    assert seqsweep.count("N-{P}-[ST]-{P}.", "proteins.fa")[0].matches == expected[0].matches


@pytest.mark.parametrize(
    ("queries", "database", "options", "kind", "words"),
    [
        ("querys.fa", "proteins.fa", {}, FileNotFoundError, "querys.fa"),
        ("queries", "proteins.fa", {}, FileNotFoundError, "queries"),
        ("queries.fa", "nr", {}, FileNotFoundError, "nr"),
        ("queries.fa", "PDB", {}, FileNotFoundError, "PDB"),
        ({"q": "MK?V"}, "proteins.fa", {}, seqsweep.InputError, r"\?"),
        ({"q\nMKV\n>r": "MKV"}, "proteins.fa", {}, seqsweep.InputError, "line break"),
        ({"q": ">r\nMKV"}, "proteins.fa", {}, seqsweep.InputError, "cannot start"),
        ({"q": None}, "proteins.fa", {}, seqsweep.UsageError, "None"),
        ("", "proteins.fa", {}, seqsweep.InputError, "empty"),
        ([], "proteins.fa", {}, seqsweep.InputError, "empty"),
        (["queries.fa", "MKV"], "proteins.fa", {}, seqsweep.UsageError, "mixes"),
        ("queries.fa", None, {}, seqsweep.UsageError, "database"),
        ("genes.fa", "proteins.fa", {}, seqsweep.InputError, "translate"),
        ("queries.fa", "proteins.fa", {"e_value": 1}, seqsweep.UsageError, "did you mean `evalue`"),
        ("queries.fa", "proteins.fa", {"evalue": -1}, seqsweep.UsageError, "evalue"),
        ("queries.fa", "proteins.fa", {"top": [1, 2]}, seqsweep.UsageError, "one value"),
        ("queries.fa", "proteins.fa", {"threads": 0}, seqsweep.UsageError, "threads"),
        ("queries.fa", "proteins.fa", {"devices": [99]}, seqsweep.DeviceError, "GPU"),
    ],
)
def test_errors(queries, database, options, kind, words):
    with pytest.raises(kind, match=words) as raised:
        seqsweep.search(queries, database, **options)
    assert isinstance(raised.value, seqsweep.Error)


def test_a_warning_points_at_the_call():
    with pytest.warns(seqsweep.InputWarning, match="dropped 1 character") as caught:
        seqsweep.search({"q": "VLVGYWATWCGPC-KMIDPVVGKLSKEYEGKL"}, "proteins.fa")
    assert caught[0].filename == __file__


def test_a_database_outlasts_its_file():
    database, expected = seqsweep.Database("proteins.fa"), list(seqsweep.search("queries.fa", "proteins.fa"))
    Path("proteins.fa").unlink()
    assert (len(database), database.residues, database.sequence_type) == (36, 6667, "protein")
    assert list(seqsweep.search("queries.fa", database, threads=3)) == expected
