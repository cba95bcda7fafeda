//! `--circular` with `--edits`, for a record that spans batches.
//!
//! Its first matches depend on its last letters. So that rows stay in order, the others wait in the spill file until the
//! batch that ends the record.

use super::circular::{Heads, Seam, Zone};
use super::confirm::Match;
use super::pages::Pages;
use super::pass::Pass;
use super::rows::{Rows, frame_of};
use super::stored::Site;
use crate::error::{Error, Result};
use crate::pipeline::{Batch, Results, Run};
use std::io::Write;
use std::os::unix::fs::FileExt;

/// A frame's length comes before it.
const LENGTH: usize = size_of::<u64>();

#[derive(Default)]
pub struct Held {
    /// The spill file has been read up to here. A resumed run reads from its start, and skips the earlier records.
    offset: u64,
    last_ended: Option<u64>,
}

impl Held {
    /// The piece that ends a record which began in an earlier batch. It is given once.
    pub fn ended_by(&mut self, batch: &Batch) -> Option<usize> {
        let first = batch.pieces.first().filter(|piece| piece.offset > 0 && self.last_ended != Some(piece.record))?;
        let piece = batch.pieces.iter().position(|piece| piece.last)?;
        self.last_ended = Some(first.record);
        Some(piece)
    }

    /// Writes the rows that wait for this record.
    pub fn release<T: Send>(&mut self, record: u64, rows: &Rows<T>, results: &mut Results) -> Result<()> {
        let (file, end) = results.with_spill(|spill| Ok((spill.reader()?, spill.extent().len)))?;
        while self.offset < end {
            let mut frame = vec![0; LENGTH];
            file.read_exact_at(&mut frame, self.offset).map_err(Error::scratch)?;
            let len = u64::from_le_bytes(frame[..].try_into().expect("eight bytes")).min(end - self.offset);
            frame.resize(LENGTH + len as usize, 0);
            file.read_exact_at(&mut frame, self.offset).map_err(Error::scratch)?;
            self.offset += frame.len() as u64;
            if postcard::from_bytes(&frame[LENGTH..]) == Ok(record) {
                write_frame(rows, record, &frame, results)?;
            }
        }
        Ok(())
    }
}

/// Hands on the matches at the start of the record that this piece ends.
pub fn for_each_page_of_head(
    pass: &Pass,
    heads: Heads,
    piece: usize,
    run: &Run,
    mut take: impl FnMut(&[Match]) -> Result<()>,
) -> Result<()> {
    let seam = Seam::of(pass, heads, piece);
    let mut pages = Pages::new(seam.starts(Zone::Head));
    std::iter::from_fn(|| pages.next(|starts, lengths, limit| seam.find((starts, lengths), limit, run)))
        .try_for_each(|page| take(&page))
}

/// Writes matches that lie in [`Heads::carried`].
pub fn write_head<T: Send>(rows: &Rows<T>, heads: Heads, matches: &[Match], results: &mut Results) -> Result<()> {
    let site = |&Match { probe, mismatches, start, len, .. }: &Match| {
        let matched = heads.carried[start as usize..][..len as usize].into();
        Site { probe, mismatches, start: start.into(), matched, left: &[], right: &[] }
    };
    let frame = frame_of(heads.batch, 0, matches.iter().map(site).collect());
    write_frame(rows, heads.batch.pieces[0].record, &frame, results)
}

fn write_frame<T: Send>(rows: &Rows<T>, record: u64, frame: &[u8], results: &mut Results) -> Result<()> {
    if results.is_part() {
        return results.write_all(frame).map_err(Error::writing);
    }
    let mut items = Vec::new();
    rows.add_frame(&mut items, record, &frame[LENGTH..]).ok_or_else(|| results.damaged())?;
    rows.sink.deliver(items, results)
}
