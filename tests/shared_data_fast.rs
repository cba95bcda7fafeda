//! What `--mode fast` finds among real proteins.

mod common;
use common::reference_data::text;
use common::{Outcome, Sandbox};
use std::collections::HashSet;

#[test]
#[ignore = "needs SEQSWEEP_REFERENCE_DATA"]
fn the_defaults_find_97_percent_of_the_exact_hits() {
    let sandbox = Sandbox::new();
    sandbox.write("q.fa", text("protein/queries30.fa.xz")).write("db.fa", text("protein/db20k.fa.xz"));
    let [exact, fast] = ["exact", "fast"].map(|mode| {
        sandbox.seqsweep(&format!("search -q q.fa -d db.fa -k all --backend cpu --mode {mode}")).succeeds()
    });
    let (exact, fast): (Vec<_>, HashSet<_>) = (exact.lines().collect(), fast.lines().collect());
    assert!(fast.is_subset(&exact.iter().copied().collect()));
    let share = |rows: &[&str]| rows.iter().filter(|row| fast.contains(*row)).count() as f64 / rows.len() as f64;
    let shares: Vec<_> = exact.chunk_by(|a, b| a.split('\t').next() == b.split('\t').next()).map(share).collect();
    assert!(shares.len() > 20 && shares.iter().sum::<f64>() >= 0.97 * shares.len() as f64, "{shares:?}");
}
