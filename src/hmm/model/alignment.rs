//! Sequences that are aligned to a model's nodes.

use super::Label;

#[derive(Clone, Default)]
pub struct Row {
    pub name: String,
    pub description: String,
    /// As in A3M: a capital or `-` for each node, and inserted residues in lower case. `*` counts as inserted.
    pub letters: Vec<u8>,
    /// A mark for each of the letters, or none at all.
    pub posteriors: Vec<u8>,
}

pub struct Alignment {
    /// Its length is the number of nodes.
    pub label: Label,
    pub rows: Vec<Row>,
}

impl Row {
    pub fn is_at_node(letter: u8) -> bool {
        letter == b'-' || letter.is_ascii_uppercase()
    }

    /// What is inserted before each node, and after the last.
    pub fn inserts(&self) -> impl Iterator<Item = &[u8]> {
        self.letters.split(|&letter| Self::is_at_node(letter))
    }
}

impl Alignment {
    /// The columns that inserts need before each node, and after the last.
    pub fn insert_widths(&self) -> Vec<usize> {
        let mut widths = vec![0; self.label.len as usize + 1];
        for row in &self.rows {
            widths.iter_mut().zip(row.inserts()).for_each(|(width, insert)| *width = insert.len().max(*width));
        }
        widths
    }
}
