//! One row of a table or of JSON Lines.

use super::letters::push_letters;
use crate::output::number::integer;
use crate::output::text::push_json;

/// Writes the values of one row, as tab-separated cells or under their keys.
pub struct Row<'a> {
    out: &'a mut Vec<u8>,
    is_json: bool,
    is_empty: bool,
}

impl<'a> Row<'a> {
    pub fn new(out: &'a mut Vec<u8>, is_json: bool) -> Self {
        Self { out, is_json, is_empty: true }
    }

    #[inline]
    pub fn cell(&mut self, key: &str) -> &mut Vec<u8> {
        if self.is_json {
            self.out.extend_from_slice(if self.is_empty { b"{\"" } else { b",\"" });
            self.out.extend_from_slice(key.as_bytes());
            self.out.extend_from_slice(b"\":");
        } else if !self.is_empty {
            self.out.push(b'\t');
        }
        self.is_empty = false;
        self.out
    }

    /// `value` holds no tab or line end.
    pub fn text(&mut self, key: &str, value: &[u8]) {
        if self.is_json { push_json(self.cell(key), value) } else { self.cell(key).extend_from_slice(value) }
    }

    pub fn number(&mut self, key: &str, value: u64) {
        integer(self.cell(key), value);
    }

    /// As they read on their strand. A table shows `-` for none.
    pub fn residues(&mut self, key: &str, codes: &[u8], minus: bool) {
        let quote = self.is_json.then_some(b'"');
        let out = self.cell(key);
        out.extend(quote.or(codes.is_empty().then_some(b'-')));
        push_letters(out, codes, minus);
        out.extend(quote);
    }

    pub fn end(self) {
        self.out.extend_from_slice(if self.is_json { b"}\n" } else { b"\n" });
    }
}
