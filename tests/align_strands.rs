//! `seqsweep align --strand`, and the checkpoints and parts of the release that had one strand.

mod common;
use common::scalar::Costs;
use common::{Outcome, Sandbox, ends_with, fasta, mutated, random_letters, reverse_complement, rows};

/// Relatives of one sequence, of which about half are reversed.
fn family(seed: u64) -> Vec<Vec<u8>> {
    let random = &mut fastrand::Rng::with_seed(seed);
    let ancestor = random_letters(&mut fastrand::Rng::with_seed(0), b"ACGT", 90);
    let member = |_| {
        let start = random.usize(..30);
        let copy = mutated(random, b"ACGT", &ancestor[start..start + 60], 9);
        if random.bool() { reverse_complement(&copy) } else { copy }
    };
    (0..7).map(member).collect()
}

#[test]
fn each_pair_is_given_on_its_better_strand() {
    let (sandbox, a, b, costs) = (Sandbox::new(), family(1), family(2), Costs::uniform(2, -3, 5, 2));
    sandbox.write("a", fasta("a", &a)).write("b", fasta("b", &b));
    for (pairs, subjects, ends) in [("a b", &b, "local"), ("a b --pairs zip", &b, "fit"), ("a", &a, "global")] {
        let job = format!("align {pairs} --ends {ends} --outfmt 6,qindex,sindex,score,sstrand");
        let traced = format!("{job},qstart,qend,sstart,send,qseq,sseq");
        let table = sandbox.seqsweep(&format!("{traced} --backend cpu")).succeeds();
        assert!(table.contains("plus") && table.contains("minus"));
        for row in rows(&table) {
            let [query, subject, qstart, qend, sstart, send] =
                [0, 1, 4, 5, 6, 7].map(|at| row[at].parse::<usize>().unwrap());
            let (query, subject) = (&a[query], &subjects[subject]);
            let [plus, minus] = [query, &reverse_complement(query)].map(|query| costs.best_score(query, subject, ends));
            assert_eq!((row[2].parse(), row[3] == "minus"), (Ok(plus.max(minus)), minus > plus), "{row:?}");
            assert_eq!(costs.rescore(row[8], row[9]), plus.max(minus));
            let stretch = &subject[sstart.min(send) - 1..sstart.max(send)];
            let stretch = if minus > plus { reverse_complement(stretch) } else { stretch.into() };
            assert_eq!([8, 9].map(|at| row[at].replace('-', "").into_bytes()), [&query[qstart - 1..qend], &stretch]);
        }
        assert_eq!(sandbox.seqsweep(&format!("{traced} --backend gpu --batch-size 100")).succeeds(), table);
        let scores = sandbox.seqsweep(&format!("{job} --backend cpu")).succeeds();
        assert!(rows(&scores).iter().eq(rows(&table).iter().map(|row| &row[..4])));
        (1..=2)
            .for_each(|at| _ = sandbox.seqsweep(&format!("{traced} --backend cpu --shard {at}/2 -o {at}")).succeeds());
        assert_eq!(sandbox.seqsweep("merge 1 2").succeeds(), table);
    }
}

#[test]
fn a_reversed_read_is_mapped_to_its_place() {
    let sandbox = Sandbox::new();
    sandbox.write("read", ">r\nTGTAATCCGTAAAA\n").write("reference", ">s\nCCCCACGGATTACACC\n");
    let align = |flags: &str| sandbox.seqsweep(&format!("align read reference --backend cpu {flags}")).succeeds();
    assert!(align("--outfmt sam").contains("r\t16\ts\t5\t255\t4S10M\t*\t0\t0\tTTTTACGGATTACA\t"));
    assert_eq!(align("--outfmt 6,qstart,qend,sstart,send --plot plot"), "1\t10\t14\t5\n");
    assert!(String::from_utf8_lossy(&sandbox.read("plot")).contains("r, reverse complement"));
    assert_eq!(align("--outfmt 6,score --strand minus"), "20\n");
    assert_ne!(align("--outfmt 6,score --strand plus"), "20\n");
}

#[test]
fn distances_are_global_and_do_not_depend_on_the_strand() {
    let sandbox = Sandbox::new();
    sandbox.write("dna", ">a\nACGGATTACA\n>b\nTGTAATCCGT\n>c\nACGGATTACC\n");
    sandbox.write("protein", ">a\nPPPPPPWCWPPPPPP\n>b\nLLLLLLWCWLLLLLL\n");
    let matrix = |flags: &str| sandbox.seqsweep(&format!("align {flags} --outfmt phylip --backend cpu")).succeeds();
    assert!(matrix("dna").contains("b          0.000000 0.000000 0.100000\n"));
    assert!(matrix("protein").contains("0.800000") && !matrix("protein --ends local").contains("0.800000"));
    sandbox.seqsweep("align protein --shard 1/1 -o part --backend cpu").succeeds();
    assert!(sandbox.seqsweep("merge part --outfmt phylip").fails_with(2).contains("local alignments"));
}

#[test]
fn a_job_of_version_1_ends_under_the_rules_that_it_began_with() {
    for (name, job, then) in
        [("table", "set.fa --ends global", "--outfmt 6,std"), ("matrix", "set.fa --outfmt phylip", "--ends local")]
    {
        let sandbox = Sandbox::with_fixtures(&["align-strands-1"]);
        let align = |flags: &str| sandbox.seqsweep(&format!("align {job} --backend cpu {flags}"));
        let expected = align(&format!("{then} --strand plus")).succeeds();
        assert_ne!(align("").succeeds(), expected);
        assert_eq!(sandbox.seqsweep(&format!("merge {name}.1 {name}.2")).succeeds(), expected);
        let said = ends_with(&mut align(&format!("-o {name} --checkpoint {name}.state")), 0).stderr;
        assert!(String::from_utf8_lossy(&said).contains("that release's defaults"));
        assert_eq!(sandbox.read(name), expected.as_bytes());

        align("--shard 2/2 -o new.2").succeeds();
        assert!(sandbox.seqsweep(&format!("merge {name}.1 new.2")).fails_with(1).contains("--strand"));
        align(&format!("{then} --strand plus --shard 2/2 -o new.2")).succeeds();
        assert_eq!(sandbox.seqsweep(&format!("merge {name}.1 new.2")).succeeds(), expected);
    }
}

#[test]
fn a_new_checkpoint_of_one_strand_is_not_taken_for_an_old_one() {
    let sandbox = Sandbox::with_fixtures(&["align-strands-1"]);
    let job = "align set.fa -o out --checkpoint state --checkpoint-every 0 --batch-size 100";
    sandbox.seqsweep(&format!("{job} --strand plus --backend gpu")).env("EMULATOR_FAIL_LAUNCH", "4").fails_with(1);
    assert!(sandbox.seqsweep(&format!("{job} --backend cpu")).fails_with(1).contains("differs in --strand"));
}
