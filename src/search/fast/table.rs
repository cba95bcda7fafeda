//! The look-up table of a block's queries: for each word, the places that it hits.

use super::rule::{NO_DIGIT, Rule, WINDOW};
use crate::bio::alphabet::{CODES, PAD};
use crate::bio::matrix::Matrix;
use rayon::prelude::*;

pub struct Table {
    pub rule: Rule,
    pub digits: [u8; 32],
    /// `[query code][subject code]`. Padding scores below zero, so it never adds to a window.
    pub scores: [[i8; 32]; 32],
    /// The queries that can be seeded, with a window of padding around each. A place is an index into this.
    pub letters: Vec<u8>,
    /// For each place, its query and its discount.
    pub owners: Vec<u32>,
    pub discounts: Vec<u8>,
    /// For each query, the margin and its handicap, or `None` if it is searched exactly.
    pub needs: Vec<Option<i32>>,
    /// For each word, and one past the last, where its places start.
    pub starts: Vec<u32>,
    pub places: Vec<u32>,
}

impl Table {
    /// `None` if no query can be seeded. Runs on the current thread pool.
    pub fn new(rule: Rule, matrix: &Matrix, queries: &[&[u8]]) -> Option<Self> {
        let need = |query: &&[u8]| rule.can_seed(query).then(|| rule.margin + rule.handicap(query.len()));
        let needs: Vec<_> = queries.iter().map(need).collect();
        needs.iter().flatten().next()?;
        let (mut letters, mut owners) = (vec![PAD; WINDOW], vec![0; WINDOW]);
        let mut discounts = vec![0; WINDOW];
        let of_each: Vec<_> = queries.par_iter().map(|query| rule.discounts(matrix, query)).collect();
        for (owner, query) in queries.iter().enumerate().filter(|(owner, _)| needs[*owner].is_some()) {
            discounts.extend(of_each[owner].iter().chain(&[0; WINDOW]));
            letters.extend(query.iter().chain(&[PAD; WINDOW]));
            owners.resize(letters.len(), owner as u32);
        }
        let scores = std::array::from_fn(|a| matrix.rows()[if a < CODES { a } else { 0 }].map(|score| score as i8));
        let (starts, places) = Default::default();
        let mut table = Self { rule, digits: rule.digits(), scores, letters, owners, discounts, needs, starts, places };
        (table.starts, table.places) = table.hits_by_word();
        Some(table)
    }

    /// Each word of a sequence, with its offset.
    pub fn words_of<'a>(&'a self, sequence: &'a [u8]) -> impl Iterator<Item = (u32, u32)> + 'a {
        let radix = self.rule.letters().len() as u32;
        let number = move |word: &[u8]| {
            word.iter().try_fold(0, |number, &code| {
                let digit = self.digits[usize::from(code & 31)];
                (digit != NO_DIGIT).then(|| number * radix + u32::from(digit))
            })
        };
        sequence.windows(self.rule.word_size).zip(0..).filter_map(move |(word, at)| Some((number(word)?, at)))
    }

    pub fn places_of(&self, word: u32) -> &[u32] {
        &self.places[self.starts[word as usize] as usize..self.starts[word as usize + 1] as usize]
    }

    fn hits_by_word(&self) -> (Vec<u32>, Vec<u32>) {
        let mut words: Vec<_> = self.words_of(&self.letters).collect();
        words.par_sort_unstable();
        let best_for = self.scores.map(|row| row.into_iter().fold(0, i8::max).into());
        let groups: Vec<_> =
            words.par_chunk_by(|a, b| a.0 == b.0).map(|group| (self.neighbours(group[0], &best_for), group)).collect();

        // Each entry is first its word's end, and moves down to the start as the places go in.
        let mut starts = vec![0; self.rule.words() + 1];
        for (neighbours, group) in &groups {
            neighbours.iter().for_each(|&word| starts[word as usize] += group.len() as u32);
        }
        let total = starts.iter_mut().fold(0, |before, count| {
            *count += before;
            *count
        });
        let mut places = vec![0; total as usize];
        for (neighbours, group) in &groups {
            for &word in neighbours {
                starts[word as usize] -= group.len() as u32;
                let slots = &mut places[starts[word as usize] as usize..];
                slots.iter_mut().zip(*group).for_each(|(slot, &(_, place))| *slot = place);
            }
        }
        (starts, places)
    }

    /// The words that hit the one at this place, which is among them whatever it scores.
    fn neighbours(&self, (word, place): (u32, u32), best_for: &[i32; 32]) -> Vec<u32> {
        let Some(threshold) = self.rule.word_threshold else { return vec![word] };
        let (own, alphabet) = (&self.letters[place as usize..][..self.rule.word_size], self.rule.letters());
        let mut prefixes = vec![(0, 0)];
        for (column, &letter) in own.iter().enumerate() {
            let rest: i32 = own[column + 1..].iter().map(|&code| best_for[usize::from(code)]).sum();
            let row = &self.scores[usize::from(letter)];
            let longer = |(number, score): (u32, i32)| {
                (number * alphabet.len() as u32..)
                    .zip(alphabet.iter().map(move |&b| score + i32::from(row[b as usize])))
            };
            prefixes = prefixes.into_iter().flat_map(longer).filter(|(_, score)| score + rest >= threshold).collect();
        }
        prefixes.into_iter().map(|(number, _)| number).filter(|&other| other != word).chain([word]).collect()
    }
}
