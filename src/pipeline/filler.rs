//! Encodes a planned batch into a buffer on several threads, while the packer plans the next.

use super::{Batch, Run};
use crate::bio::alphabet::PAD;
use crate::device::HostBuffer;
use crate::error::{Error, Result};
use crate::input::Parsed;
use crate::stop::Stop;
use crossbeam_channel::{Receiver, Sender, unbounded};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// Residues of a parsed slice, and the padding that follows them in the batch.
pub struct Fragment {
    pub parsed: Arc<Parsed>,
    pub range: Range<usize>,
    pub padding: usize,
}

pub struct Plan {
    /// Still without its buffer.
    pub batch: Batch,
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

    pub fn fill(&mut self, Plan { mut batch, copies }: Plan, run: &Run, stop: &Stop) -> Result<Batch> {
        let mut buffer = self.take_buffer(stop)?;
        let mut rest = &mut buffer[..];
        let copies: Vec<_> = (copies.into_iter())
            .map(|copy| {
                (rest.split_off_mut(..copy.range.len() + copy.padding).expect("the plan fits the buffer"), copy)
            })
            .collect();
        let copy = |(target, copy): (&mut [u8], Fragment)| {
            let (residues, padding) = target.split_at_mut(copy.range.len());
            copy.parsed.write_codes(copy.range, residues);
            padding.fill(PAD);
        };
        run.stats.time("copy_to_batches", || run.pool.install(|| copies.into_par_iter().for_each(copy)));
        (batch.buffer, batch.pool) = (Some(buffer), Some(self.give_back.clone()));
        Ok(batch)
    }

    fn take_buffer(&mut self, stop: &Stop) -> Result<HostBuffer> {
        if self.returned.is_empty() && self.unallocated > 0 {
            self.unallocated -= 1;
            return HostBuffer::new(self.capacity);
        }
        stop.receive(&self.returned)?.ok_or(Error::Stopped)
    }
}
