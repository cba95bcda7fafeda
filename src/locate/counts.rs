//! `--count`: matches and distinct records for each pattern.

use serde::{Deserialize, Serialize};

/// What is counted: each pattern, and then for each pattern every number of mismatches that is counted apart.
#[derive(Clone, Copy)]
pub struct Slots {
    pub patterns: usize,
    pub levels: usize,
}

impl Slots {
    pub fn len(self) -> usize {
        self.patterns * (1 + self.levels)
    }

    pub fn by_mismatches(self, pattern: usize) -> std::ops::Range<usize> {
        let first = self.patterns + pattern * self.levels;
        first..first + self.levels
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Count {
    pub matches: u64,
    pub records: u64,
    /// The number, from 1, of the last record that matched.
    last_record: u64,
    /// Its value at the last [`Counts::settle`] is in the undo list.
    #[serde(skip)]
    is_changed: bool,
}

/// A checkpoint needs them as they were at a batch's end, and they can be too many to copy at each.
#[derive(Default, Serialize, Deserialize)]
pub struct Counts {
    pub of_patterns: Vec<Count>,
    #[serde(skip)]
    undo: Vec<(u32, Count)>,
}

impl Counts {
    pub fn new(patterns: usize) -> Self {
        Self { of_patterns: vec![Count::default(); patterns], undo: Vec::new() }
    }

    /// Records come in order.
    #[inline]
    pub fn add(&mut self, pattern: u32, record: u64) {
        let count = &mut self.of_patterns[pattern as usize];
        if !count.is_changed {
            self.undo.push((pattern, *count));
            count.is_changed = true;
        }
        count.matches += 1;
        count.records += u64::from(std::mem::replace(&mut count.last_record, record + 1) != record + 1);
    }

    /// The matches and the records of each slot.
    pub fn totals(&self) -> Vec<(u64, u64)> {
        self.of_patterns.iter().map(|count| (count.matches, count.records)).collect()
    }

    pub fn settle(&mut self) {
        self.undo.drain(..).for_each(|(pattern, _)| self.of_patterns[pattern as usize].is_changed = false);
    }

    /// Goes back to the last [`Counts::settle`].
    pub fn roll_back(&mut self) {
        self.undo.drain(..).for_each(|(pattern, count)| self.of_patterns[pattern as usize] = count);
    }
}
