//! Deals pieces out to the lanes of a vector, so that all lanes end at about the same column.

use crate::bio::alphabet::{PAD, WORD};
use crate::pipeline::Batch;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Long enough that lanes even out, and short enough that a small database makes work for many threads.
const LANE_RESIDUES: usize = 4096;

/// A piece's last block of four columns.
#[derive(Clone, Copy)]
pub struct End {
    pub block: usize,
    pub lane: usize,
    pub piece: u32,
}

pub struct Lanes {
    /// `[column][lane]`. Each piece starts on a block.
    pub codes: Vec<u8>,
    /// By block.
    pub ends: Vec<End>,
}

impl Lanes {
    pub fn new(batch: &Batch, pieces: &[u32], lanes: usize) -> Self {
        let blocks_of = |piece: u32| (batch.pieces[piece as usize].len as usize).div_ceil(WORD);
        let mut longest_first = pieces.to_vec();
        longest_first.sort_unstable_by_key(|&piece| Reverse(blocks_of(piece)));
        let mut shortest_lane: BinaryHeap<_> = (0..lanes).map(|lane| Reverse((0, lane))).collect();
        let mut ends = Vec::with_capacity(pieces.len());
        for piece in longest_first {
            let Reverse((blocks, lane)) = &mut *shortest_lane.peek_mut().expect("a vector has lanes");
            *blocks += blocks_of(piece);
            ends.push(End { block: *blocks - 1, lane: *lane, piece });
        }
        ends.sort_unstable_by_key(|end| end.block);

        let block_bytes = WORD * lanes;
        let mut codes = vec![PAD; ends.last().map_or(0, |end| end.block + 1) * block_bytes];
        for end in &ends {
            let blocks = blocks_of(end.piece);
            let words =
                &batch.text()[batch.pieces[end.piece as usize].start as usize..].as_chunks::<WORD>().0[..blocks];
            for (block, word) in
                codes[(end.block + 1 - blocks) * block_bytes..].chunks_exact_mut(block_bytes).zip(words)
            {
                block.as_chunks_mut().0[end.lane] = *word;
            }
        }
        codes.chunks_exact_mut(block_bytes).for_each(transpose);
        Self { codes, ends }
    }
}

/// From a word for each lane to a row of lanes for each column.
fn transpose(block: &mut [u8]) {
    let mut words = [0u32; 64];
    let lanes = block.len() / WORD;
    words.iter_mut().zip(block.as_chunks().0).for_each(|(word, bytes)| *word = u32::from_le_bytes(*bytes));
    for (column, codes) in block.chunks_exact_mut(lanes).enumerate() {
        codes.iter_mut().zip(&words).for_each(|(code, word)| *code = (word >> (8 * column)) as u8);
    }
}

/// Cuts a list of pieces into shares, each of which fills all lanes at least as far as its longest piece.
pub fn shares<'a>(batch: &Batch, pieces: &'a [u32], lanes: usize) -> Vec<&'a [u32]> {
    let len = |piece: &u32| batch.pieces[*piece as usize].len as usize;
    let mut left: usize = pieces.iter().map(len).sum();
    let (mut shares, mut start, mut residues, mut longest) = (Vec::new(), 0, 0, LANE_RESIDUES);
    for (index, piece) in pieces.iter().enumerate() {
        (residues, longest, left) = (residues + len(piece), longest.max(len(piece)), left - len(piece));
        if left == 0 || (residues >= lanes * longest && left >= lanes * LANE_RESIDUES) {
            shares.push(&pieces[start..=index]);
            (start, residues, longest) = (index + 1, 0, LANE_RESIDUES);
        }
    }
    shares
}

/// Sorts the pieces longest first, and says how many are quicker to score one at a time than in mostly idle lanes.
pub fn sort_out_long(batch: &Batch, pieces: &mut [u32], lanes: usize) -> usize {
    // A column of all lanes takes as long as this many columns of one pair.
    const COLUMN_COST: usize = 12;
    pieces.sort_unstable_by_key(|&piece| Reverse(batch.pieces[piece as usize].len));
    let lens = || pieces.iter().map(|&piece| batch.pieces[piece as usize].len as usize);
    let total: usize = lens().sum();
    let mut alone = 0;
    let costs = lens().chain([0]).map(|longest| {
        let cost = alone + COLUMN_COST * longest.max((total - alone) / lanes);
        alone += longest;
        cost
    });
    costs.enumerate().min_by_key(|&(_, cost)| cost).map_or(0, |(count, _)| count)
}
