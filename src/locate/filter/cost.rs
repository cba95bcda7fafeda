//! Rough nanoseconds on one core of a recent x86 CPU. They choose among filters, and never change a result.

/// For each residue: packing it, and making the planes of its letters.
pub const PACK: f32 = 0.04;
pub const PLANES: f32 = 0.05;
/// For each residue and sieve: the sieve itself, and each of its tests.
pub const SIEVE: f32 = 0.002;
pub const STRICT_TEST: f32 = 0.002;
pub const LENIENT_TEST: f32 = 0.004;

/// One step of Wu-Manber's walk and one test of a Bloom filter, with their tables in the nearest cache.
pub const SHIFT_STEP: f32 = 2.0;
pub const SAMPLE: f32 = 1.0;
/// Looking into a bucket, and comparing the prefix of a seed found there.
pub const BUCKET: f32 = 10.0;
pub const SEED_HIT: f32 = 10.0;
/// Sorting and confirming a candidate.
pub const CANDIDATE: f32 = 30.0;

/// Making a seed, and entering one of its blocks in a table.
pub const SEED: f32 = 100.0;
pub const INSERT: f32 = 8.0;

/// What a random load from a table of this size adds, among many that are under way.
pub fn load(bytes: f32) -> f32 {
    match bytes as usize >> 10 {
        ..=32 => 0.0,
        33..=512 => 0.3,
        513..=2048 => 1.5,
        2049..=16384 => 3.0,
        _ => 6.0,
    }
}

/// A block size, and the nanoseconds a residue that a pass is expected to take with it.
pub struct Block {
    pub len: usize,
    pub cost: f32,
}

impl Block {
    pub fn cheapest(window: usize, cost: impl Fn(usize) -> f32) -> Self {
        let all = (1..=window).map(|len| Self { len, cost: cost(len) });
        all.min_by(|a, b| a.cost.total_cmp(&b.cost)).expect("a window is not empty")
    }
}
