//! Short, seeded fuzzing of the real binary.

use std::process::Command;

/// Set `SEQSWEEP_FUZZ_ROUNDS` to fuzz for longer.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("SEQSWEEP_FUZZ_ROUNDS").map_or(usual, |text| text.parse().unwrap())
}

/// Gives standard error.
pub fn assert_no_panic(command: &mut Command, seed: u64) -> String {
    let output = command.output().unwrap();
    let said = super::process::text(&output.stderr);
    assert!(matches!(output.status.code(), Some(0..=2)) && !said.contains("panicked"), "seed {seed}: {said}");
    said
}

/// Puts a small, a huge or a random number in place of one byte of a stored format.
pub fn change_number(random: &mut fastrand::Rng, bytes: &mut Vec<u8>, at: usize) {
    let number = [&[0xff].repeat(random.usize(..10))[..], &[random.choice([0, 1, 2, 9, 127]).unwrap()]].concat();
    bytes.splice(at..=at, if random.bool() { number } else { vec![random.u8(..)] });
}
