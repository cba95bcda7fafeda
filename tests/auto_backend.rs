//! `--backend auto` opens a GPU only for a job that is long enough to repay that.

mod common;
use common::process::text;
use common::{AMINO_ACIDS, Sandbox, ends_with, fasta, random_letters};

#[test]
fn a_short_job_stays_on_the_cpu() {
    let sandbox = Sandbox::with_fixtures(&["inputs"]);
    sandbox.write("dna.fa", ">s\nACGTTGCAAGGCTTAACGGA\n");
    for job in ["search -q q.fa -d db.fa", "locate -p WC -d db.fa", "pcr --primers ACGT TCCG -d dna.fa", "align db.fa"]
    {
        let said = text(&ends_with(&mut sandbox.seqsweep(&format!("{job} --stats stats")), 0).stderr);
        assert!(said.contains("sooner than starting a GPU") && said.contains("on the CPU"), "{said}");
        assert!(text(&sandbox.read("stats")).contains(r#""backend": "cpu""#));
        assert!(
            text(&ends_with(&mut sandbox.seqsweep(&format!("{job} --devices 0")), 0).stderr).contains("on the GPU")
        );
    }
}

/// The emulated GPU fails at once, which shows the choice without the wait.
#[test]
fn a_long_job_goes_to_the_gpu_even_after_a_short_one() {
    let (sandbox, random) = (Sandbox::new(), &mut fastrand::Rng::with_seed(1));
    sandbox.write("p.fa", fasta("p", &[(); 2].map(|()| random_letters(random, AMINO_ACIDS, 120_000))));
    sandbox.write("dna.fa", fasta("s", &[random_letters(random, b"ACGT", 3_000_000)]));
    sandbox.write("sites.fa", fasta("p", &[(); 2000].map(|()| random_letters(random, b"ACGT", 20))));
    sandbox.write(
        "jobs.toml",
        "[jobs.short]\ncommand = 'locate'\npattern = 'WCW'\ndb = 'p.fa'\n[jobs.long]\ncommand = 'align'\na = 'p.fa'\n",
    );
    for job in [
        "search -q p.fa -d p.fa",
        "locate -f sites.fa --edits 6 -d dna.fa",
        "align p.fa p.fa --pairs zip",
        "run jobs.toml",
    ] {
        let mut command = sandbox.seqsweep(&format!("{job} --threads 1"));
        command.env("LD_LIBRARY_PATH", common::emulator::library_folder()).env("EMULATOR_FAIL_LAUNCH", "1");
        assert!(text(&ends_with(&mut command, 1).stderr).contains("using GPU 0"), "{job}");
    }
}
