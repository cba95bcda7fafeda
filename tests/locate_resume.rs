//! A `seqsweep locate` that is broken off goes on from its checkpoint to the bytes of an unbroken run.

mod common;
use common::{Outcome, Sandbox, ends_with, fasta, project_file, random_letters};

const JOBS: [&str; 3] = ["--circular -m 1", "--count", "--circular --edits 1"];

fn sandbox() -> Sandbox {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let records = [9000, 40, 14_000, 7, 5000].map(|len| random_letters(&mut random, b"ACGT", len));
    let wrapping = records.iter().map(|record| [&record[record.len() - 3..], &record[..4]].concat());
    sandbox
        .write("db.fa", fasta("s", &records))
        .write("p.fa", fasta("p", &wrapping.chain([b"GAT".to_vec()]).collect::<Vec<_>>()));
    sandbox
}

#[test]
fn a_run_that_loses_its_gpu_is_finished_on_the_cpu() {
    for job in JOBS {
        let (sandbox, locate) = (sandbox(), format!("locate -f p.fa -d db.fa {job}"));
        let unbroken = sandbox.seqsweep(&format!("{locate} --backend cpu")).succeeds();
        let resumable = format!("{locate} -o out --checkpoint state --checkpoint-every 0");
        // With edits, pieces are longer and batches fewer.
        for launch in if job.contains("edits") { ["3", "4", "5"] } else { ["7", "12", "18"] } {
            let mut broken = sandbox.seqsweep(&format!("{resumable} --backend gpu --filter planes --batch-size 1000"));
            broken
                .env("LD_LIBRARY_PATH", common::emulator::library_folder())
                .env("EMULATOR_FAIL_LAUNCH", launch)
                .fails_with(1);
            let refusal = sandbox.seqsweep(&format!("{resumable} -p ACGT --strand plus")).fails_with(1);
            assert!(refusal.contains("--strand, the patterns"), "{refusal}");
            sandbox.seqsweep(&format!("{resumable} --backend cpu --batch-size 777")).succeeds();
            assert!(std::fs::read_to_string(sandbox.path("out")).unwrap() == unbroken, "{job}, launch {launch}");
        }
    }
}

#[test]
fn a_run_that_is_told_to_stop_in_mid_batch_counts_nothing_twice() {
    let sandbox = Sandbox::new();
    sandbox.write("db.fa", fasta("s", &[vec![b'A'; 2_000_000]]));
    let locate =
        "locate -p A N -d db.fa --count --backend cpu --batch-size 100K --checkpoint state --checkpoint-every 0";
    let mut child = sandbox
        .seqsweep(locate)
        .stderr(std::process::Stdio::null())
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    while child.try_wait().unwrap().is_none() {
        if sandbox.path("state").exists() {
            // SAFETY: the child has not been waited for, so the ID is still its own.
            unsafe { libc::kill(child.id() as i32, libc::SIGTERM) };
            child.wait().unwrap();
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    assert_eq!(
        sandbox.seqsweep(locate).succeeds(),
        "patternName\tpattern\tmatches\trecords\nA\tA\t2000000\t1\nN\tN\t4000000\t1\n"
    );
}

/// It was saved inside the second record, whose match wraps onto a start that only the checkpoint still holds.
#[test]
fn a_checkpoint_of_version_1_resumes() {
    let sandbox = Sandbox::new();
    for name in ["db.fa", "state", "state.seqsweep-partial"] {
        sandbox.write(name, std::fs::read(project_file("tests/fixtures/locate-checkpoint-1").join(name)).unwrap());
    }
    let locate = "locate -p GAATTC CC -d db.fa --circular --count --checkpoint state --backend cpu";
    let output = ends_with(&mut sandbox.seqsweep(locate), 0);
    assert!(String::from_utf8_lossy(&output.stderr).contains("resuming from state at record 2, after residue"));
    assert_eq!(output.stdout, b"patternName\tpattern\tmatches\trecords\nGAATTC\tGAATTC\t4\t2\nCC\tCC\t40\t1\n");
}

/// In that release X stood for itself.
#[test]
fn a_job_of_version_1_with_x_in_a_peptide_ends_under_its_own_rules() {
    let sandbox = Sandbox::with_fixtures(&["inputs", "locate-plain-1"]);
    let locate =
        |flags: &str| sandbox.seqsweep(&format!("locate -p WX AC -d db.fa --count --backend cpu {flags}")).succeeds();
    let expected = locate("--syntax literal");
    assert_ne!(locate(""), expected);
    assert_eq!(locate("--checkpoint state"), expected);
}
