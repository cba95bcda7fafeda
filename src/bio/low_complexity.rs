//! Stretches of few different letters, which give high scores between unrelated sequences.

use super::alphabet::AMINO_ACIDS;
use super::nucleotide::bases;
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

static LOG_FACTORIALS: LazyLock<Vec<f64>> =
    LazyLock::new(|| (0..1024).map(|n| libm::lgamma(f64::from(n + 1))).collect());

fn log_factorial(n: usize) -> f64 {
    LOG_FACTORIALS.get(n).copied().unwrap_or_else(|| libm::lgamma(n as f64 + 1.0))
}

/// How often each code occurs.
type Counts = [u32; 32];

fn counts_of(residues: &[u8]) -> Counts {
    let mut counts = [0; 32];
    residues.iter().for_each(|&code| counts[usize::from(code & 31)] += 1);
    counts
}

/// The log of the chance of so uneven a composition, if all twenty letters were equally likely.
fn log_chance(counts: &Counts) -> f64 {
    let mut sorted = AMINO_ACIDS.map(|code| counts[usize::from(code)] as usize);
    sorted.sort_unstable();
    let len: usize = sorted.iter().sum();
    let repeats = |same: &[usize]| log_factorial(same.len()) + same.len() as f64 * log_factorial(same[0]);
    let indistinct: f64 = sorted.chunk_by(|a, b| a == b).map(repeats).sum();
    log_factorial(LETTERS) + log_factorial(len) - indistinct - len as f64 * libm::log(LETTERS as f64)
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

fn most_improbable(residues: &[u8], segment: Range<usize>) -> Range<usize> {
    let (mut best, mut from_start) = ((f64::INFINITY, segment.clone()), counts_of(&residues[segment.clone()]));
    for len in (segment.len().saturating_sub(MOST_TRIMMED).max(2)..=segment.len()).rev() {
        let mut counts = from_start;
        for start in segment.start..=segment.end - len {
            if start > segment.start {
                counts[usize::from(residues[start - 1])] -= 1;
                counts[usize::from(residues[start + len - 1])] += 1;
            }
            let chance = log_chance(&counts);
            if chance < best.0 {
                best = (chance, start..start + len);
            }
        }
        from_start[usize::from(residues[segment.start + len - 1])] -= 1;
    }
    best.1
}

/// Symmetric DUST, for DNA (Morgulis et al., J Comput Biol 13:1028, 2006): stretches of at most 64 bases whose triplets
/// repeat often, and no less often than in any part of them. In order, and apart.
pub fn dust(codes: &[u8]) -> Vec<Range<usize>> {
    const MOST_TRIPLETS: usize = 62;
    const LEVEL: f32 = 2.0;
    let triplet = |three: &[u8]| {
        let base = |&code: &u8| Some(bases(code)).filter(|set| set.is_power_of_two()).map(|set| set.ilog2() as usize);
        three.iter().try_fold(0, |triplet, code| Some(triplet * 4 + base(code)?))
    };
    let (mut found, mut recent) = (Vec::<Range<usize>>::new(), std::collections::VecDeque::new());
    // By the number of triplets, the highest score within the stretch that ended one base earlier.
    let mut highest = [0f32; MOST_TRIPLETS + 1];
    for (end, three) in (3..).zip(codes.windows(3)) {
        let Some(triplet) = triplet(three) else {
            recent.clear();
            continue;
        };
        recent.truncate(MOST_TRIPLETS - 1);
        recent.push_front(triplet);
        let (mut counts, mut repeats, mut earlier, mut longest) = ([0u8; 64], 0, 0.0, None);
        for (triplets, &triplet) in (1..).zip(&recent) {
            repeats += u32::from(counts[triplet]);
            counts[triplet] += 1;
            let (score, within) = (repeats as f32 / (triplets - 1).max(1) as f32, highest[triplets - 1].max(earlier));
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
    fn dust_finds_repeats_on_either_strand() {
        let flank = "GATCCGTTAGCTGACTAAGGCATTG";
        let text = codes(&format!("{flank}CACACACACACACACACA{flank}NTTTTTTTTN"));
        assert_eq!(dust(&text), [25..43, 69..77]);
        assert_eq!(dust(&crate::bio::nucleotide::reverse_complement(&text)), [1..9, 35..53]);
    }
}
