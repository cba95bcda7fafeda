//! Fetches stretches of subjects in one pass over their files. A hit holds only the residues that were aligned.

use crate::error::{Error, Result};
use crate::input::{Files, Mark};
use crate::pipeline::Run;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;

/// Letters that are turned into text at a time.
const CHUNK: u64 = 60 << 14;

/// A record's number, and a range of its forward strand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Stretch {
    pub record: u64,
    pub start: u64,
    pub end: u64,
}

/// The letters wait in a temporary file.
pub struct Letters {
    /// For each record: what its stretches span together, and where that lies in the file.
    spans: BTreeMap<u64, (u64, u64, u64)>,
    file: File,
}

/// What is to be fetched.
#[derive(Default)]
pub struct Wanted(BTreeMap<u64, (u64, u64, u64)>);

impl Wanted {
    pub fn add(&mut self, Stretch { record, start, end }: Stretch) {
        let span = self.0.entry(record).or_insert((start, end, 0));
        *span = (span.0.min(start), span.1.max(end), 0);
    }

    pub fn fetch(self, files: &Files, run: &Run) -> Result<Letters> {
        let (mut spans, mut file) = (self.0, BufWriter::new(tempfile::tempfile().map_err(Error::scratch)?));
        let mut missing = 0;
        spans.values_mut().for_each(|(start, end, place)| (*place, missing) = (missing, missing + (*end - *start)));
        let (mut stream, mut before) = (files.stream(Mark::default(), run.engine.threads)?, 0);
        while missing > 0 {
            let lacking = || Error::Input(format!("{} lacks the residues of some hits", files.paths()[0].display()));
            let parsed = stream.next(&run.stop)?.ok_or_else(lacking)?;
            let first = parsed.start.records - u64::from(parsed.continues);
            let offset_of = |index| if parsed.continues && index == first { before } else { 0 };
            for (&index, &(start, end, _)) in spans.range(first..first + parsed.records.len() as u64) {
                let record = parsed.records[(index - first) as usize];
                let within = |place: u64| {
                    record.start as usize + place.saturating_sub(offset_of(index)).min(record.len.into()) as usize
                };
                let codes: Vec<_> = parsed.codes(within(start)..within(end)).collect();
                file.write_all(&codes).map_err(Error::scratch)?;
                missing -= codes.len() as u64;
            }
            before = parsed
                .records
                .last()
                .map_or(0, |last| offset_of(first + parsed.records.len() as u64 - 1) + u64::from(last.len));
        }
        files.check_unchanged()?;
        Ok(Letters { spans, file: file.into_inner().map_err(|cause| Error::scratch(cause.into_error()))? })
    }
}

impl Letters {
    /// Gives the codes of a stretch that was wanted, in chunks of whole lines of FASTA, from its end if `is_reversed`.
    pub fn read(
        &self,
        stretch: Stretch,
        is_reversed: bool,
        mut take: impl FnMut(Vec<u8>) -> io::Result<()>,
    ) -> Result<()> {
        let (start, _, place) = self.spans[&stretch.record];
        for done in (0..stretch.end - stretch.start).step_by(CHUNK as usize) {
            let len = CHUNK.min(stretch.end - stretch.start - done);
            let (from, mut codes) =
                (if is_reversed { stretch.end - done - len } else { stretch.start + done }, vec![0; len as usize]);
            self.file.read_exact_at(&mut codes, place + (from - start)).map_err(Error::scratch)?;
            take(codes).map_err(Error::writing)?;
        }
        Ok(())
    }
}
