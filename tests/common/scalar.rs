//! Smith-Waterman on letters, written apart from the product so that tests do not share its faults.

use std::collections::HashMap;

pub struct Costs {
    scores: Vec<[i32; 128]>,
    open: i32,
    extend: i32,
    /// The flags that ask `seqsweep` for these costs.
    pub flags: String,
}

impl Costs {
    pub fn matrix(name: &str, open: i32, extend: i32) -> Self {
        let text = std::fs::read_to_string(super::project_file(&format!("src/bio/matrices/{name}"))).unwrap();
        let mut lines = text.lines().filter(|line| !line.starts_with('#')).map(str::split_whitespace);
        let columns: Vec<_> = lines.next().unwrap().map(|word| word.as_bytes()[0]).collect();
        let mut table = HashMap::new();
        for mut words in lines {
            let row = words.next().unwrap().as_bytes()[0];
            table.extend(columns.iter().zip(words).map(|(&column, word)| ((row, column), word.parse().unwrap())));
        }
        let stands_for = |letter| match letter {
            b'U' => b'C',
            known if columns.contains(&known) => known,
            _ => b'X',
        };
        Self::new(|a, b| table[&(stands_for(a), stands_for(b))], open, extend, format!("--matrix {name}"))
    }

    pub fn uniform(matched: i32, mismatch: i32, open: i32, extend: i32) -> Self {
        let flags = format!("--match {matched} --mismatch {mismatch}");
        Self::new(|a, b| if a == b { matched } else { mismatch }, open, extend, flags)
    }

    pub fn new(score: impl Fn(u8, u8) -> i32, open: i32, extend: i32, flags: String) -> Self {
        let scores = (0..128).map(|a| std::array::from_fn(|b| score(a, b as u8))).collect();
        Self { scores, open, extend, flags: format!("{flags} --gapopen {open} --gapextend {extend}") }
    }

    pub fn best_local_score(&self, query: &[u8], subject: &[u8]) -> i32 {
        self.best_local_score_without(query, subject, |_, _| false)
    }

    /// No path pairs a position of the query with one of the subject if that is taken.
    pub fn best_local_score_without(
        &self,
        query: &[u8],
        subject: &[u8],
        is_taken: impl Fn(usize, usize) -> bool,
    ) -> i32 {
        let (mut column, mut best) = (vec![(0, 0); query.len()], 0);
        for (position, &letter) in subject.iter().enumerate() {
            let (mut diagonal, mut above, mut vertical) = (0, 0, 0);
            for (at, ((cell, horizontal), &row)) in column.iter_mut().zip(query).enumerate() {
                *horizontal = (*cell - self.open).max(*horizontal) - self.extend;
                vertical = (above - self.open).max(vertical) - self.extend;
                let paired =
                    if is_taken(at, position) { 0 } else { diagonal + self.scores[row as usize][letter as usize] };
                above = paired.max(*horizontal).max(vertical).max(0);
                diagonal = std::mem::replace(cell, above);
                best = best.max(above);
            }
        }
        best
    }

    /// `ends` is a value of `--ends`.
    pub fn best_score(&self, query: &[u8], subject: &[u8], ends: &str) -> i32 {
        if ends == "local" {
            return self.best_local_score(query, subject);
        }
        let (never, free) = (
            i32::MIN / 2,
            |is_free: bool, len: usize| if is_free || len == 0 { 0 } else { -self.open - len as i32 * self.extend },
        );
        let mut column: Vec<_> = (0..=query.len()).map(|row| (free(ends == "semiglobal", row), never)).collect();
        let mut in_last_row = column[query.len()].0;
        for (count, &letter) in (1..).zip(subject) {
            let (mut above, mut vertical) = (free(ends != "global", count), never);
            let mut diagonal = std::mem::replace(&mut column[0].0, above);
            for ((cell, horizontal), &row) in column[1..].iter_mut().zip(query) {
                *horizontal = (*cell - self.open).max(*horizontal) - self.extend;
                vertical = (above - self.open).max(vertical) - self.extend;
                above = (diagonal + self.scores[row as usize][letter as usize]).max(*horizontal).max(vertical);
                diagonal = std::mem::replace(cell, above);
            }
            in_last_row = in_last_row.max(above);
        }
        match ends {
            "global" => column[query.len()].0,
            "fit" => in_last_row,
            _ => column.iter().map(|cell| cell.0).fold(in_last_row, i32::max),
        }
    }

    /// The score of two rows of an alignment, with `-` for gaps.
    pub fn rescore(&self, query: &str, subject: &str) -> i32 {
        assert_eq!(query.len(), subject.len());
        let gaps = |row: &str| -> i32 {
            let runs = row.split(|letter| letter != '-').filter(|run| !run.is_empty());
            runs.map(|run| self.open + run.len() as i32 * self.extend).sum()
        };
        let pairs = query.bytes().zip(subject.bytes()).filter(|&(a, b)| a != b'-' && b != b'-');
        pairs.map(|(a, b)| self.scores[a as usize][b as usize]).sum::<i32>() - gaps(query) - gaps(subject)
    }
}
