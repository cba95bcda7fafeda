//! The public surface, used as a program would.

mod common;

use common::{AMINO_ACIDS, Outcome, Sandbox, fasta, project_file, random_letters};
use seqsweep::{BackendChoice, Engine, EngineOptions, Error, ErrorKind, Hit, Input, Job, Limit, SearchOptions, Strand};

fn rows<Row>(job: Job<Row>) -> Result<Vec<Row>, Error> {
    job.set("backend", "cpu").start()?.collect()
}

fn example(name: &str) -> std::path::PathBuf {
    project_file("examples/data").join(name)
}

#[test]
fn hits_are_the_command_lines_rows() {
    let columns = "6 qseqid qindex qlen qstart qend qframe sseqid sindex slen sstart send sframe score length nident \
        mismatch gapopen cigar qseq sseq stitle evalue bitscore";
    for (queries, database) in
        [("queries.fa", "proteins.fa"), ("genes.fa", "contigs.fa")].map(|(a, b)| (example(a), example(b)))
    {
        let mut command = Sandbox::new().seqsweep("search --backend cpu -k 4 -e 1e-5");
        command.current_dir("/").arg("-q").arg(&queries).arg("-d").arg(&database);
        let printed = command.args(["--outfmt", columns]).succeeds();
        let in_memory = Input::text(std::fs::read(queries).unwrap());
        let job = Job::search(in_memory, Input::file(database)).set("top", 1).set("top", 4).set("evalue", 1e-5);
        let hits = rows(job).unwrap();
        assert!(hits.len() >= 2 && hits.len() == printed.lines().count());
        for (hit, line) in hits.iter().zip(printed.lines()) {
            let cells: [&dyn ToString; 21] = [
                &hit.query_id,
                &hit.query_index,
                &hit.query_len,
                &hit.query_start,
                &hit.query_end,
                &hit.query_frame,
                &hit.subject_id,
                &hit.subject_index,
                &hit.subject_len,
                &hit.subject_start,
                &hit.subject_end,
                &hit.subject_frame,
                &hit.score,
                &hit.length,
                &hit.identical,
                &hit.mismatches,
                &hit.gap_opens,
                &hit.cigar,
                &hit.query_letters,
                &hit.subject_letters,
                &hit.subject_title,
            ];
            let expected: Vec<_> = line.split('\t').collect();
            assert_eq!(cells.map(ToString::to_string), expected[..21]);
            let (evalue, bits, shown) =
                (hit.evalue.unwrap(), hit.bit_score.unwrap(), |cell: usize| expected[cell].parse::<f64>().unwrap());
            assert_eq!(format!("{:.2e}", if evalue < 1e-180 { 0.0 } else { evalue }), format!("{:.2e}", shown(21)));
            assert_eq!(if bits > 99.9 { bits.floor() } else { (10.0 * bits).round() / 10.0 }, shown(22));
            assert_ne!(bits, shown(22), "the library does not round");
        }
    }
}

#[test]
fn alignments_may_be_empty_or_hold_a_stop_and_headers_stay_in_their_fields() {
    let (a, b) = (Input::text(">a\n*\n"), Input::text(b">caf\xe9\tau lait\n*\n>\nP\n"));
    let job = Job::align(a, b).set("query-type", "protein").set("gapopen", 3);
    let [stop, empty]: [Hit; 2] = rows(job).unwrap().try_into().unwrap();
    assert_eq!((&*stop.subject_id, &*stop.subject_title), ("caf\u{fffd}", "caf\u{fffd} au lait"));
    assert_eq!((stop.score, &*stop.cigar, &*stop.query_letters, stop.evalue), (1, "1M", "*", None));
    assert_eq!((&*empty.subject_id, empty.query_start, &*empty.cigar, &*empty.query_letters), ("unnamed_2", 0, "", ""));
    let pairs = rows(Job::align_within(Input::text(">a\nMKW\n>b\nMKW\n>c\nMW\n")).set("ends", "global")).unwrap();
    assert_eq!(Vec::from_iter(pairs.iter().map(|pair| &pair.subject_letters)), ["MKW", "M-W", "M-W"]);
}

#[test]
fn patterns_are_located_and_counted() {
    let sandbox = Sandbox::new();
    sandbox.write("1.fa", ">x\nACGACGTT\n").write("2.fa", ">y\nGTCGTA\n");
    let (patterns, database) =
        (Input::text("site\tACGA\nnone\tGGGG\n"), Input::files(["1.fa", "2.fa"].map(|name| sandbox.path(name))));
    let found = rows(Job::locate(patterns.clone(), database.clone()).set("flank", 2)).unwrap();
    let found: Vec<_> = (found.iter())
        .map(|site| (&*site.record_id, site.strand, site.start..site.end, &*site.matched, &*site.before, &*site.after))
        .collect();
    assert_eq!(found, [("x", Strand::Plus, 1..4, "ACGA", "", "CG"), ("y", Strand::Minus, 2..5, "ACGA", "T", "C")]);
    let counts = rows(Job::count(patterns, database).enable("circular")).unwrap();
    let counts: Vec<_> = counts.iter().map(|count| (&*count.pattern_name, count.matches, count.records)).collect();
    assert_eq!(counts, [("site", 2, 2), ("none", 0, 0)]);
}

#[test]
fn mistakes_have_a_kind_and_name_their_cause() {
    let good = || Input::text(">p\nMKVLAAGIWHE\n");
    let search = || Job::search(good(), good());
    let mistakes = [
        (search().set("evalu", 1), ErrorKind::Usage, "`evalue`"),
        (search().set("top", 0), ErrorKind::Usage, "positive number"),
        (search().enable("top"), ErrorKind::Usage, "--top"),
        (search().set("keep-ties", 1), ErrorKind::Usage, "--keep-ties"),
        (search().set("outfmt", "sam"), ErrorKind::Usage, "`outfmt`"),
        (search().enable("print-config"), ErrorKind::Usage, "no key"),
        (Job::align_within(Input::files(["1.fa", "2.fa"])), ErrorKind::Usage, "one value"),
        (Job::search(good(), Input::files([""; 0])), ErrorKind::Usage, "no file"),
        (Job::search(good(), Input::file("absent.fa")), ErrorKind::Io, "absent.fa"),
        (Job::search(Input::text(">p\nMK?V\n"), good()), ErrorKind::Input, "<query>"),
        (Job::search_with_profile(good(), good()), ErrorKind::Input, "not a profile"),
    ];
    for (job, kind, cause) in mistakes {
        let error = rows(job).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(cause), "{:?}: {error}", error.kind());
    }
}

#[test]
fn a_job_shows_progress_and_warnings_and_ends_when_cancelled_or_dropped() {
    let random = &mut fastrand::Rng::with_seed(1);
    let records: Vec<_> = (0..2000).map(|_| random_letters(random, AMINO_ACIDS, 300)).collect();
    let database = Input::text([&fasta("s", &records)[..], b">empty\n"].concat());
    let job = Job::locate(Input::text("A\nC\nD\n"), database).set("backend", "cpu").set("batch-size", "4K");

    let mut sites = job.clone().start().unwrap();
    let control = sites.control();
    assert!(sites.next().unwrap().is_ok() && control.progress() > 0.0 && control.progress() < 1.0);
    control.cancel();
    assert_eq!(sites.next().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    assert!(sites.next().is_none());
    assert!(job.clone().start().unwrap().next().unwrap().is_ok());

    let sites = job.start().unwrap();
    let control = sites.control();
    let expected = records.concat().into_iter().filter(|letter| b"ACD".contains(letter)).count();
    assert_eq!(sites.map(Result::unwrap).count(), expected);
    assert!(control.progress() == 1.0 && control.messages().iter().any(|text| text.contains("skipped 1 record")));
}

#[test]
fn typed_options_are_the_keys_and_get_their_checks() {
    let search = || Job::search(Input::file(example("queries.fa")), Input::file(example("proteins.fa")));
    let mut options = SearchOptions::default();
    (options.top, options.evalue, options.scoring.matrix) =
        (Some(Limit::Count(2)), Some(f64::INFINITY), Some("PAM70".into()));
    let by_key = rows(search().set("top", 2).set("evalue", "inf").set("matrix", "PAM70")).unwrap();
    assert!(by_key.len() > 2 && rows(search().options(&options)).unwrap() == by_key);
    options.scoring.matched = Some(1);
    assert!(rows(search().options(&options)).unwrap_err().to_string().contains("cannot be used with"));
    options.id = Some(101.0);
    assert!(rows(search().options(&options)).unwrap_err().to_string().contains("from 0 to 100"));
}

#[test]
fn an_engine_and_a_resident_database_serve_many_jobs_after_the_files_are_gone() {
    let sandbox = Sandbox::new();
    let names = ["proteins.fa", "queries.fa"];
    names.iter().for_each(|name| _ = std::fs::copy(example(name), sandbox.path(name)).unwrap());
    let (files, queries) = (Input::files(names.map(|name| sandbox.path(name))), Input::file(example("queries.fa")));
    let hits = rows(Job::search(queries.clone(), files.clone())).unwrap();
    let counts = rows(Job::count(Input::text("WC\nKK\n"), files.clone())).unwrap();

    let mut options = EngineOptions::default();
    options.backend = BackendChoice::Cpu;
    let engine = Engine::new(options).unwrap();
    let database = engine.load(files).unwrap();
    names.iter().for_each(|name| std::fs::remove_file(sandbox.path(name)).unwrap());
    let searches = [(); 2].map(|()| engine.start(Job::search(queries.clone(), &database)).unwrap());
    let counted = engine.start(Job::count(Input::text("WC\nKK\n"), &database)).unwrap();
    let refused = engine.start(Job::search(queries, &database).set("threads", 1)).unwrap_err();
    assert!(refused.to_string().contains("engine's options") && database.records() > 10);
    drop((engine, database));
    assert_eq!(counted.map(Result::unwrap).collect::<Vec<_>>(), counts);
    assert!(!hits.is_empty() && searches.into_iter().all(|found| found.map(Result::unwrap).eq(hits.clone())));
}
