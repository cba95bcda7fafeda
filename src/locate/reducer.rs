//! Takes the matches in order, writes or counts them, and keeps the state that a checkpoint holds.

use super::circular::{Heads, Seams};
use super::confirm::Match;
use super::counts::Counts;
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
    /// `None` for linear records.
    pub seams: Option<Seams>,
    /// Those of the batch in hand.
    pub matches: u64,
}

impl<T: Send> Report<'_, T> {
    /// `None` ends the batch.
    fn report(&mut self, batch: &Batch, linear: Option<&[Match]>) -> Result<()> {
        let Self { run, pass, rows, results, state: State { counts, head, .. }, seams, matches } = self;
        let heads = Heads { batch, carried: head };
        let mut take = |found: &[Match]| {
            *matches += found.len() as u64;
            if counts.of_patterns.is_empty() {
                let bytes = |found: &Match| rows.bytes_of(batch.title(&batch.pieces[found.piece as usize]), found);
                return match results.is_part() {
                    true => in_order(
                        found,
                        bytes,
                        |some| rows.frames(heads, some),
                        run,
                        |frames| results.write_all(&frames).map_err(Error::writing),
                    ),
                    false => in_order(
                        found,
                        bytes,
                        |some| rows.of_matches(heads, some),
                        run,
                        |items| rows.sink.deliver(items, results),
                    ),
                };
            }
            for found in found {
                counts.add(pass.probes.list[found.probe as usize].pattern, batch.pieces[found.piece as usize].record);
            }
            Ok(())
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
        let counts: Vec<_> = self.state.counts.of_patterns.iter().map(|count| (count.matches, count.records)).collect();
        match self.results.is_part() {
            true => self.results.write_all(&frame(&counts)).map_err(Error::writing),
            false => self.rows.write_counts(&counts, &mut self.results),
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
            self.state.head = Heads { batch, carried: &self.state.head }.to_carry(self.pass.probes.longest);
        }
        self.state.position = batch.end;
        self.state.matches += std::mem::take(&mut self.matches);
        self.state.counts.settle();
        self.results.settle();
        if self.results.is_due() { self.save() } else { Ok(()) }
    }
}

/// Rows are rendered in parallel, and only so many at a time as take a few megabytes.
fn in_order<T: Send>(
    mut matches: &[Match],
    bytes_of: impl Fn(&Match) -> usize,
    render: impl Fn(&[Match]) -> T + Sync,
    run: &Run,
    mut deliver: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    const BYTES_PER_TASK: usize = 1 << 18;
    const TASKS_AT_ONCE: usize = 128;
    while !matches.is_empty() {
        run.stop.check()?;
        let next_task = || {
            let mut bytes = 0;
            let has_room = |found: &&Match| {
                let before = bytes;
                bytes += bytes_of(found);
                before < BYTES_PER_TASK
            };
            matches.split_off(..matches.iter().take_while(has_room).count()).filter(|task| !task.is_empty())
        };
        let tasks: Vec<_> = std::iter::from_fn(next_task).take(TASKS_AT_ONCE).collect();
        let render = &render;
        // This thread takes the first task, and then writes while the pool renders the rest.
        run.pool.in_place_scope_fifo(|scope| {
            let spawn = |&task| {
                let (sender, rows) = crossbeam_channel::bounded(1);
                scope.spawn_fifo(move |_| _ = sender.send(render(task)));
                rows
            };
            let later: Vec<_> = tasks[1..].iter().map(spawn).collect();
            deliver(render(tasks[0]))?;
            later.iter().try_for_each(|rows| deliver(rows.recv().expect("rendering does not panic")))
        })?;
    }
    Ok(())
}
