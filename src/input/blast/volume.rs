//! One volume: what its index says, and its three files once they are mapped.

use super::alias::Route;
use super::name::Name;
use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::input::mapping::Mapping;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

/// The endings of the index, the titles and the sequences.
pub const FILES: [&str; 3] = ["in", "hr", "sq"];

pub struct Volume {
    pub name: Name,
    /// A title must pass all masks of one of these.
    pub routes: Vec<Route>,
    pub head: Head,
    /// Of the titles and of the sequences.
    pub sizes: [u64; 2],
}

pub struct Head {
    pub title: Vec<u8>,
    pub date: Vec<u8>,
    /// In version 5: the file that all volumes of one build share, and this one's place among them.
    pub build: Option<(Vec<u8>, u32)>,
    pub records: usize,
    pub residues: u64,
    /// Where the tables of offsets start.
    tables: usize,
}

/// Where a record lies in the files of titles and of sequences.
pub struct Extent {
    pub title: Range<usize>,
    pub sequence: Range<usize>,
    /// Within `sequence`, where the residues end. A zero follows a protein, and a list of ambiguous bases follows DNA.
    pub residues_end: usize,
}

pub struct MappedVolume {
    pub volume: Arc<Volume>,
    pub index: Mapping,
    pub titles: Mapping,
    pub sequences: Mapping,
}

fn read_head(mut rest: &[u8], sequence_type: SequenceType) -> Option<Head> {
    let len = rest.len();
    let number = |rest: &mut &[u8]| Some(u32::from_be_bytes(*rest.split_off(..4)?.first_chunk()?));
    let text = |rest: &mut &[u8]| number(rest).and_then(|len| rest.split_off(..len as usize)).map(<[u8]>::to_vec);
    let (version, is_protein) = (number(&mut rest).filter(|version| (4..=5).contains(version))?, number(&mut rest)?);
    let place = if version == 5 { Some(number(&mut rest)?) } else { None };
    let title = text(&mut rest)?;
    let build = if let Some(place) = place { Some((text(&mut rest)?, place)) } else { None };
    let date = text(&mut rest)?.into_iter().take_while(|&byte| byte != 0).collect();
    let records = number(&mut rest)? as usize;
    // The only number with its low byte first. The length of the longest record follows.
    let residues = u64::from_le_bytes(*rest.split_off(..12)?.first_chunk()?);
    let tables = if sequence_type == SequenceType::Protein { 2 } else { 3 };
    let is_sound = is_protein == u32::from(tables == 2) && rest.len() == 4 * tables * (records + 1);
    is_sound.then_some(Head { title, date, build, records, residues, tables: len - rest.len() })
}

fn map(name: &Name, ending: &str) -> Result<Mapping> {
    let path = name.file(ending);
    Mapping::new(&File::open(&path).map_err(Error::io("open", &path))?).map_err(Error::io("map", &path))
}

pub fn damaged(name: &Name, ending: &str) -> Error {
    let path = name.file(ending);
    Error::Input(format!(
        "{} is cut short, damaged, or from another build than the rest of its BLAST database; download or build it again",
        path.display()
    ))
}

impl Volume {
    pub fn open(name: Name, routes: Vec<Route>) -> Result<Self> {
        let (index, path) = (map(&name, "in")?, name.file("in"));
        let head = index.read(|index| read_head(index, name.sequence_type)).map_err(Error::io("read", &path))?;
        let mut volume = Self { head: head.ok_or_else(|| damaged(&name, "in"))?, name, routes, sizes: [0; 2] };
        let ends = |index: &[u8]| [0, 1].map(|table| volume.offset(index, table, volume.head.records) as u64);
        volume.sizes = index.read(ends).map_err(Error::io("read", &path))?;
        for (ending, size) in FILES[1..].iter().zip(volume.sizes) {
            let path = volume.name.file(ending);
            if path.metadata().map_err(Error::io("open", &path))?.len() != size {
                return Err(damaged(&volume.name, ending));
            }
        }
        if volume.head.residues > volume.sizes[1] * volume.residues_a_byte() as u64 {
            return Err(damaged(&volume.name, "in"));
        }
        Ok(volume)
    }

    pub fn map(self: &Arc<Self>) -> Result<MappedVolume> {
        let [index, titles, sequences] = FILES.map(|ending| map(&self.name, ending));
        Ok(MappedVolume { volume: self.clone(), index: index?, titles: titles?, sequences: sequences? })
    }

    pub fn is_dna(&self) -> bool {
        self.name.sequence_type == SequenceType::Dna
    }

    pub fn residues_a_byte(&self) -> usize {
        if self.is_dna() { 4 } else { 1 }
    }

    /// The tables are those of titles, of sequences and of ambiguous bases.
    pub fn place_in_index(&self, table: usize, oid: usize) -> usize {
        self.head.tables + 4 * (table * (self.head.records + 1) + oid)
    }

    /// 0 if the index has shrunk since it was opened, which is reported as a change.
    #[inline]
    fn offset(&self, index: &[u8], table: usize, oid: usize) -> usize {
        let bytes = index.get(self.place_in_index(table, oid)..).and_then(<[u8]>::first_chunk);
        bytes.map_or(0, |bytes| u32::from_be_bytes(*bytes) as usize)
    }

    /// The size of the records before this one once they are decoded, roughly.
    pub fn text_before(&self, index: &[u8], oid: usize) -> u64 {
        (self.offset(index, 0, oid) + self.offset(index, 1, oid) * self.residues_a_byte()) as u64
    }

    pub fn text_size(&self) -> u64 {
        self.sizes[0] + self.sizes[1] * self.residues_a_byte() as u64
    }

    /// The first of these OIDs, or their end, that has so much text before it.
    pub fn oid_at(&self, index: &[u8], mut oids: Range<usize>, text: u64) -> usize {
        while !oids.is_empty() {
            let middle = oids.start.midpoint(oids.end);
            if self.text_before(index, middle) < text { oids.start = middle + 1 } else { oids.end = middle }
        }
        oids.start
    }

    /// `None` unless it lies within the files.
    #[inline]
    pub fn extent(&self, index: &[u8], oid: usize) -> Option<Extent> {
        let [title, sequence] = [0, 1].map(|table| self.offset(index, table, oid)..self.offset(index, table, oid + 1));
        let residues_end = if self.is_dna() { self.offset(index, 2, oid) } else { sequence.end.checked_sub(1)? };
        let is_sound = title.start <= title.end
            && title.end as u64 <= self.sizes[0]
            && sequence.start + usize::from(self.is_dna()) <= residues_end
            && residues_end <= sequence.end
            && sequence.end as u64 <= self.sizes[1];
        is_sound.then_some(Extent { title, sequence, residues_end })
    }

    /// For readers, which pass finished messages on inside an `io::Error`.
    pub fn fault(&self, ending: &str) -> io::Error {
        io::Error::other(damaged(&self.name, ending))
    }
}
