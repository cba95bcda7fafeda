//! Scores pairs that each have a matrix of their own, for the correction for composition.

use super::launcher::{MODULE, Pair, RESCORE_SHARED, Rescore, rescore_grid};
use crate::bio::alphabet::{CODES, PAD};
use crate::bio::scoring::Scoring;
use crate::device::{Buffer, Gpu, HostBuffer, Kernel, Slot};
use crate::error::Result;
use crate::stop::Stop;
use std::collections::HashMap;
use std::sync::Arc;

const LONGEST: usize = 1 << 16;
const PAIRS_AT_ONCE: usize = 1 << 13;
const BORDER_COLUMNS: usize = 1 << 23;
const MATRIX_BYTES: usize = CODES * size_of::<[i16; 32]>();
const STAGED_BYTES: usize = 40 << 20;

/// All pairs of one call have the same gap costs.
pub struct OwnPair<'a> {
    pub query: &'a [u8],
    pub subject: Vec<u8>,
    pub scoring: Scoring,
}

impl OwnPair<'_> {
    pub fn suits_gpu(&self) -> bool {
        self.scoring.matrix.profile().is_none() && self.query.len().max(self.subject.len()) <= LONGEST
    }

    pub fn cells(&self) -> usize {
        self.query.len() * self.subject.len()
    }

    /// The most that it takes of the staged bytes.
    fn bytes(&self) -> usize {
        MATRIX_BYTES + 4 * self.query.len() + self.subject.len().next_multiple_of(4)
    }
}

pub struct OwnPairScorer {
    slot: Slot,
    kernel: Kernel,
    /// The pairs' matrices and then their sequences, here and on the device.
    staged: (HostBuffer, Buffer<u8>),
    pairs: Buffer<Pair>,
    scores: Buffer<u32>,
    borders: Buffer<u64>,
    counter: Buffer<u32>,
}

impl OwnPairScorer {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let slot = Slot::urgent(gpu)?;
        Ok(Self {
            kernel: gpu.kernel(&MODULE, "rescore", RESCORE_SHARED)?,
            staged: (HostBuffer::new(STAGED_BYTES)?, slot.allocate(STAGED_BYTES)?),
            pairs: slot.allocate(PAIRS_AT_ONCE)?,
            scores: slot.allocate(PAIRS_AT_ONCE)?,
            borders: slot.allocate(BORDER_COLUMNS)?,
            counter: slot.allocate(1)?,
            slot,
        })
    }

    /// Each pair must suit a GPU. The costliest should come first.
    pub fn scores(&mut self, mut pairs: &[&OwnPair], stop: &Stop) -> Result<Vec<i32>> {
        let mut scores = Vec::with_capacity(pairs.len());
        while !pairs.is_empty() {
            stop.check()?;
            let mut bytes = 0;
            let fitting = pairs.iter().take(PAIRS_AT_ONCE).take_while(|pair| {
                bytes += pair.bytes();
                bytes <= STAGED_BYTES
            });
            let some = pairs.split_off(..fitting.count()).expect("no more than there are");
            scores.extend(self.launch(some)?.into_iter().map(|score| score as i32));
        }
        Ok(scores)
    }

    fn launch(&mut self, some: &[&OwnPair]) -> Result<Vec<u32>> {
        let (slot, (host, device)) = (&self.slot, &mut self.staged);
        let (mut query_starts, mut pairs) = (HashMap::new(), Vec::with_capacity(some.len()));
        let mut end = some.len() * MATRIX_BYTES;
        for (place, OwnPair { query, subject, scoring }) in some.iter().enumerate() {
            let start = *query_starts.entry(query.as_ptr_range()).or_insert_with(|| {
                let rows: &mut [u32] = bytemuck::cast_slice_mut(&mut host[end..][..4 * query.len()]);
                rows.iter_mut().zip(*query).for_each(|(row, &code)| *row = code.into());
                end += 4 * query.len();
                (end / 4 - query.len()) as u32
            });
            let (query_len, subject_len) = (query.len() as u32, subject.len() as u32);
            pairs.push(Pair { query: start, query_len, subject: end as u32, subject_len });
            host[place * MATRIX_BYTES..][..MATRIX_BYTES].copy_from_slice(bytemuck::bytes_of(scoring.matrix.rows()));
            host[end..][..subject.len()].copy_from_slice(subject);
            host[end..][subject.len()..subject.len().next_multiple_of(4)].fill(PAD);
            end += subject.len().next_multiple_of(4);
        }
        slot.upload_pinned(host, end, device)?;
        slot.upload(&pairs, &mut self.pairs)?;
        slot.zero(&mut self.counter, 0..1)?;
        let (grid, border_len) = rescore_grid(&pairs, self.borders.len(), &slot.gpu);
        let Scoring { gap_open, gap_extend, .. } = some[0].scoring;
        let parameters = Rescore {
            text: device.pointer(),
            queries: device.pointer(),
            matrix: device.pointer(),
            rows_per_pair: CODES as u64,
            pairs: self.pairs.pointer(),
            scores: self.scores.pointer(),
            borders: self.borders.pointer(),
            next_pair: self.counter.pointer(),
            pair_count: pairs.len() as u32,
            border_len,
            first_gap: gap_open + gap_extend,
            extend: gap_extend,
        };
        // SAFETY: the pairs lie in what was just uploaded, and the grid has no more warps than there are borders.
        unsafe { slot.launch(&self.kernel, grid, &parameters) }?;
        slot.download(&self.scores, 0..pairs.len())
    }
}
