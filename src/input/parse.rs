//! Parses one slice of text with needletail.

use super::parsed::{Fault, Parsed, ParsedRecord, UNENCODED_PAD};
use super::tidy::{Form, LEAST_ROOM, Line, Tidy};
use crate::bio::alphabet::WORD;
use crate::memory::{Lookahead, prefetch};
use needletail::parser::{FastaReader, FastxReader};
use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::Arc;

pub const LONGEST_HEADER: usize = 16 << 20;
/// Small enough that needletail's buffer stays in the cache, even when a long record has doubled it.
const BUFFER: usize = 32 << 10;
/// Only to guess how much text a record came from.
const USUAL_LINE: usize = 64;
/// The header of more residues for the record before. No tidy header holds a carriage return.
const MORE: &[u8] = b"\n>\r+\n";

/// Tidy text with its long records broken up by [`MORE`], since needletail holds each record whole.
struct ShortRecords<'a, 'text> {
    tidy: &'a mut Tidy<'text>,
    owed: VecDeque<u8>,
}

impl Read for ShortRecords<'_, '_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if !self.owed.is_empty() {
            return self.owed.read(out);
        }
        // needletail fills its buffer to the last byte, which whole blocks cannot.
        if out.len() < LEAST_ROOM {
            let mut ahead = [0; 3 * LEAST_ROOM];
            let len = self.tidy.read(&mut ahead)?;
            self.owed.extend(&ahead[..len]);
            return self.owed.read(out);
        }
        let most = out.len().min(BUFFER);
        let len = self.tidy.read(&mut out[..most])?;
        if self.tidy.line == Line::Residues && !self.tidy.rest.is_empty() {
            self.owed.extend(MORE);
        }
        Ok(len)
    }
}

/// `inside` says where in a line the text starts, if it starts inside a record. The letters overwrite `spare`.
pub(super) fn parse(text: &[u8], inside: Option<Line>, form: Form, keeps_case: bool, spare: Vec<u8>) -> Parsed {
    let mut parsed = Parsed { letters: spare, continues: inside.is_some(), keeps_case, ..Parsed::default() };
    parsed.letters.clear();
    // A record takes at least three bytes of text for a word of codes, but only odd files come near that.
    parsed.letters.reserve(text.len() + 64);
    parsed.records.reserve(text.len() / 256);
    let mut titles = Vec::with_capacity(if parsed.continues { 0 } else { text.len() / 3 });
    parsed.records.extend(inside.map(|_| ParsedRecord { start: 0, len: 0, title: (0, 0) }));

    let mut tidy = Tidy::new(text, inside.unwrap_or(Line::Start), form);
    // The first header takes whatever stands before the slice's own first one.
    let mut reader =
        FastaReader::with_capacity(ShortRecords { tidy: &mut tidy, owed: MORE[1..].to_vec().into() }, BUFFER);
    // Memory would stand idle while needletail goes through its buffer.
    let mut lookahead = Lookahead::new(text, BUFFER);
    while let Some(record) = reader.next() {
        let record = record.expect("tidy text is FASTA");
        let (title, letters) = (record.id(), record.raw_seq());
        lookahead.advance(title.len() + letters.len() + letters.len() / USUAL_LINE + 3);
        if !title.starts_with(b"\r") {
            let (start, title_start) = (parsed.letters.len() as u32, titles.len() as u32);
            prefetch::<3>(&titles, 512);
            titles.extend_from_slice(title.trim_ascii());
            parsed.records.push(ParsedRecord { start, len: 0, title: (title_start, titles.len() as u32) });
        }
        if title.len() > LONGEST_HEADER {
            parsed.fault = Some(Fault::LongHeader);
            break;
        }
        let Some(open) = parsed.records.last_mut() else {
            if letters.is_empty() {
                continue;
            }
            parsed.fault = Some(Fault::NoHeader);
            break;
        };
        let end = open.range().end;
        parsed.letters.truncate(end);
        prefetch::<8>(&parsed.letters, 2048);
        parsed.letters.extend_from_slice(letters);
        parsed.letters.extend_from_slice(&[UNENCODED_PAD; WORD]);
        parsed.letters.truncate((end + letters.len()).next_multiple_of(WORD));
        open.len += letters.len() as u32;
    }
    drop(reader);

    parsed.count();
    // A long record or a batch holds on to many slices, and those may be nearly all comments or blanks.
    if parsed.letters.len() < text.len() / 8 {
        parsed.letters.shrink_to_fit();
        parsed.records.shrink_to_fit();
    }
    if titles.len() < titles.capacity() / 8 {
        titles.shrink_to_fit();
    }
    parsed.fault = parsed.fault.or(tidy.stray.map(Fault::Stray));
    Parsed { titles: Arc::new(titles), lines: tidy.lines, dropped: tidy.dropped, ..parsed }
}
