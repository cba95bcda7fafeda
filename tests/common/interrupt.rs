//! Breaking runs off and resuming them.

use super::Sandbox;
use super::process::{start, text, wait_until};
use fastrand::Rng;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

/// Kills the job `kills` times at seeded moments, and checks that it always ends with the bytes of an unbroken run.
///
/// `way` gives the flags for each attempt, counted from the last fresh start.
pub fn assert_survives_kills(sandbox: &Sandbox, job: &str, kills: usize, way: impl FnMut(&mut Rng, usize) -> String) {
    survive(sandbox, job, "", kills, way, || sandbox.read("out"));
}

/// The same for the first of two shards. The second has written `2.part`.
pub fn assert_shard_survives_kills(
    sandbox: &Sandbox,
    job: &str,
    kills: usize,
    way: impl FnMut(&mut Rng, usize) -> String,
) {
    let merged = || super::ends_with(&mut sandbox.seqsweep("merge out 2.part"), 0).stdout;
    survive(sandbox, job, "--shard 1/2", kills, way, merged);
}

fn survive(
    sandbox: &Sandbox,
    job: &str,
    shard: &str,
    kills: usize,
    mut way: impl FnMut(&mut Rng, usize) -> String,
    results: impl Fn() -> Vec<u8>,
) {
    let expected = super::ends_with(&mut sandbox.seqsweep(&format!("{job} --backend cpu")), 0).stdout;
    assert!(expected.len() > 50);
    let (random, names) = (&mut Rng::with_seed(kills as u64), sandbox.names());
    let saved = || std::fs::read(sandbox.path("state")).ok();
    let (mut killed, mut resumed, mut attempt) = (0, 0, 0);
    for _ in 0..50 * kills {
        let flags = format!("{job} {shard} -o out --checkpoint state --checkpoint-every 0 {}", way(random, attempt));
        let before = saved();
        let mut child = start(&mut sandbox.seqsweep(&flags));
        if killed < kills {
            // Mostly just after a save, but also while the run starts or resumes.
            if attempt == 0 || random.u8(..5) > 0 {
                wait_until(&mut child, || saved() != before);
            }
            std::thread::sleep(Duration::from_micros(random.u64(..6000)));
            child.kill().unwrap();
        }
        let output = child.wait_with_output().unwrap();
        resumed += usize::from(text(&output.stderr).contains("resuming from state at "));
        let finished = sandbox.path("out").exists().then(&results);
        assert!(finished.as_ref().is_none_or(|found| *found == expected), "after {killed} kills: {flags}");
        if output.status.signal().is_some() {
            (killed, attempt) = (killed + 1, attempt + 1);
            continue;
        }
        assert!(output.status.success() && finished.is_some(), "{flags}: {}", text(&output.stderr));
        std::fs::remove_file(sandbox.path("out")).unwrap();
        assert_eq!(sandbox.names(), names);
        if killed == kills {
            assert!(resumed > 0);
            return;
        }
        attempt = 0;
    }
    panic!("the job is too short to be killed");
}
