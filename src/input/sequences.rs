//! Whole records from a stream of slices.

use super::parsed::Parsed;
use super::stream::Stream;
use crate::error::{Error, Result};
use crate::stop::Stop;

/// No job holds a longer record whole.
const LONGEST: usize = 250_000_000;
/// Of the headers of records that are all held: so much in all, and so much more for each record.
const HELD_TITLES: (usize, usize) = (128 << 20, 1 << 10);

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
    longest: usize,
    /// Bytes that titles may still take, if all records are held.
    room_for_titles: Option<usize>,
}

impl Sequences {
    pub fn new(stream: Stream, stop: Stop) -> Self {
        Self {
            stream: Some(stream),
            stop,
            parsed: Parsed::default(),
            place: 0,
            longest: LONGEST,
            room_for_titles: None,
        }
    }

    /// Refuses a record as soon as it passes this many residues.
    pub fn no_longer_than(self, longest: usize) -> Self {
        Self { longest, ..self }
    }

    /// For a caller that keeps every record: refuses headers that together outgrow those of any real file.
    pub fn for_holding(self) -> Self {
        Self { room_for_titles: Some(HELD_TITLES.0), ..self }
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
            if sequence.residues.len() + record.len as usize > self.longest {
                let (path, longest) = (stream.path(sequence.file).display(), self.longest);
                let number = sequence.index + 1 - parsed.start.earlier_records;
                return Err(Error::Input(format!(
                    "{path}, record {number} is longer than the limit of {longest} residues"
                )));
            }
            sequence.residues.extend(parsed.codes(record.range()));
            let is_whole = !parsed.unfinished || self.place < parsed.records.len();
            if let Some(sequence) = open.take_if(|_| is_whole).filter(|sequence| !sequence.residues.is_empty()) {
                if let Some(room) = &mut self.room_for_titles {
                    *room = (*room + HELD_TITLES.1).checked_sub(sequence.title.len()).ok_or_else(|| {
                        let (path, mebibytes) = (stream.path(sequence.file).display(), HELD_TITLES.0 >> 20);
                        Error::Input(format!(
                            "{path} is held in memory, and its headers pass the limit of {mebibytes} MiB and 1 KiB a record; shorten them"
                        ))
                    })?;
                }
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
