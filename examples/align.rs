//! Global alignments of sequences that are in memory: `cargo run --example align`.

use seqsweep::{Error, Input, Job};

fn main() -> Result<(), Error> {
    let family =
        Input::text(">one\nMKTAYIAKQRQISFVKSHFSRQ\n>two\nMKTAYLAKQRISFVKSHFSRQ\n>three\nMRTAYIAKQWQISFVKAHF\n");
    for pair in Job::align_within(family).set("ends", "global").start()? {
        let pair = pair?;
        println!("{} and {} score {}", pair.query_id, pair.subject_id, pair.score);
        println!("  {}\n  {}", pair.query_letters, pair.subject_letters);
    }
    Ok(())
}
