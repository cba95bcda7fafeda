//! Sequence files in, encoded records out, in order.

mod encode;
mod parse;
mod slices;
mod stream;

pub use parse::{Parsed, ParsedRecord};
pub use stream::{Mark, Stream};

use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::stop::Stop;
use memmap2::Mmap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

/// Sequence files that act as one.
pub struct Files {
    paths: Vec<PathBuf>,
    maps: Vec<Arc<Mmap>>,
}

/// A whole record, owned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sequence {
    /// The record's number from 0, over all files.
    pub index: u64,
    pub file: u32,
    /// The header line without its `>`.
    pub title: Vec<u8>,
    pub residues: Vec<u8>,
}

impl Files {
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        let map = |path: &PathBuf| {
            let file = File::open(path).map_err(Error::io("open", path))?;
            // SAFETY: the bytes are only ever read as text, so a concurrent writer cannot break an invariant.
            Ok(Arc::new(unsafe { Mmap::map(&file) }.map_err(Error::io("read", path))?))
        };
        Ok(Self { paths: paths.to_vec(), maps: paths.iter().map(map).collect::<Result<_>>()? })
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// Bytes on disk, if known. Progress is measured in these.
    pub fn bytes(&self) -> Option<u64> {
        Some(self.maps.iter().map(|map| map.len() as u64).sum())
    }

    /// An upper bound on the residues, if one is known without reading.
    pub fn most_residues(&self) -> Option<u64> {
        self.bytes()
    }

    /// Guesses from a fixed prefix of the input, which a later [`Files::stream`] still delivers.
    pub fn guess_type(&self) -> Result<SequenceType> {
        let first = self.stream(Mark::default(), 1)?.next(&Stop::default())?;
        Ok(SequenceType::guess(first.into_iter().flat_map(|parsed| parsed.residues).take(1 << 16)))
    }

    /// Starts `producers` threads that parse the text from `from` on.
    pub fn stream(&self, from: Mark, producers: usize) -> Result<Stream> {
        Ok(Stream::start(self.paths.clone(), slices::cut(self.maps.clone(), from), from, producers))
    }

    /// Whole records in order, without the empty ones. For queries, patterns and pairs.
    pub fn sequences(&self, stop: &Stop) -> Result<impl Iterator<Item = Result<Sequence>> + Send + use<>> {
        let (mut stream, stop) = (self.stream(Mark::default(), 1)?, stop.clone());
        let slices = std::iter::from_fn(move || stream.next(&stop).transpose());
        Ok(slices.flat_map(|parsed| match parsed {
            Ok(parsed) => (parsed.start.records..)
                .zip(&parsed.records)
                .filter(|(_, record)| record.len > 0)
                .map(|(index, record)| {
                    let title = parsed.titles[record.title_range()].to_vec();
                    Ok(Sequence {
                        index,
                        file: parsed.start.file,
                        title,
                        residues: parsed.residues[record.range()].to_vec(),
                    })
                })
                .collect(),
            Err(error) => vec![Err(error)],
        }))
    }
}
