//! A record's titles: a Blast-def-line-set in the binary encoding of ASN.1.
//!
//! NCBI ends every constructed value with two zeros, and gives a length only to strings and integers. So the tags
//! that are open around one of those say what it is. A library would build a tree for each of a billion records.

use super::seq_id::{LOCAL, PATENT, SeqId, Value};
use crate::input::title::TitleWriter;

const INTEGER: u8 = 0x02;
const CONSTRUCTED: u8 = 0x20;
const SEQUENCE: u8 = 0x30;
const NO_LENGTH: u8 = 0x80;
/// The members of a def-line.
const TITLE: u8 = 0;
const IDS: u8 = 1;
const TAXON: u8 = 2;
const MEMBERSHIPS: u8 = 3;
const MORE_TAXA: u8 = 4;
/// How many tags are open inside a def-line, and around one of its IDs.
const IN_DEFLINE: usize = 2;
const AROUND_ID: usize = 4;

/// One name of a record. Its lists are reused for the next.
#[derive(Default)]
pub struct Defline<'a> {
    title: &'a [u8],
    pub ids: Vec<SeqId<'a>>,
    pub taxa: Vec<u32>,
    /// Words of bits, one bit for each subset that NCBI has defined.
    pub memberships: Vec<u32>,
}

impl<'a> Defline<'a> {
    /// Calls `take` for each def-line of a set. `None` if the bytes are not exactly one set.
    #[inline]
    pub fn each_in(&mut self, mut bytes: &'a [u8], mut take: impl FnMut(&Self)) -> Option<()> {
        let (mut open, mut depth) = ([0u8; 16], 0);
        bytes.starts_with(&[SEQUENCE, NO_LENGTH, SEQUENCE, NO_LENGTH]).then_some(())?;
        loop {
            let (&[tag, len], rest) = bytes.split_first_chunk()?;
            bytes = rest;
            if tag & CONSTRUCTED != 0 {
                *open.get_mut(depth).filter(|_| len == NO_LENGTH)? = tag & 31;
                if depth == AROUND_ID && open[IN_DEFLINE] == IDS {
                    self.ids.push(Some(SeqId { choice: tag & 31, ..SeqId::default() }).filter(SeqId::is_known)?);
                }
                depth += 1;
            } else if tag != 0 {
                let (len, rest) = match len.checked_sub(NO_LENGTH) {
                    None => (len.into(), bytes),
                    Some(digits) => bytes.split_at_checked(digits.into()).map(|(len, rest)| (integer(len), rest))?,
                };
                let (content, rest) = rest.split_at_checked(len as usize)?;
                bytes = rest;
                let value = if tag == INTEGER { Value::Number(integer(content)) } else { Value::Text(content) };
                self.set(&open[..depth], value)?;
            } else if depth == 1 {
                return bytes.is_empty().then_some(());
            } else {
                depth -= 1;
                if depth < IN_DEFLINE {
                    take(self);
                    self.title = &[];
                    self.ids.clear();
                    self.taxa.clear();
                    self.memberships.clear();
                }
            }
        }
    }

    #[inline]
    fn set(&mut self, open: &[u8], value: Value<'a>) -> Option<()> {
        match (open.get(IN_DEFLINE..)?, value) {
            ([TITLE], Value::Text(title)) => self.title = title,
            ([TAXON | MORE_TAXA, ..], Value::Number(taxon @ 1..)) => self.taxa.push(taxon as u32),
            ([MEMBERSHIPS, ..], Value::Number(bits)) => self.memberships.push(bits as u32),
            ([IDS, _, inside @ ..], _) => {
                let member = match *inside {
                    [LOCAL, _] | [_] => 0,
                    [PATENT, _, 1, _, 0] => 1,
                    [PATENT, _, 1, _, 1, kind] => 2 + kind,
                    [PATENT, _, 1, ..] => return Some(()),
                    [_, _, member, ..] => member,
                    _ => return None,
                };
                self.ids.last_mut()?.members.get_mut(usize::from(member)).into_iter().for_each(|place| *place = value);
            }
            _ => {}
        }
        Some(())
    }

    /// Adds it to a title, with the accession first as `blastdbcmd` prints it.
    #[inline]
    pub fn write(&self, writer: &mut TitleWriter, out: &mut Vec<u8>) {
        let best = self.ids.iter().min_by_key(|id| id.rank()).filter(|id| !id.is_ordinal());
        let long_id = |out: &mut Vec<u8>| match (best, &self.ids[..]) {
            (None, _) => {}
            (_, [only]) if only.choice == LOCAL => only.push_accession(out),
            (_, ids) => {
                for id in ids.iter().filter(|id| id.gi().is_some()).chain(ids.iter().filter(|id| id.gi().is_none())) {
                    id.push_long(out);
                    out.push(b'|');
                }
                out.pop();
            }
        };
        writer.begin_entry(out, long_id, &self.taxa);
        if let Some(best) = best {
            best.push_accession(out);
            out.extend((!self.title.is_empty()).then_some(b' '));
        }
        out.extend_from_slice(self.title.trim_ascii());
    }
}

/// None of those that matter here is negative.
#[inline]
fn integer(digits: &[u8]) -> i64 {
    digits.iter().fold(0, |sum, &digit| sum << 8 | i64::from(digit))
}
