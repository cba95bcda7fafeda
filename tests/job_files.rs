//! `seqsweep run`, `--config` and `--print-config`.

mod common;
use common::process::text;
use common::{Outcome, Sandbox, project_file, rows};
use std::fs;

const DATA: &str = "-q examples/data/queries.fa -d examples/data/proteins.fa";
const HEAD: &str = "command = 'search'\nquery = '../examples/data/queries.fa'\ndb = ['../examples/data/proteins.fa']\n";

/// With copies of `config` and `examples/data`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for folder in ["config", "examples/data"] {
        fs::create_dir_all(sandbox.path(folder)).unwrap();
        for file in fs::read_dir(project_file(folder)).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), sandbox.path(folder).join(file.file_name())).unwrap();
        }
    }
    sandbox
}

fn with_job(rest: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("config/job.toml", format!("{HEAD}{rest}"));
    sandbox
}

fn by_flags(sandbox: &Sandbox, flags: &str) -> String {
    let hits = sandbox.seqsweep(&format!("search {DATA} --backend cpu {flags}")).succeeds();
    assert!(!hits.is_empty());
    hits
}

#[test]
fn every_file_in_config_runs() {
    let sandbox = sandbox();
    for file in fs::read_dir(sandbox.path("config")).unwrap().map(Result::unwrap).collect::<Vec<_>>() {
        // The server's tests run these.
        if file.file_name() == "daemon.toml" || file.file_name() == "seqsweep.service" {
            continue;
        }
        let printed = sandbox.seqsweep("run").arg(file.path()).args(["--backend", "cpu"]).succeeds();
        let written = fs::read_to_string(file.path().with_extension("tsv")).unwrap_or_default();
        assert!(rows(&(printed + &written)).len() >= 3, "{file:?}");
    }
    assert_eq!(text(&sandbox.read("config/overnight.tsv")), by_flags(&sandbox, "-k all"));
    let columns = "--outfmt 6,qseqid,sseqid,pident,length,evalue,bitscore";
    assert_eq!(
        sandbox.seqsweep("run config/search.toml").succeeds(),
        by_flags(&sandbox, &format!("-k 5 -e 1e-5 {columns}"))
    );
}

#[test]
fn flags_win_over_a_job_and_a_job_over_the_defaults() {
    let sandbox = with_job("backend = 'cpu'\ntop = 1\nmatrix = 'PAM30'\n[jobs.z]\ntop = 2\n[jobs.a]\nmatch = 3\n");
    let (first, second) = (by_flags(&sandbox, "-k 2 --matrix PAM30"), by_flags(&sandbox, "-k 1 --match 3"));
    assert_eq!(sandbox.seqsweep("run config/job.toml").succeeds(), format!("{first}{second}"));
    assert_eq!(sandbox.seqsweep("run config/job.toml --job a").succeeds(), second);
    assert_eq!(sandbox.seqsweep("search --config config/job.toml --job z").succeeds(), first);
    let overridden = by_flags(&sandbox, "-k 3 --matrix PAM70");
    assert_eq!(sandbox.seqsweep("run config/job.toml --job a -k 3 --matrix PAM70").succeeds(), overridden);
    let flags = format!("search --matrix PAM70 --config config/job.toml --job a -k3 {DATA}");
    assert_eq!(sandbox.seqsweep(&flags).succeeds(), overridden);
    assert!(sandbox.seqsweep("search --config config/job.toml").fails_with(2).contains("--job"));
    assert!(sandbox.seqsweep("run config/job.toml --job b").fails_with(2).contains("it has z, a"));
}

#[test]
fn a_matrix_file_is_found_beside_the_job_file() {
    let sandbox = with_job("backend = 'cpu'\nmatrix = 'mine'\n");
    fs::copy(project_file("src/bio/matrices/PAM70"), sandbox.path("config/mine")).unwrap();
    assert_eq!(sandbox.seqsweep("run config/job.toml").succeeds(), by_flags(&sandbox, "--matrix PAM70"));
}

#[test]
fn printed_settings_do_the_same_from_any_folder() {
    let sandbox = with_job("quiet = true\nevalue = inf\ndevices = []\n");
    let printed = sandbox.seqsweep("search --config config/job.toml -k 2 --backend cpu --print-config").succeeds();
    for line in ["top = 2", "evalue = inf", "quiet = true", "checkpoint-every = 30", "backend = \"cpu\""] {
        assert!(printed.lines().any(|found| found == line), "{line} in {printed}");
    }
    let elsewhere = Sandbox::new();
    assert_eq!(
        elsewhere.write("copy.toml", &printed).seqsweep("run copy.toml").succeeds(),
        by_flags(&sandbox, "-k 2 -e inf")
    );
    assert_eq!(elsewhere.seqsweep("run copy.toml --print-config").succeeds(), printed);

    let several = sandbox.seqsweep("run config/several-jobs.toml --backend cpu --print-config").succeeds();
    let rerun = elsewhere.write("several.toml", several).seqsweep("run several.toml --outfmt 6").succeeds();
    assert_eq!(rerun, sandbox.seqsweep("run config/several-jobs.toml --backend cpu --outfmt 6").succeeds());
}

#[test]
fn every_flag_of_every_job_has_a_key() {
    let sandbox = Sandbox::new();
    let overview = sandbox.seqsweep("--help").succeeds();
    for job in ["search", "locate", "pcr", "align"].into_iter().filter(|job| overview.contains(&format!("\n  {job} ")))
    {
        let printed = sandbox.seqsweep(&format!("{job} --print-config")).succeeds();
        let keys: Vec<_> =
            printed.lines().filter_map(|line| line.trim_start_matches("# ").split([' ', ':']).next()).collect();
        let help = sandbox.seqsweep(&format!("{job} --help")).succeeds();
        let defined = help.lines().filter(|line| line.get(6..8) == Some("--"));
        let flags: Vec<_> = defined.filter_map(|line| line[8..].split(' ').next()).collect();
        let missing: Vec<_> = flags.into_iter().filter(|flag| !keys.contains(flag)).collect();
        assert_eq!(
            missing.iter().filter(|flag| ***flag != *"help").collect::<Vec<_>>(),
            [&"config", &"job", &"print-config"]
        );
    }
}

#[test]
fn a_mistake_is_named_with_its_line_before_any_job_runs() {
    for (rest, words) in [
        ("\n# note\nevalu = 1", "line 6: unknown key `evalu`; the nearest valid name is `evalue`"),
        ("min_score = 1", "`min-score`"),
        ("[jobs.a]\n[jobs.b]\ntpo = 1", "line 6: unknown key `tpo`; the nearest valid name is `top`"),
        ("[jobs.a]\n[jobs.b]\ntop = 0", "line 6: invalid value '0'"),
        ("backend = 'tpu'", "line 4: invalid value 'tpu'"),
        ("quiet = 'yes'", "line 4: `quiet` takes true or false"),
        ("top = [1, 2]", "line 4: `top` takes one value"),
        ("top = all", "line 4: this is not TOML"),
        ("out = “x”", "plain quote"),
        ("[job.a]", "line 4: `job` must be a value"),
        ("[[jobs]]", "[jobs.first]"),
        ("[jobs.a]\ncommand = 'blast'", "line 5: `command` must be one of"),
        ("matrix = 'PAM30'\nmatch = 1", "cannot be used with"),
        ("out = 'x'\n[jobs.a]\n[jobs.b]", "jobs a and b both write"),
    ] {
        let output = common::ends_with(&mut with_job(rest).seqsweep("run config/job.toml"), 2);
        assert!(output.stdout.is_empty() && text(&output.stderr).contains(words), "{rest}: {}", text(&output.stderr));
    }
    let sandbox = Sandbox::new();
    assert!(sandbox.write("a", "top = 1").seqsweep("run a").fails_with(2).contains("needs the key `command`"));
    assert!(sandbox.write("a", "comand = 'search'").seqsweep("run a").fails_with(2).contains("name is `command`"));
    assert!(sandbox.write("a", "command = 'search'").seqsweep("run a").fails_with(2).contains("--query"));
}

#[test]
fn a_file_saved_on_windows_works() {
    let sandbox = sandbox();
    let content = format!("\u{feff}{HEAD}backend = 'cpu'\n").replace('\n', "\r\n");
    for bytes in [content.clone().into_bytes(), content.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        assert_eq!(
            sandbox.write("config/job.toml", bytes).seqsweep("run config/job.toml").succeeds(),
            by_flags(&sandbox, "")
        );
    }
}

#[test]
fn reciprocal_best_hits_take_their_proteomes_from_flags() {
    let sandbox = sandbox();
    let flags = "-q examples/data/proteins.fa -d examples/data/queries.fa --backend cpu";
    let [given, exchanged] = ["--backend cpu", flags].map(|flags| {
        let printed = sandbox.seqsweep(&format!("run config/reciprocal-best-hits.toml {flags}")).succeeds();
        let is_repeated = |line: &&str| printed.lines().filter(|other| other == line).count() == 2;
        printed.lines().filter(is_repeated).map(String::from).collect::<std::collections::BTreeSet<_>>()
    });
    assert!(!given.is_empty());
    assert_eq!(given, exchanged.iter().map(|pair| pair.rsplit('\t').collect::<Vec<_>>().join("\t")).collect());
}

#[test]
fn flags_and_keys_of_blast_and_diamond_are_answered_with_ours() {
    let sandbox = with_job("max_target_seqs = 5");
    for (pasted, advice) in [
        ("search -query q.fa -db nr -evalue 1e-5", &["-q or --query", "-d or --db", "-e or --evalue"][..]),
        ("search -task blastn -num_threads 4", &["--preset quick", "--threads"]),
        ("search --max-target-seqs 5 --taxonlist=2 -p 8", &["--max-subjects", "--taxids", "--threads"]),
        ("search --perc_identity 90", &["write --id"]),
        ("blastx -q q.fa", &["search --translate"]),
        ("run config/job.toml", &["line 4", "--max-subjects"]),
    ] {
        let said = sandbox.seqsweep(pasted).fails_with(2);
        assert!(advice.iter().all(|words| said.contains(words)), "{pasted}: {said}");
    }
    assert_eq!(by_flags(&sandbox, "--outfmt 6 qseqid score -k 1"), by_flags(&sandbox, "--outfmt 6,qseqid,score -k 1"));
    let pair = sandbox
        .write("two.fa", ">a\nWW\n>b\nWW\n")
        .seqsweep("align --backend cpu --outfmt 6 qseqid score two.fa")
        .succeeds();
    assert_eq!(pair, "a\t22\n");
}

#[test]
fn mask_may_be_true() {
    let sandbox = Sandbox::new();
    let job = "command = \"search\"\nquery = \"q.fa\"\ndb = \"db.fa\"\nbackend = \"cpu\"\nmask = true\n";
    let (own, repeat) = ("MKVLIGDNHTWCYFRAEP", "Q".repeat(40));
    sandbox.write("q.fa", format!(">q\n{own}{repeat}\n")).write("job.toml", job);
    sandbox.write("db.fa", format!(">own\n{own}\n>repeat\n{repeat}\n"));
    let found = sandbox.seqsweep("run job.toml").succeeds();
    assert!(found.starts_with("q\town\t") && found.lines().count() == 1, "{found}");
}
