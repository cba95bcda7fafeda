//! Cuts a table's text into rows and cells.

use super::cells::{Look, look, may_be_pattern, trimmed};
use crate::locate::syntax::Parser;

/// Rows that the layout is judged by.
pub const SAMPLE_ROWS: usize = 200;

/// The rows that hold anything but a comment.
pub struct Records<'a> {
    reader: csv::Reader<&'a [u8]>,
    content: &'a [u8],
    separator: u8,
    record: csv::ByteRecord,
    /// Where the row in hand begins.
    offset: usize,
}

impl<'a> Records<'a> {
    pub fn new(content: &'a [u8], separator: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        let reader = builder.has_headers(false).flexible(true).delimiter(separator).from_reader(content);
        Self { reader, content, separator, record: csv::ByteRecord::new(), offset: 0 }
    }

    /// Puts the next row into `cells`, without the empty cells at its end. False if there is none.
    pub fn read(&mut self, cells: &mut Vec<Vec<u8>>) -> bool {
        loop {
            self.offset = self.reader.position().byte() as usize;
            if !self.reader.read_byte_record(&mut self.record).expect("any bytes in memory can be read") {
                return false;
            }
            let line = self.content[self.offset..].trim_ascii_start();
            self.offset = self.content.len() - line.len();
            let is_remark = line.starts_with(b";") && self.separator != b';';
            if line.starts_with(b"#") || is_remark || line.starts_with(b"sep=") {
                continue;
            }
            self.split(cells);
            if !cells.is_empty() {
                return true;
            }
        }
    }

    /// The memory of `cells` serves for millions of rows.
    fn split(&self, cells: &mut Vec<Vec<u8>>) {
        let (mut count, mut filled) = (0usize, 0);
        for cell in self.record.iter().map(trimmed).filter(|cell| self.separator != b' ' || !cell.is_empty()) {
            // The comma of an unquoted `x(2,4)` parts no cells.
            let ends_in_range = |before: &Vec<u8>| {
                let digits = before.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
                digits > 0 && before[..before.len() - digits].ends_with(b"(")
            };
            if self.separator == b',' && cells[..count].last().is_some_and(ends_in_range) {
                cells[count - 1].extend([b','].iter().chain(cell));
                continue;
            }
            if count == cells.len() {
                cells.push(Vec::new());
            }
            cell.clone_into(&mut cells[count]);
            count += 1;
            filled = if cell.is_empty() { filled } else { count };
        }
        cells.truncate(filled);
    }

    /// Of the row in hand, with the empty ones at its end.
    pub fn cells(&self) -> usize {
        self.record.len()
    }

    /// Of the row in hand, from 1. It is counted only for messages.
    pub fn line(&self) -> usize {
        memchr::memchr_iter(b'\n', &self.content[..self.offset]).count() + 1
    }

    pub fn sample(mut self) -> Vec<Vec<Vec<u8>>> {
        let next = || {
            let mut cells = Vec::new();
            self.read(&mut cells).then_some(cells)
        };
        std::iter::from_fn(next).take(SAMPLE_ROWS).collect()
    }
}

/// The one that sets a pattern apart in the most rows.
pub fn separator(content: &[u8], parser: &Parser) -> u8 {
    let worth = |cell: &Vec<u8>| match look(cell, parser) {
        Look::Invalid => usize::from(may_be_pattern(cell, parser)),
        _ => 2,
    };
    let score = |separator| {
        let rows = Records::new(content, separator).sample();
        rows.iter().filter_map(|row| row.iter().map(worth).max()).sum::<usize>()
    };
    // Of equals, the last wins.
    let scores = [b',', b';', b'\t'].map(|separator| (score(separator), separator));
    let (best, separator) = scores.into_iter().max_by_key(|&(score, _)| score).expect("there are three");
    let is_alone = Records::new(content, separator).sample().iter().all(|row| row.len() == 1);
    if is_alone && score(b' ') > best * 3 / 2 { b' ' } else { separator }
}
