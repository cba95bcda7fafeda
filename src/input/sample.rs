//! The first residues of a file, from which its type is guessed.

use super::parsed::Parsed;
use crate::bio::alphabet::LetterCounts;

/// So that one long, odd record does not outvote the rest.
const FROM_EACH_RECORD: usize = 10_000;

pub struct Sample {
    pub letters: LetterCounts,
    /// Residues still to pass. Each record counts as one more, so that empty ones end it too.
    pub left: usize,
    /// From the open record.
    taken: usize,
}

impl Sample {
    pub fn of_first(residues: usize) -> Self {
        Self { letters: LetterCounts::default(), left: residues, taken: 0 }
    }

    pub fn add(&mut self, parsed: &Parsed) {
        for (place, record) in parsed.records.iter().enumerate() {
            if place > 0 || !parsed.continues {
                (self.left, self.taken) = (self.left.saturating_sub(1), 0);
            }
            let len = self.left.min(record.len as usize);
            let share = len.min(FROM_EACH_RECORD - self.taken);
            self.letters.extend(parsed.codes(record.range()).take(share));
            (self.left, self.taken) = (self.left - len, self.taken + share);
        }
    }
}
