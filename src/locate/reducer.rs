//! Takes the matches in order, writes or counts them, and keeps the state that a checkpoint holds.

use super::circular::{Heads, Seams};
use super::confirm::{Match, Owners};
use super::counts::{Counts, Slots};
use super::held::{self, Held};
use super::in_order::in_order;
use super::pass::Pass;
use super::rows::Rows;
use crate::error::{Error, Result};
use crate::pipeline::{Batch, Position, Reducer, Results, Run, frame};
use std::io::Write;

/// A stored format: see [`Results::resumed`].
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct State {
    pub position: Position,
    pub matches: u64,
    /// Empty without `--count`.
    pub counts: Counts,
    /// With `--circular`, the start of the record that `position` lies in.
    pub head: Vec<u8>,
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.position.fmt(f)
    }
}

pub struct Report<'a, T> {
    pub run: &'a Run,
    pub pass: &'a Pass,
    pub rows: Rows<'a, T>,
    pub results: Results<'a>,
    pub state: State,
    /// `None` without `--count`.
    pub slots: Option<Slots>,
    /// `None` for linear records.
    pub seams: Option<Seams>,
    pub held: Held,
    /// Those of the batch in hand.
    pub matches: u64,
}

impl<T: Send> Report<'_, T> {
    /// `None` ends the batch.
    fn report(&mut self, batch: &Batch, linear: Option<&[Match]>) -> Result<()> {
        let Self { run, pass, rows, results, state: State { counts, head, .. }, slots, seams, held, matches } = self;
        let heads = Heads { batch, carried: head };
        let mut count = |slots: Slots, found: &[Match]| {
            for found in found {
                let (pattern, record) =
                    (pass.probes.list[found.probe as usize].pattern, batch.pieces[found.piece as usize].record);
                counts.add(pattern, record);
                slots
                    .by_mismatches(pattern as usize)
                    .nth(found.mismatches.into())
                    .into_iter()
                    .for_each(|slot| counts.add(slot as u32, record));
            }
        };
        let holds = pass.reach.owners == Owners::OneOrSeam;
        if let Some(piece) = holds.then(|| held.ended_by(batch)).flatten() {
            held::for_each_page_of_head(pass, heads, piece, run, |found| {
                *matches += found.len() as u64;
                match *slots {
                    Some(slots) => count(slots, found),
                    None => held::write_head(rows, heads, found, results)?,
                }
                Ok(())
            })?;
            if slots.is_none() {
                held.release(batch.pieces[piece].record, rows, results)?;
            }
        }
        let unfinished =
            batch.pieces.last().filter(|piece| holds && !piece.last).map_or(u64::MAX, |piece| piece.record);
        let mut take = |found: &[Match]| {
            *matches += found.len() as u64;
            if let Some(slots) = *slots {
                count(slots, found);
                return Ok(());
            }
            let (due, early) =
                found.split_at(found.partition_point(|found| batch.pieces[found.piece as usize].record < unfinished));
            let bytes = |found: &Match| rows.bytes_of(batch.title(&batch.pieces[found.piece as usize]), found);
            let frames = |some: &[Match]| rows.frames(heads, some);
            match results.is_part() {
                true => in_order(due, bytes, frames, run, |frames| results.write_all(&frames).map_err(Error::writing)),
                false => in_order(
                    due,
                    bytes,
                    |some| rows.of_matches(heads, some),
                    run,
                    |items| rows.sink.deliver(items, results),
                ),
            }?;
            in_order(early, bytes, frames, run, |frames| results.with_spill(|spill| spill.write_all(&frames)))
        };
        match seams {
            Some(seams) => seams.merge((pass, run), heads, linear, take),
            None => take(linear.unwrap_or_default()),
        }
    }

    /// Saves the state at the end of the last whole batch.
    pub fn save(&mut self) -> Result<()> {
        self.state.counts.roll_back();
        self.results.save(&self.state)
    }

    pub fn write_counts(&mut self) -> Result<()> {
        let (Some(slots), counts) = (self.slots, self.state.counts.totals()) else { return Ok(()) };
        match self.results.is_part() {
            true => self.results.write_all(&frame(&counts)).map_err(Error::writing),
            false => self.rows.write_counts(slots, &counts, &mut self.results),
        }
    }
}

impl<T: Send> Reducer<Vec<Match>> for Report<'_, T> {
    fn take(&mut self, batch: &Batch, found: Vec<Match>) -> Result<()> {
        self.report(batch, Some(&found))
    }

    fn end_batch(&mut self, batch: &Batch) -> Result<()> {
        self.report(batch, None)?;
        if self.seams.is_some() {
            self.state.head = Heads { batch, carried: &self.state.head }.to_carry(self.pass.head_len());
        }
        self.state.position = batch.end;
        self.state.matches += std::mem::take(&mut self.matches);
        self.state.counts.settle();
        self.results.settle();
        if self.results.is_due() { self.save() } else { Ok(()) }
    }
}
