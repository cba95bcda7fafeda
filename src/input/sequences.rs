//! Whole records from a stream of slices.

use super::{Parsed, Stream};
use crate::error::Result;
use crate::stop::Stop;

/// A whole record, owned.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Sequence {
    /// The record's number from 0, over all files.
    pub index: u64,
    pub file: u32,
    /// The header line without its `>`.
    #[serde(with = "serde_bytes")]
    pub title: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub residues: Vec<u8>,
}

pub struct Sequences {
    /// `None` after the end or an error.
    stream: Option<Stream>,
    stop: Stop,
    parsed: Parsed,
    place: usize,
}

impl Sequences {
    pub fn new(stream: Stream, stop: Stop) -> Self {
        Self { stream: Some(stream), stop, parsed: Parsed::default(), place: 0 }
    }

    fn read(&mut self) -> Result<Option<Sequence>> {
        let Some(stream) = &mut self.stream else { return Ok(None) };
        let mut open: Option<Sequence> = None;
        loop {
            let (parsed, place) = (&self.parsed, self.place);
            let Some(record) = parsed.records.get(place) else {
                let Some(parsed) = stream.next(&self.stop)? else { return Ok(None) };
                (self.parsed, self.place) = (parsed, 0);
                continue;
            };
            self.place += 1;
            let sequence = open.get_or_insert_with(|| Sequence {
                index: parsed.start.records + place as u64 - u64::from(parsed.continues),
                file: parsed.start.file,
                title: parsed.titles[record.title_range()].to_vec(),
                residues: Vec::new(),
            });
            sequence.residues.extend(parsed.codes(record.range()));
            let is_whole = !parsed.unfinished || self.place < parsed.records.len();
            if let Some(sequence) = open.take_if(|_| is_whole).filter(|sequence| !sequence.residues.is_empty()) {
                return Ok(Some(sequence));
            }
        }
    }
}

impl Iterator for Sequences {
    type Item = Result<Sequence>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.read().transpose();
        if !matches!(next, Some(Ok(_))) {
            self.stream = None;
        }
        next
    }
}
