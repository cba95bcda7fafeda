//! Turns the packer's plans into batches, each on several threads and several at a time.

use super::{Batch, Piece, Run};
use crate::bio::alphabet::PAD;
use crate::device::HostBuffer;
use crate::error::{Error, Result};
use crate::input::{Parsed, ParsedRecord};
use crate::stop::Stop;
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use std::ops::Range;
use std::sync::Arc;
use std::thread::Scope;

/// A batch waits for its slowest thread, which has often lost its core to a producer. The others go on meanwhile.
const FILLED_AT_ONCE: usize = 3;

/// Residues of a parsed slice, and the padding that follows them in the batch.
pub struct Fragment {
    pub parsed: Arc<Parsed>,
    pub range: Range<usize>,
    pub padding: usize,
}

/// A piece, and any whole records that follow it both in its slice and in the batch.
pub struct Series {
    pub first: Piece,
    pub followers: Option<(Arc<Parsed>, Range<usize>)>,
}

pub struct Plan {
    /// Still without its pieces and its buffer.
    pub batch: Batch,
    pub series: Vec<Series>,
    pub copies: Vec<Fragment>,
}

/// Owns the batch buffers, and allocates them as they are first needed.
pub struct Filler {
    returned: Receiver<HostBuffer>,
    give_back: Sender<HostBuffer>,
    unallocated: usize,
    capacity: usize,
}

impl Filler {
    pub fn new(buffers: usize, capacity: usize) -> Self {
        let (give_back, returned) = unbounded();
        Self { returned, give_back, unallocated: buffers, capacity }
    }

    pub fn fill(&mut self, plan: Plan, run: &Run, stop: &Stop) -> Result<Batch> {
        Ok(self.give_buffer(plan, stop)?.carry_out(run))
    }

    /// The batches come in the order of their plans.
    pub fn fill_all<'scope>(
        mut self,
        scope: &'scope Scope<'scope, '_>,
        plans: Receiver<Result<Plan>>,
        run: &'scope Run,
        stop: &'scope Stop,
    ) -> impl Iterator<Item = Result<Batch>> {
        let (to_threads, work) = bounded::<(Plan, Sender<Batch>)>(0);
        for work in std::iter::repeat_n(work, FILLED_AT_ONCE) {
            scope.spawn(move || work.into_iter().try_for_each(|(plan, done)| done.send(plan.carry_out(run)).ok()));
        }
        let (in_order, outcomes) = bounded(FILLED_AT_ONCE);
        let mut begin = move |plan: Result<Plan>| {
            let (done, outcome) = bounded(1);
            to_threads.send((self.give_buffer(plan?, stop)?, done)).map_err(|_| Error::Stopped)?;
            Ok(outcome)
        };
        scope.spawn(move || plans.into_iter().try_for_each(|plan| in_order.send(begin(plan)).ok()));
        outcomes.into_iter().map(|outcome: Result<Receiver<_>>| outcome?.recv().map_err(|_| Error::Stopped))
    }

    fn give_buffer(&mut self, mut plan: Plan, stop: &Stop) -> Result<Plan> {
        let buffer = if self.returned.is_empty() && self.unallocated > 0 {
            self.unallocated -= 1;
            HostBuffer::new(self.capacity)?
        } else {
            stop.receive(&self.returned)?.ok_or(Error::Stopped)?
        };
        (plan.batch.buffer, plan.batch.pool) = (Some(buffer), Some(self.give_back.clone()));
        Ok(plan)
    }
}

impl Plan {
    fn carry_out(self, run: &Run) -> Batch {
        let Self { mut batch, series, copies } = self;
        let mut rest = &mut batch.buffer.as_mut().expect("the plan was given a buffer")[..];
        let fill = || {
            run.pool.in_place_scope(|scope| {
                for Fragment { parsed, range, padding } in copies {
                    let target = rest.split_off_mut(..range.len() + padding).expect("the plan fits the buffer");
                    scope.spawn(move |_| {
                        let (residues, padding) = target.split_at_mut(range.len());
                        parsed.write_codes(range, residues);
                        padding.fill(PAD);
                    });
                }
                list_pieces(series)
            })
        };
        batch.pieces = run.stats.time("copy_to_batches", fill);
        batch
    }
}

fn list_pieces(series: Vec<Series>) -> Vec<Piece> {
    let followers: usize = series.iter().flat_map(|series| &series.followers).map(|(_, places)| places.len()).sum();
    let mut pieces = Vec::with_capacity(series.len() + followers);
    for Series { first, followers } in series {
        pieces.push(first);
        let Some((parsed, places)) = followers else { continue };
        let first_start = parsed.records[places.start - 1].start;
        pieces.extend(parsed.records[places].iter().enumerate().map(|(place, &ParsedRecord { start, len, title })| {
            let (start, record) = (first.start + (start - first_start), first.record + 1 + place as u64);
            Piece { start, len, record, title, ..first }
        }));
    }
    pieces
}
