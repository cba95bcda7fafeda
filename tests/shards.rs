//! `--shard` and `merge`, and several devices, give the bytes of a single run.

mod common;
use common::interrupt::{assert_shard_survives_kills, assert_survives_kills};
use common::packing::{gzip, zstd};
use common::process::{fed, text};
use common::{AMINO_ACIDS, Outcome, Sandbox, ends_with, fasta, mutated, random_letters};
use fastrand::Rng;

const SEARCH: &str = "search -q q.fa -d db.fa db.gz few.fa";
const LOCATE: &str = "locate -p GATC ACNNGT TTTAC -d dna.fa dna.gz";

/// Relatives that tie. Some have no ID or no residues, and one is larger than a shard.
fn records(random: &mut Rng, letters: &[u8], queries: &[Vec<u8>], count: usize) -> Vec<u8> {
    let mut content = Vec::new();
    for index in 0..count {
        let (query, len) = (&queries[index % queries.len()], if index == 20 { 4000 } else { random.usize(1..80) });
        let relative = if random.bool() { query.clone() } else { mutated(random, letters, query, 4) };
        let residues =
            if index % 11 == 5 { Vec::new() } else { [random_letters(random, letters, len), relative].concat() };
        let title = if index % 4 == 3 { String::new() } else { format!("s{index} about > it") };
        content.extend([b">", title.as_bytes(), b"\n", &residues, b"\n"].concat());
    }
    content
}

fn sandbox() -> Sandbox {
    let (random, sandbox) = (&mut Rng::with_seed(1), Sandbox::new());
    let queries = [4, 30, 50].map(|len| random_letters(random, AMINO_ACIDS, len));
    sandbox.write("q.fa", fasta("q", &queries)).write("few.fa", records(random, AMINO_ACIDS, &queries, 3));
    for (name, letters, queries) in [("db", AMINO_ACIDS, &queries[..]), ("dna", b"ACGT", &[b"GATCACGGGT".to_vec()])] {
        sandbox.write(&format!("{name}.fa"), records(random, letters, queries, 40));
        sandbox.write(&format!("{name}.gz"), gzip(&records(random, letters, queries, 40)));
    }
    sandbox
}

/// Runs every shard, and gives the names of the parts, last first.
fn scatter(sandbox: &Sandbox, job: &str, shards: usize) -> String {
    let run = |shard: usize| {
        let way = if shard == 2 && shards == 2 { "gpu" } else { "cpu" };
        let flags = format!("--shard {shard}/{shards} -o {shard}.part --backend {way} --batch-size {}", 900 * shard);
        sandbox.seqsweep(&format!("{job} {flags}")).succeeds();
        format!("{shard}.part ")
    };
    (1..=shards).rev().map(run).collect()
}

/// The results, the warnings, and the counts of the summary.
fn outcome(sandbox: &Sandbox, command: &str) -> (String, Vec<String>) {
    let output = ends_with(&mut sandbox.seqsweep(command), 0);
    let said = text(&output.stderr);
    let lines = said.lines().filter(|line| line.contains("warning:") || line.contains("done:"));
    (text(&output.stdout), lines.map(|line| line.split(" residues;").next().unwrap().into()).collect())
}

/// The first format is the shards' own.
fn assert_merges(sandbox: &Sandbox, job: &str, counts: &[usize], formats: &[&str]) {
    let single = |format| outcome(sandbox, &format!("{job} --backend cpu --outfmt {format}"));
    let singles: Vec<_> = formats.iter().map(single).collect();
    assert!(singles[0].0.lines().count() > 2, "{job}");
    for &shards in counts {
        let parts = scatter(sandbox, &format!("{job} --outfmt {}", formats[0]), shards);
        assert_eq!(outcome(sandbox, &format!("merge {parts}")), singles[0], "{job}, {shards} shards");
        for (format, single) in formats.iter().zip(&singles).skip(1) {
            assert_eq!(
                outcome(sandbox, &format!("merge {parts} --outfmt {format}")),
                *single,
                "{job}, {shards} shards"
            );
        }
    }
}

#[test]
fn search_merges() {
    let (sandbox, formats) = (sandbox(), ["6,qseqid,sseqid,sindex,sfile,evalue", "7", "pairwise", "jsonl"]);
    assert_merges(&sandbox, &format!("{SEARCH} -k 9"), &[1, 2, 7, 64], &formats);
    assert_merges(&sandbox, &format!("{SEARCH} -k all -e inf --hit-memory 9K --matrix PAM70"), &[7], &formats);
    assert_merges(&sandbox, "search -q q.fa -d few.fa -e 100 --dbsize 5000", &[7], &formats[..1]);
}

/// Searches whose hits are examined during the scan.
const EXAMINED: [&str; 5] = [
    "search -q q.fa -d db.fa db.gz -k 3 --keep-ties --id 60",
    "search -q q.fa -d db.fa db.gz -k 5 --cull 2 --max-hsps 2 -e 10",
    "search -q gene.fa -d dna.fa dna.gz -e 1",
    "search -q gene.fa -d dna.fa dna.gz -k 7 -e 10 --max-hsps 1",
    "search -q q.fa -d dna.fa dna.gz --translate -k 4 -e 1000",
];

fn with_a_gene() -> Sandbox {
    let sandbox = sandbox();
    let longest = text(&sandbox.read("dna.fa")).lines().max_by_key(|line| line.len()).unwrap().to_owned();
    sandbox.write("gene.fa", format!(">a\n{}GATCACGGGT\n>b\n{}\n", &longest[900..960], &longest[3000..3040]));
    sandbox
}

#[test]
fn filters_dna_and_translation_merge() {
    let sandbox = with_a_gene();
    EXAMINED.iter().for_each(|job| assert_merges(&sandbox, job, &[2, 7], &["7", "pairwise"]));
}

#[test]
fn filters_dna_and_translation_survive_kills() {
    let way = |random: &mut Rng, _| format!("--backend cpu --batch-size {}", random.usize(100..300));
    let sandbox = with_a_gene();
    EXAMINED.iter().for_each(|job| assert_survives_kills(&sandbox, job, 15, way));
}

#[test]
fn a_shard_keeps_weak_dna_hits_that_pass_only_in_the_whole_database() {
    let (random, sandbox) = (&mut Rng::with_seed(4), Sandbox::new());
    let query = random_letters(random, b"ACGT", 1000);
    let copies = (10..30).map(|len| [&query[30 * len..][..len], &b"N".repeat(1000)].concat());
    let genome = fasta("genome", &[copies.collect::<Vec<_>>().concat()]);
    // Records shorter than a chance alignment shrink the search space.
    let fragments = fasta("f", &vec![b"N".to_vec(); 3000]);
    sandbox.write("q.fa", fasta("q", &[query])).write("db.fa", [&genome[..], &fragments].concat());
    sandbox.write("genome.fa", genome);
    let job = |database: &str| format!("search -q q.fa -d {database} --db-type dna --mode exact -e 1e-4");
    let rows = |database| outcome(&sandbox, &format!("{} --outfmt 6", job(database))).0.lines().count();
    assert!(rows("genome.fa") < rows("db.fa"));
    assert_merges(&sandbox, &job("db.fa"), &[2, 4], &["6"]);
}

#[test]
fn a_search_of_several_blocks_of_queries_merges() {
    let (random, sandbox) = (&mut Rng::with_seed(2), sandbox());
    sandbox.write("many.fa", fasta("q", &Vec::from_iter((0..9000).map(|_| random_letters(random, AMINO_ACIDS, 5)))));
    assert_merges(&sandbox, "search -q many.fa -d few.fa -k 2 -e inf", &[3], &["7,qseqid,sseqid,score"]);
}

#[test]
fn locate_merges() {
    let sandbox = sandbox();
    assert_merges(&sandbox, &format!("{LOCATE} -m 1 --circular"), &[1, 2, 7, 64], &["tsv", "bed", "jsonl"]);
    assert_merges(&sandbox, &format!("{LOCATE} --flank 3 --pam NG"), &[7], &["jsonl", "tsv"]);
    assert_merges(&sandbox, &format!("{LOCATE} --count"), &[7], &["tsv", "jsonl"]);
    assert_merges(&sandbox, "locate -p C-x(1,3)-[IK] --equate IL -d db.fa", &[7], &["jsonl"]);
}

#[test]
fn archives_and_fastq_are_shared_out_in_stretches() {
    let (random, sandbox) = (&mut Rng::with_seed(3), Sandbox::new());
    let bases = random_letters(random, b"ACGT", 5000);
    let read = [b"@\n", &bases[..], b"\n+\n", &[b'>'; 5000], b"\n"].concat();
    sandbox.write("reads.zst", zstd(&read.repeat(1400)));
    assert_merges(&sandbox, &format!("locate -p {} -d reads.zst", text(&bases[..20])), &[3], &["bed"]);
    assert!((1..=3).all(|shard| sandbox.read(&format!("{shard}.part")).len() > 10_000));
}

#[test]
fn align_merges() {
    let sandbox = sandbox();
    assert_merges(
        &sandbox,
        "align db.fa --ends global",
        &[1, 2, 7, 64],
        &["6", "7,qseqid,sseqid,score", "sam", "phylip"],
    );
    assert_merges(&sandbox, "align db.fa q.fa", &[3], &["7", "pairwise"]);
    assert_merges(&sandbox, "align db.fa db.gz --pairs zip", &[3], &["6,qseqid,sseqid,score"]);
    assert!(sandbox.seqsweep("merge 1.part 2.part 3.part --outfmt 6").fails_with(2).contains("kept none"));
    assert_merges(&sandbox, "align dna.fa --ends global --kimura", &[2], &["phylip"]);

    sandbox.seqsweep("align dna.fa --ends global --kimura --outfmt phylip --backend cpu --plot single.svg").succeeds();
    let mut elsewhere = sandbox.seqsweep("merge --plot");
    elsewhere.args(["merged.svg", "1.part", "2.part"].map(|name| sandbox.path(name))).current_dir("/").succeeds();
    assert!(sandbox.read("merged.svg") == sandbox.read("single.svg"));
    assert!(sandbox.write("dna.fa", ">a\nA\n").seqsweep("merge 1.part 2.part").fails_with(1).contains("A changed"));
}

#[test]
fn several_devices_give_the_same_bytes() {
    let sandbox = sandbox();
    for job in [SEARCH, LOCATE, "align db.fa q.fa"] {
        let expected = sandbox.seqsweep(&format!("{job} --backend cpu")).succeeds();
        for (devices, named) in [("--devices 0,0", "GPU 0 (emulator), GPU 0"), ("", "GPU 0 (emulator), GPU 1")] {
            let mut command = sandbox.seqsweep(&format!("{job} --backend gpu --batch-size 1K {devices}"));
            command.env("LD_LIBRARY_PATH", common::emulator::library_folder()).env("EMULATOR_DEVICES", "2");
            let output = ends_with(&mut command, 0);
            assert!(text(&output.stdout) == expected && text(&output.stderr).contains(named), "{job} {devices}");
        }
    }
}

#[test]
fn a_missing_repeated_damaged_or_foreign_part_is_named() {
    let sandbox = sandbox();
    scatter(&sandbox, SEARCH, 3);
    for (flags, name) in [("-k 3 --shard 1/3", "top"), ("--shard 1/4", "count"), ("-d q.fa --shard 1/3", "data")] {
        sandbox.seqsweep(&format!("{SEARCH} --backend cpu {flags} -o {name}")).succeeds();
    }
    sandbox.seqsweep(&format!("{LOCATE} --backend cpu --shard 1/3 -o job")).succeeds();
    let (whole, mut flipped) = (sandbox.read("1.part"), sandbox.read("1.part"));
    flipped[whole.len() / 2] ^= 1;
    sandbox.write("copy", &whole).write("short", &whole[..whole.len() - 1]).write("flipped", flipped);
    sandbox.write("newer", "seqsweep part 2\n").write("bare", "seqsweep part 1\n").write("empty", "");
    for (first, words) in [
        ("", "the part of shard 1/3 is missing"),
        ("1.part copy", "1.part and copy are both the part of shard 1/3"),
        ("short", "the part short is damaged"),
        ("flipped", "the part flipped is damaged"),
        ("bare", "the part bare is damaged"),
        ("empty", "empty is damaged, or is not a part"),
        ("q.fa", "q.fa is damaged, or is not a part"),
        ("newer", "newer has format version 2"),
        ("absent", "cannot open absent"),
        ("top", "the part top is from another job: it differs from 2.part in --top"),
        ("count", "count is from another job: it differs from 2.part in the number of shards"),
        ("data", "data is from another job: it differs from 2.part in the database"),
        ("job", "job is from another job: it differs from 2.part in the job"),
    ] {
        let output = ends_with(&mut sandbox.seqsweep(&format!("merge {first} 2.part 3.part")), 1);
        assert!(output.stdout.is_empty() && text(&output.stderr).contains(words), "{}", text(&output.stderr));
    }
    assert!(sandbox.seqsweep("merge 1.part 2.part 3.part -o 2.part").fails_with(2).contains("would overwrite a part"));
}

#[test]
fn a_shard_needs_a_number_a_part_and_files() {
    let sandbox = sandbox();
    for flags in ["--shard 0/2 -o x", "--shard 3/2 -o x", "--shard 2 -o x", "--shard 1/2"] {
        assert!(sandbox.seqsweep(&format!("{SEARCH} {flags}")).fails_with(2).contains("--shard"));
    }
    let output = fed(&mut sandbox.seqsweep("search -q q.fa -d - --shard 1/2 -o x"), &sandbox.read("db.fa"));
    assert!(output.status.code() == Some(2) && text(&output.stderr).contains("comes from a pipe"));
}

#[test]
fn only_the_shard_with_a_stray_byte_fails_and_it_names_the_line() {
    let sandbox = sandbox();
    sandbox.write("bad.fa", [&sandbox.read("db.fa")[..], b">last\nAC?\n"].concat());
    let search = "search -q q.fa -d bad.fa --db-type protein --backend cpu -o x --shard";
    sandbox.seqsweep(&format!("{search} 1/5")).succeeds();
    assert!(sandbox.seqsweep(&format!("{search} 5/5")).fails_with(1).contains("bad.fa, line 82, record 41 (last)"));
}

#[test]
fn every_job_survives_kills_alone_and_as_a_shard() {
    let sandbox = sandbox();
    let way = |random: &mut Rng, _| format!("--backend cpu --batch-size {}", random.usize(100..300));
    for job in [
        SEARCH,
        &format!("{LOCATE} -m 1 --circular"),
        &format!("{LOCATE} --count"),
        "align db.fa",
        "align db.fa db.gz --pairs zip",
    ] {
        assert_survives_kills(&sandbox, job, 15, way);
        scatter(&sandbox, job, 2);
        assert_shard_survives_kills(&sandbox, job, 10, way);
    }
}

#[test]
fn a_finished_shard_is_not_repeated_unless_its_job_has_changed() {
    let sandbox = Sandbox::with_fixtures(&["inputs"]);
    let said = |pattern: &str| {
        let flags = format!("locate -p {pattern} -d db.fa --backend cpu --shard 1/1 -o 1.part --checkpoint state");
        text(&ends_with(&mut sandbox.seqsweep(&flags), 0).stderr)
    };
    assert_eq!(["AC", "AC", "W"].map(|pattern| said(pattern).contains("already holds")), [false, true, false]);
    assert_eq!(outcome(&sandbox, "merge 1.part").0, outcome(&sandbox, "locate -p W -d db.fa --backend cpu").0);
}
