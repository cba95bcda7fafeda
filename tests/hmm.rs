//! Profile searches, on families that the tests make up.

mod common;
use common::interrupt::{assert_shard_survives_kills, assert_survives_kills};
use common::process::text;
use common::{AMINO_ACIDS, Outcome, Sandbox, ends_with, fasta, mutated, project_file, random_letters};
use fastrand::Rng;
use serde_json::Value;
use std::collections::BTreeSet;

const JOBS: [&str; 5] = [
    "hmmsearch m-2.hmm db.fa",
    "hmmscan m-2.hmm db.fa",
    "phmmer --seq_limit 4 q.fa db.fa",
    "jackhmmer -N 1 q.fa db.fa",
    "jackhmmer -N 3 q.fa db.fa",
];

/// Two queries. Of the 60 records, 0 to 9 hold ever more remote relatives of the first, and 10 to 19 of the second,
/// each after 20 other residues. Record 20 holds the first query twice. `m-2.hmm` has a model of each family.
fn families() -> Sandbox {
    let (sandbox, random) = (Sandbox::new(), &mut Rng::with_seed(23));
    let queries = [90, 270].map(|len| random_letters(random, AMINO_ACIDS, len));
    let mut records = Vec::new();
    for query in &queries {
        let mut relative = query.clone();
        for _ in 0..10 {
            records.push([random_letters(random, AMINO_ACIDS, 20), relative.clone()].concat());
            relative = mutated(random, AMINO_ACIDS, &relative, 4);
        }
    }
    records.push([&queries[0][..], &random_letters(random, AMINO_ACIDS, 30), &queries[0]].concat());
    records.extend((1..40).map(|len| random_letters(random, AMINO_ACIDS, 5 * len)));
    sandbox.write("q.fa", fasta("q", &queries)).write("db.fa", fasta("s", &records));
    sandbox.seqsweep("jackhmmer -N 2 --chkhmm m --chkali m --backend cpu q.fa db.fa").succeeds();
    sandbox
}

fn on_cpu(sandbox: &Sandbox, job: &str) -> String {
    sandbox.seqsweep(&format!("{job} --backend cpu")).succeeds()
}

fn domains(sandbox: &Sandbox, job: &str) -> Vec<Value> {
    on_cpu(sandbox, &format!("{job} --outfmt jsonl")).lines().map(|line| line.parse().unwrap()).collect()
}

fn included(sandbox: &Sandbox, job: &str) -> BTreeSet<u64> {
    let of_first = |row: &&Value| row["included"] == true && row["query_index"] == 0;
    domains(sandbox, job).iter().filter(of_first).map(|row| row["target_index"].as_u64().unwrap()).collect()
}

fn cells(table: &str) -> Vec<Vec<&str>> {
    table.lines().filter(|line| !line.starts_with('#')).map(|line| line.split_whitespace().collect()).collect()
}

#[test]
fn every_way_to_run_gives_the_same_bytes() {
    let sandbox = families();
    for job in JOBS {
        let job = format!("{job} --outfmt jsonl");
        let expected = on_cpu(&sandbox, &job);
        assert!(expected.lines().count() >= 8, "{job}");
        for way in ["--backend cpu --simd portable --cpu 1", "--backend cpu -t 3 --batch-size 700", "--backend gpu"] {
            assert_eq!(sandbox.seqsweep(&format!("{job} {way}")).succeeds(), expected, "{job} {way}");
        }
        (1..=3).for_each(|shard| _ = on_cpu(&sandbox, &format!("{job} --shard {shard}/3 -o {shard}.part")));
        assert_eq!(sandbox.seqsweep("merge 1.part 2.part 3.part").succeeds(), expected, "{job}");
        let as_text = sandbox.seqsweep("merge 1.part 2.part 3.part --outfmt text").succeeds();
        assert_eq!(as_text, on_cpu(&sandbox, &job.replace("jsonl", "text")), "{job}");
    }
}

#[test]
fn more_candidates_than_a_gpu_can_list_at_once_are_all_examined() {
    let (sandbox, random) = (Sandbox::new(), &mut Rng::with_seed(1));
    let mut proteins = |count| (0..count).map(|_| random_letters(random, b"WCHM", 7)).collect::<Vec<_>>();
    sandbox.write("q.fa", fasta("q", &proteins(20))).write("db.fa", fasta("s", &proteins(700)));
    let job = "phmmer --F1 0.999 --F2 1e-4 --F3 1e-9 --batch-size 64K q.fa db.fa";
    let expected = on_cpu(&sandbox, job);
    let passed = expected.lines().filter_map(|line| line.strip_prefix("Passed MSV filter:")?.split_whitespace().next());
    assert!(passed.map(|count| count.parse::<u32>().unwrap()).sum::<u32>() > 13_000);
    assert_eq!(sandbox.seqsweep(&format!("{job} --backend gpu")).succeeds(), expected);
}

#[test]
fn domains_are_found_where_they_were_put() {
    let rows = domains(&families(), "phmmer q.fa db.fa");
    let places = |target: &str| -> Vec<_> {
        let own = rows.iter().filter(|row| row["target_id"] == target && row["included"] == true);
        own.map(|row| {
            ["model_start", "model_end", "sequence_start", "sequence_end"].map(|key| row[key].as_u64().unwrap())
        })
        .collect()
    };
    assert_eq!(places("s0"), [[1, 90, 21, 110]]);
    assert_eq!(places("s20"), [[1, 90, 1, 90], [1, 90, 121, 210]]);
    assert_eq!(rows[0]["target_id"], "s20");
}

#[test]
fn later_rounds_reach_further_and_their_models_can_be_searched_with() {
    let sandbox = families();
    let [first, second, last] =
        [1, 2, 9].map(|rounds| included(&sandbox, &format!("jackhmmer -N {rounds} q.fa db.fa")));
    // HMMER does not reach record 9 either.
    assert!(first.len() < last.len() && last == (0..9).chain([20]).collect(), "{first:?} {last:?}");
    assert!(on_cpu(&sandbox, "jackhmmer -N 9 q.fa db.fa").contains("@@ CONVERGED"));
    assert_eq!(included(&sandbox, "hmmsearch --incE 0.001 --incdomE 0.001 m-2.hmm db.fa"), second);
    sandbox.write("first.fa", text(&sandbox.read("q.fa")).split(">q1").next().unwrap());
    on_cpu(&sandbox, "jackhmmer -N 9 -A all.sto --a3m all.a3m first.fa db.fa");
    assert_eq!(included(&sandbox, "hmmsearch all.a3m db.fa"), last);
    // The model of the Stockholm file has other nodes, and reaches record 9, as hmmbuild's does.
    assert_eq!(included(&sandbox, "hmmsearch all.sto db.fa"), (0..10).chain([20]).collect());
    let scores = |job: &str, sequence: &str| -> BTreeSet<_> {
        let rows = domains(&sandbox, &format!("{job} -T 20 --domT 10 m-2.hmm db.fa"));
        rows.iter().map(|row| format!("{} {}", row[sequence], row["domain_bit_score"])).collect()
    };
    assert_eq!(scores("hmmscan", "query_id"), scores("hmmsearch", "target_id"));
}

/// The numbers are those of HMMER 3.4.
#[test]
fn real_proteins_get_hmmers_scores() {
    let mut command = Sandbox::new().seqsweep("jackhmmer -N 2 --backend cpu --outfmt domtblout queries.fa proteins.fa");
    let table = command.current_dir(project_file("examples/data")).succeeds();
    let rows: Vec<_> = cells(&table).iter().map(|row| [&row[..1], &row[6..22]].concat().join(" ")).collect();
    for wanted in [
        "tr|K4G713|K4G713_CALMI 8e-65 208.7 0.4 1 1 2.7e-66 9.8e-65 208.4 0.4 8 138 10 141 5 143 0.96",
        "tr|H2KRI2|H2KRI2_CLOSI 1.7e-120 391.7 0.1 1 1 5.4e-122 1.9e-120 391.6 0.1 4 217 2 222 1 224 0.99",
    ] {
        assert!(rows.iter().any(|row| row == wanted), "{wanted}\n{}", rows.join("\n"));
    }
}

#[test]
fn thresholds_and_cutoffs_choose_the_hits() {
    let sandbox = families();
    let models = text(&sandbox.read("m-2.hmm"));
    sandbox.write("cut.hmm", models.replace("NSEQ", "GA    100.00 90.00;\nTC    150 150\nNSEQ"));
    for (cutoff, same) in
        [("--cut_ga", "-T 100 --domT 90 --incT 100 --incdomT 90"), ("--cut_tc", "-T 150 --domT 150 --incT 150")]
    {
        let rows = domains(&sandbox, &format!("hmmsearch {cutoff} cut.hmm db.fa"));
        assert!(!rows.is_empty() && rows.len() < domains(&sandbox, "hmmsearch cut.hmm db.fa").len());
        assert_eq!(rows, domains(&sandbox, &format!("hmmsearch {same} cut.hmm db.fa")));
    }
    let said = sandbox.seqsweep("hmmsearch --cut_nc cut.hmm db.fa").fails_with(1);
    assert!(said.contains("the model q0-i1 has no NC line"), "{said}");
    let evalue = |flags: &str| domains(&sandbox, &format!("phmmer {flags} q.fa db.fa"))[0]["evalue"].as_f64().unwrap();
    assert!((evalue("-Z 6000") / evalue("") - 100.0).abs() < 1e-9);
    assert_eq!(cells(&on_cpu(&sandbox, "phmmer --max -E 1e9 --outfmt tblout --seq_limit 25 q.fa db.fa")).len(), 2 * 25);
}

#[test]
fn alphafolds_commands_run_through_links() {
    let sandbox = families();
    let run = |program: &str, flags: &str| {
        _ = std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_seqsweep"), sandbox.path(program));
        let mut command = std::process::Command::new(sandbox.path(program));
        command.current_dir(sandbox.path("")).args(flags.split_whitespace()).succeeds()
    };
    assert!(run("jackhmmer", "-h --seq_limit 1").lines().nth(1).unwrap().starts_with("# HMMER 3.4 "));
    run(
        "jackhmmer",
        "-o /dev/null -A out.sto --noali --F1 0.0005 --F2 5e-05 --F3 5e-07 --cpu 8 -N 1 --tblout t -E 0.0001 --incE 0.0001
        -Z 1000 --domZ 1000 --seq_limit 3 q.fa db.fa",
    );
    let (alignment, table) = (text(&sandbox.read("out.sto")), text(&sandbox.read("t")));
    let names: Vec<_> = cells(&alignment).iter().filter_map(|row| row.first().copied()).take(4).collect();
    assert_eq!(names, ["q0", "s20/1-90", "s20/121-210", "s0/21-110"]);
    assert!(alignment.contains("#=GS s0/21-110   DE [subseq from] s0\n") && alignment.contains("\n#=GC RF "));
    assert_eq!(cells(&table).len(), 2 * 3);
    let templates = "--noali --cpu 8 --F1 0.1 --F2 0.1 --F3 0.1 -E 100 --incE 100 --domE 100 --incdomE 100 -A out.sto";
    assert!(run("hmmsearch", &format!("{templates} m-2.hmm db.fa")).ends_with("saved to: out.sto\n[ok]\n"));
}

#[test]
fn bad_input_is_named_and_no_output_is_touched() {
    let sandbox = families();
    let models = text(&sandbox.read("m-2.hmm"));
    let first_node = models.lines().find(|line| line.starts_with("      1 ")).unwrap();
    let long = format!(">long\n{}\n", "ACDEFGHIKL".repeat(10_001));
    sandbox.write("old.tbl", "old").write("long.fa", long);
    for (content, words) in [
        (models[..models.len() - 500].to_owned(), "model q1-i1: "),
        (models.replace("ALPH  amino", "ALPH  DNA"), "line 4, model q0-i1: its alphabet is DNA"),
        (models.replace("LENG  90", "LENG  91"), "expected node 91"),
        (models.replace("STATS LOCAL MSV", "NOTE"), "a STATS line is missing"),
        (models.replace(first_node, &first_node.replacen('.', ",", 1)), "is not the logarithm"),
        (models.replace(first_node, &format!("      1   0.01{}", &first_node[17..])), "add up to"),
        (models.replace("HMMER3/f", "HMMER2.0"), "hmmconvert"),
        (text(&sandbox.read("q.fa")), "phmmer takes plain sequences"),
        ("# STOCKHOLM 1.0\na MKVL\n".into(), "does not end with `//`"),
        (">a\nACGTACGTACGTTTGA\n>b\nACGTACGTACGT-TGA\n".into(), "looks like DNA"),
        (String::new(), "no model"),
    ] {
        let said = sandbox.write("bad", content).seqsweep("hmmsearch --tblout old.tbl bad db.fa").fails_with(1);
        assert!(said.contains("bad") && said.contains(words), "{said}");
    }
    for (job, code, words) in [
        ("hmmsearch --tblout old.tbl m-2.hmm long.fa", 1, "100000"),
        ("hmmsearch --pfamtblout x m-2.hmm db.fa", 2, "--pfamtblout is not supported"),
        ("hmmsearch --cut_ga -E 1 m-2.hmm db.fa", 2, "cannot be used with"),
        ("hmmsearch --tblout m-2.hmm m-2.hmm db.fa", 2, "--tblout"),
        ("jackhmmer --tblout old.tbl --shard 1/2 -o part q.fa db.fa", 2, "merge --outfmt"),
        ("phmmer --mx BLOSUM1 q.fa db.fa", 2, "BLOSUM62"),
    ] {
        let said = sandbox.seqsweep(&format!("{job} --backend cpu")).fails_with(code);
        assert!(said.contains(words), "{said}");
    }
    assert_eq!(sandbox.read("old.tbl"), b"old");
    let saved_on_windows = format!("\u{feff}{}", models.replace('\n', "\r\n"));
    assert_eq!(domains(sandbox.write("w.hmm", saved_on_windows), "hmmsearch w.hmm db.fa"), domains(&sandbox, JOBS[0]));
}

#[test]
fn killed_runs_resume() {
    let (sandbox, way) = (families(), |_: &mut Rng, _| "--backend cpu --batch-size 500".to_owned());
    for job in [JOBS[1], JOBS[4]] {
        assert_survives_kills(&sandbox, job, 6, way);
    }
    on_cpu(&sandbox, &format!("{} --shard 2/2 -o 2.part", JOBS[0]));
    assert_shard_survives_kills(&sandbox, JOBS[0], 3, way);
    on_cpu(&sandbox, "jackhmmer -N 2 --checkpoint state --chkhmm resumable q.fa db.fa");
    assert_eq!(sandbox.read("resumable-2.hmm"), sandbox.read("m-2.hmm"));
}

#[test]
fn models_that_need_several_passes_give_what_each_gives_alone() {
    let sandbox = families();
    let records = text(&sandbox.read("db.fa"));
    sandbox
        .write("many.hmm", sandbox.read("m-2.hmm").repeat(370))
        .write("one.fa", records.split(">s1\n").next().unwrap());
    for (job, model) in [("hmmsearch", "query_index"), ("hmmscan", "target_index")] {
        let rows = domains(&sandbox, &format!("{job} --checkpoint state -T 50 --domT 50 many.hmm one.fa"));
        assert!(rows.iter().map(|row| row[model].as_u64().unwrap()).eq((0..740).step_by(2)), "{job}");
        assert!(rows.iter().all(|row| row["bit_score"] == rows[0]["bit_score"]));
    }
}

#[test]
fn a_job_file_and_the_library_run_the_same_search() {
    let sandbox = families();
    let expected = domains(&sandbox, "jackhmmer -N 2 --incE 1e-5 q.fa db.fa");
    sandbox.write(
        "job.toml",
        "command = 'jackhmmer'\nquery = 'q.fa'\ndb = 'db.fa'\nN = 2\nincE = 1e-5\noutfmt = 'jsonl'\n",
    );
    let printed = ends_with(&mut sandbox.seqsweep("run job.toml --backend cpu --cpu 2"), 0).stdout;
    assert_eq!(text(&printed).lines().map(|line| line.parse::<Value>().unwrap()).collect::<Vec<_>>(), expected);
    let [queries, database] = ["q.fa", "db.fa"].map(|name| seqsweep::Input::file(sandbox.path(name)));
    let job = seqsweep::Job::jackhmmer(queries, database).set("N", 2).set("incE", 1e-5).set("backend", "cpu");
    let rows = job.start().unwrap().map(|row| serde_json::to_string(&row.unwrap()).unwrap() + "\n");
    assert_eq!(rows.collect::<String>(), text(&printed));
}
