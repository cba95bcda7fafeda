//! `seqsweep pcr` against EMBOSS primersearch, with 16S primers on real genomes.

mod common;
use common::reference_data::text;
use common::{Outcome, Sandbox, rows};
use std::collections::BTreeSet;

const PAIRS: &str = "\
V4 GTGYCAGCMGCCGCGGTAA GGACTACNVGGGTWTCTAAT
V3V4 CCTACGGGNGGCWGCAG GACTACHVGGGTATCTAATCC
whole AGAGTTTGATCMTGGCTCAG TACGGYTACCTTGTTACGACTT
";

#[test]
#[ignore = "needs SEQSWEEP_REFERENCE_DATA and EMBOSS"]
fn the_products_are_those_of_primersearch() {
    let sandbox = Sandbox::new();
    let genomes =
        ["ecoli_k12", "hpylori_g27", "hpylori_puno120", "vibrio_o395"].map(|name| text(&format!("dna/{name}.fa.xz")));
    // EMBOSS shortens names, so the records get plain ones.
    let records = genomes.iter().flat_map(|genome| genome.split('>').skip(1)).enumerate();
    let renamed: String =
        records.map(|(at, record)| format!(">s{at}\n{}", record.split_once('\n').unwrap().1)).collect();
    sandbox.write("db.fa", renamed).write("pairs", PAIRS);
    // It takes a share of each primer's length, rounded down: 6% is one mismatch in each of these.
    for (percent, mismatches) in [(0, 0), (6, 1)] {
        let flags = format!("-seqall db.fa -infile pairs -mismatchpercent {percent} -outfile stdout -auto");
        let report =
            std::process::Command::new("primersearch").current_dir(sandbox.path("")).args(flags.split(' ')).succeeds();
        let (mut theirs, mut pair, mut record, mut start) = (BTreeSet::new(), "", "", "");
        for line in report.lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["Primer", "name", name] => pair = name,
                ["Sequence:", name] => record = name,
                [_, "hits", "forward", "strand", "at", place, ..] => start = place,
                ["Amplimer", "length:", len, _] => _ = theirs.insert([record, pair, start, len]),
                _ => {}
            }
        }
        let table = sandbox.seqsweep(&format!("pcr -f pairs -d db.fa -m {mismatches} --max-length 5000000")).succeeds();
        let ours: BTreeSet<_> =
            rows(&table)[1..].iter().filter(|row| row[8] == "FR").map(|row| [row[0], row[1], row[3], row[5]]).collect();
        assert!(ours.len() > 100);
        assert_eq!(ours, theirs);
    }
}
