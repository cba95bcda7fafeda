//! `seqsweep search` leaves a large traceback to the GPU.

mod common;
use common::{AMINO_ACIDS, Outcome, Sandbox, fasta, mutated, random_letters};

#[test]
fn the_gpu_traces_many_long_hits_as_the_cpu_does() {
    let (sandbox, random) = (Sandbox::new(), &mut fastrand::Rng::with_seed(1));
    let query = random_letters(random, AMINO_ACIDS, 2040);
    let records: Vec<_> = (0..25).map(|_| mutated(random, AMINO_ACIDS, &query, 5)).collect();
    sandbox.write("q.fa", fasta("q", &[query])).write("db.fa", fasta("s", &records));
    let search = |flags: &str| {
        sandbox
            .seqsweep(&format!("search -q q.fa -d db.fa --comp-based-stats 0 --threads 1 --outfmt 7,std,cigar {flags}"))
    };
    assert_eq!(search("--backend gpu").succeeds(), search("--backend cpu").succeeds());
    // A traceback that does nothing shows, so it is the GPU's that was printed.
    let message = search("--backend gpu").env("EMULATOR_SKIP_KERNEL", "trace_").fails_with(1);
    assert!(message.contains("when traced"), "{message}");
}
