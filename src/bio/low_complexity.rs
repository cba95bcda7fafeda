//! Stretches of few different letters, which give high scores between unrelated sequences.

use super::alphabet::AMINO_ACIDS;
use super::nucleotide::bases;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::LazyLock;

/// SEG, for proteins (Wootton and Federhen, Comput Chem 17:149, 1993). Entropies are in bits.
pub struct Seg {
    window: usize,
    trigger: f64,
    extension: f64,
}

/// How many residues may be cut off a segment to make it more improbable.
const MOST_TRIMMED: usize = 50;
const LETTERS: usize = AMINO_ACIDS.len();

/// In whole numbers of this unit, so that sliding sums do not drift.
const LOG_UNIT: f64 = (1u64 << 32) as f64;

static LOGS: LazyLock<Vec<i64>> = LazyLock::new(|| (0..1024).map(computed_log).collect());

/// Summed over the prime factors, so that equal products have equal logs and ties are exact.
fn computed_log(n: usize) -> i64 {
    match (2..=n.isqrt()).find(|&factor| n.is_multiple_of(factor)) {
        Some(factor) => computed_log(factor) + computed_log(n / factor),
        None => (libm::log(n.max(1) as f64) * LOG_UNIT).round() as i64,
    }
}

/// A composition, with the log of the chance of so uneven a one if all twenty letters were equally likely.
struct Composition {
    logs: &'static [i64],
    /// By code.
    counts: [usize; 32],
    /// For each count, how many of the twenty have it.
    sharing: Vec<u8>,
    len: usize,
    log_chance: i64,
}

impl Composition {
    /// Of only the twenty, as every segment is.
    fn of(residues: &[u8]) -> Self {
        let mut sharing = vec![0; residues.len() + 1];
        sharing[0] = LETTERS as u8;
        let mut composition = Self { logs: &LOGS, counts: [0; 32], sharing, len: 0, log_chance: 0 };
        residues.iter().for_each(|&code| composition.add(code));
        composition
    }

    fn log(&self, n: usize) -> i64 {
        self.logs.get(n).copied().unwrap_or_else(|| computed_log(n))
    }

    /// What one more of a letter that has this count adds. The chance is the number of ways to deal out the counts,
    /// times the number of orders of the residues, over 20 to the power of the length.
    fn step(&self, count: usize) -> i64 {
        let ways = self.log(self.sharing[count].into()) - self.log(usize::from(self.sharing[count + 1]) + 1);
        ways + self.log(self.len + 1) - self.log(count + 1) - self.log(LETTERS)
    }

    fn add(&mut self, code: u8) {
        let count = self.counts[usize::from(code & 31)];
        self.log_chance += self.step(count);
        self.sharing[count] -= 1;
        self.sharing[count + 1] += 1;
        (self.counts[usize::from(code & 31)], self.len) = (count + 1, self.len + 1);
    }

    fn remove(&mut self, code: u8) {
        let count = self.counts[usize::from(code & 31)] - 1;
        (self.counts[usize::from(code & 31)], self.len) = (count, self.len - 1);
        self.sharing[count + 1] -= 1;
        self.sharing[count] += 1;
        self.log_chance -= self.step(count);
    }
}

impl Seg {
    pub const FOR_QUERIES: Self = Self { window: 12, trigger: 2.2, extension: 2.5 };
    /// Masks less. It goes with the correction for composition.
    pub const FOR_SUBJECTS: Self = Self { window: 10, trigger: 1.8, extension: 2.1 };

    /// In order, and apart.
    pub fn find(&self, residues: &[u8]) -> Vec<Range<usize>> {
        let entropies = self.entropies(residues);
        let (mut found, mut left) = (Vec::new(), vec![(0, residues.len())]);
        while let Some((from, to)) = left.pop() {
            let windows = from..(to + 1).saturating_sub(self.window);
            let Some(trigger) = windows.clone().find(|&at| entropies[at] <= self.trigger) else { continue };
            let extends = |at: &usize| entropies[*at] <= self.extension;
            let first = (from..=trigger).rev().take_while(extends).last().unwrap_or(trigger);
            let last = (trigger..windows.end).take_while(extends).last().unwrap_or(trigger);
            let core = most_improbable(residues, first..last + self.window);
            left.extend([(core.end, to), (first, core.start)]);
            found.push(core);
        }
        found.sort_unstable_by_key(|range| range.start);
        found
    }

    /// Of each window. One with a letter other than the twenty has too much to count.
    fn entropies(&self, residues: &[u8]) -> Vec<f64> {
        // Whole numbers, so that the sliding sum does not drift.
        const ONE: f64 = (1 << 24) as f64;
        let term =
            |count: usize| count as f64 / self.window as f64 * libm::log2(self.window as f64 / count.max(1) as f64);
        let terms: Vec<_> = (0..=self.window + 1).map(|count| (term(count) * ONE) as i64).collect();
        let usual = AMINO_ACIDS.iter().fold(0u32, |set, code| set | 1 << code);
        let (mut counts, mut sum) = ([0; 32], 0);
        let mut change = |code: u8, by: isize| {
            let count: &mut usize = &mut counts[usize::from(code & 31)];
            let before = std::mem::replace(count, count.wrapping_add_signed(by));
            sum += if usual >> code & 1 == 1 { terms[*count] - terms[before] } else { (by as i64) << 32 };
            sum
        };
        let slide = |(at, &code): (usize, &u8)| {
            at.checked_sub(self.window).map(|gone| change(residues[gone], -1));
            change(code, 1) as f64 / ONE
        };
        residues.iter().enumerate().map(slide).skip(self.window - 1).collect()
    }
}

/// Of equally improbable stretches the longest, and then the first.
fn most_improbable(residues: &[u8], segment: Range<usize>) -> Range<usize> {
    let shortest = segment.len().saturating_sub(MOST_TRIMMED).max(2);
    let (mut held, mut composition) = (segment.clone(), Composition::of(&residues[segment.clone()]));
    let mut best = (i64::MAX, 0, 0);
    // The end goes back and forth while the start moves on, so that each stretch differs from the last by one residue.
    for start in segment.start..=segment.end - shortest {
        let (ends, from_longest) = (start + shortest..=segment.end, held.end == segment.end);
        for step in 0..ends.clone().count() {
            let end = if from_longest { ends.end() - step } else { ends.start() + step };
            residues[held.start..start].iter().for_each(|&code| composition.remove(code));
            residues[held.end.min(end)..end].iter().for_each(|&code| composition.add(code));
            residues[held.end.min(end)..held.end].iter().for_each(|&code| composition.remove(code));
            held = start..end;
            best = best.min((composition.log_chance, segment.len() - held.len(), start));
        }
    }
    let (_, trimmed, start) = best;
    start..start + segment.len() - trimmed
}

const MOST_TRIPLETS: usize = 62;

/// Counts over DUST's window, which rule out nearly every position without a look at its stretches.
struct Triplets {
    counts: [u8; 64],
    /// Pairs of equal triplets.
    repeats: usize,
    /// The longest end of the window that has no triplet five times, as every stretch above the level does.
    plain_len: usize,
    plain_counts: [u8; 64],
}

impl Default for Triplets {
    fn default() -> Self {
        Self { counts: [0; 64], repeats: 0, plain_len: 0, plain_counts: [0; 64] }
    }
}

impl Triplets {
    fn remove_oldest(&mut self, triplet: usize) {
        self.counts[triplet] -= 1;
        self.repeats -= usize::from(self.counts[triplet]);
        if self.plain_len == MOST_TRIPLETS {
            (self.plain_len, self.plain_counts[triplet]) = (self.plain_len - 1, self.plain_counts[triplet] - 1);
        }
    }

    /// Adds the first of `recent`, which is the newest.
    fn add(&mut self, recent: &VecDeque<usize>) {
        let triplet = recent[0];
        self.repeats += usize::from(self.counts[triplet]);
        self.counts[triplet] += 1;
        (self.plain_len, self.plain_counts[triplet]) = (self.plain_len + 1, self.plain_counts[triplet] + 1);
        while self.plain_counts[triplet] == 5 {
            self.plain_len -= 1;
            self.plain_counts[recent[self.plain_len]] -= 1;
        }
    }

    fn may_pass_level(&self) -> bool {
        self.repeats > 2 * self.plain_len
    }
}

/// Symmetric DUST, for DNA (Morgulis et al., J Comput Biol 13:1028, 2006): stretches of at most 64 bases whose triplets
/// repeat often, and no less often than in any part of them. In order, and apart.
pub fn dust(codes: &[u8]) -> Vec<Range<usize>> {
    const LEVEL: f32 = 2.0;
    let triplet = |three: &[u8]| {
        let base = |&code: &u8| Some(bases(code)).filter(|set| set.is_power_of_two()).map(|set| set.ilog2() as usize);
        three.iter().try_fold(0, |triplet, code| Some(triplet * 4 + base(code)?))
    };
    let (mut found, mut recent) = (Vec::<Range<usize>>::new(), VecDeque::new());
    // By the number of triplets, the highest score within the stretch that ended one base earlier.
    let mut highest = [0f32; MOST_TRIPLETS + 1];
    let (mut window, mut watched_until) = (Triplets::default(), 0);
    for (end, three) in (3..).zip(codes.windows(3)) {
        let Some(triplet) = triplet(three) else {
            recent.clear();
            window = Triplets::default();
            continue;
        };
        if recent.len() == MOST_TRIPLETS {
            window.remove_oldest(recent.pop_back().expect("it is full"));
        }
        recent.push_front(triplet);
        window.add(&recent);
        if end > watched_until && !window.may_pass_level() {
            continue;
        }
        let (mut counts, mut repeats, mut earlier, mut longest) = ([0u8; 64], 0, 0.0, None);
        for (triplets, &triplet) in (1..).zip(&recent) {
            repeats += u32::from(counts[triplet]);
            counts[triplet] += 1;
            let (score, within) = (repeats as f32 / (triplets - 1).max(1) as f32, highest[triplets - 1].max(earlier));
            if score > LEVEL {
                watched_until = end + MOST_TRIPLETS;
            }
            if score > LEVEL && score >= within {
                longest = Some(triplets + 2);
            }
            earlier = std::mem::replace(&mut highest[triplets], score.max(within));
        }
        if let Some(mut start) = longest.map(|len| end - len) {
            while let Some(touching) = found.pop_if(|range| range.end >= start) {
                start = start.min(touching.start);
            }
            found.push(start..end);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bio::alphabet::code;

    fn codes(text: &str) -> Vec<u8> {
        text.bytes().map(code).collect()
    }

    #[test]
    fn seg_finds_a_repeat_and_leaves_its_flanks() {
        let flank = "MKVLIGDNHTWCYFRAEP";
        let found = Seg::FOR_QUERIES.find(&codes(&format!("{flank}QQQQQQSQQQQQQQ{flank}SSSSSSSSSSSSSSS")));
        assert_eq!(found, [18..32, 50..65]);
        assert_eq!(Seg::FOR_QUERIES.find(&codes(&flank.repeat(3))), []);
        assert_eq!(Seg::FOR_SUBJECTS.find(&codes("QQQ")), []);
    }

    #[test]
    fn the_most_improbable_stretch_is_kept_and_ties_go_to_the_longest() {
        let log_factorial = |n: usize| libm::lgamma(n as f64 + 1.0);
        let log_chance = |residues: &[u8]| {
            let mut counts = AMINO_ACIDS.map(|code| residues.iter().filter(|&&other| other == code).count());
            counts.sort_unstable();
            let repeats = |same: &[usize]| log_factorial(same.len()) + same.len() as f64 * log_factorial(same[0]);
            let indistinct: f64 = counts.chunk_by(|a, b| a == b).map(repeats).sum();
            log_factorial(20) + log_factorial(residues.len()) - indistinct - residues.len() as f64 * libm::log(20.0)
        };
        for seed in 0..200 {
            let random = &mut fastrand::Rng::with_seed(seed);
            let (len, letters) = (if seed == 0 { 1100 } else { random.usize(10..90) }, random.usize(1..=20));
            let skewed = |_| AMINO_ACIDS[random.usize(..letters).min(random.usize(..letters))];
            let residues: Vec<_> = (0..len + 3).map(skewed).collect();
            let lens = len.saturating_sub(MOST_TRIMMED).max(2)..=len;
            let stretches = lens.rev().flat_map(|part| (3..=len + 3 - part).map(move |start| start..start + part));
            let chances: Vec<_> = stretches.map(|stretch| (log_chance(&residues[stretch.clone()]), stretch)).collect();
            let least = chances.iter().fold(f64::INFINITY, |least, (chance, _)| least.min(*chance));
            let (_, first) = chances.into_iter().find(|(chance, _)| *chance < least + 1e-9).unwrap();
            assert_eq!(most_improbable(&residues, 3..len + 3), first, "seed {seed}");
        }
    }

    #[test]
    fn dust_finds_repeats_on_either_strand() {
        let flank = "GATCCGTTAGCTGACTAAGGCATTG";
        let text = codes(&format!("{flank}CACACACACACACACACA{flank}NTTTTTTTTN"));
        assert_eq!(dust(&text), [25..43, 69..77]);
        assert_eq!(dust(&crate::bio::nucleotide::reverse_complement(&text)), [1..9, 35..53]);
    }
}
