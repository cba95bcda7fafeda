//! The highest cell of each tile of one long local pair, on the whole device: the launches of `align_maxima.cuh`.
//!
//! The longer sequence is cut into windows, which are swept side by side. Local scores soon forget where a sweep began,
//! so a window guesses its first column from a short lead. Where the window before it ends with another column, or a
//! 16-bit cell grows too high, it is stale, and is swept again from that column in 32-bit cells.

use super::plan::{STRIP, WARP};
use super::scheme::{Arena, Costs, DeviceScheme, MODULE};
use crate::bio::alphabet::PAD;
use crate::bio::scoring::Scoring;
use crate::device::{DevicePointer, Gpu, Grid, Slot};
use crate::error::Result;
use crate::pairwise::taken::{Mark, Taken};
use crate::pairwise::{Ends, Pair};
use crate::stop::Stop;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use std::sync::Arc;

const BAND: usize = WARP * STRIP;
/// Columns between two looks at a warp's cells. A lead is a multiple of this.
const CHUNK: usize = 2 * WARP;
const SEAT_BYTES: usize = 2 * WARP * 20;
/// One for each scheduler of a multiprocessor, so that all have an equal load.
const BLOCK_WARPS: usize = 4;
const TICKETS_PER_WARP: usize = 4;
/// Longer than most repeats.
const LEAD: usize = 2048;
/// This and the cells of a launch bound the time between two looks at the stop flag.
const WIDEST: usize = 1 << 19;
const CELLS_PER_LAUNCH: usize = 1 << 39;
/// Of the windows that are swept together. Their borders take 8 bytes a column.
const COLUMNS_AT_ONCE: usize = 1 << 25;
/// See `halves.cuh`.
const HIGHEST_HALF: i32 = 0x7bff / 2;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Parameters {
    costs: Costs,
    query: DevicePointer,
    subject: DevicePointer,
    windows: DevicePointer,
    entering: DevicePointer,
    leaving: DevicePointer,
    borders: DevicePointer,
    progress: DevicePointer,
    next_ticket: DevicePointer,
    stale: DevicePointer,
    marks: DevicePointer,
    maxima: DevicePointer,
    row_stride: u64,
    column_stride: u64,
    down: u32,
    across: u32,
    side: u32,
    bands: u32,
    width: u32,
    lead: u32,
    kept: u32,
    window_count: u32,
    mark_count: u32,
    end_ticket: u32,
    resumes: u32,
    halves: InHalves,
}

/// Each value in both 16-bit halves, the low one doubled.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct InHalves {
    zero: [i16; 2],
    ceiling: [i16; 2],
    first_gap: [i16; 2],
    extend: [i16; 2],
    minus_extend: [i16; 2],
}

impl InHalves {
    /// `None` if the doubled scores do not fit a byte, or leave the cells little room.
    fn new(&Scoring { ref matrix, gap_open, gap_extend }: &Scoring) -> Option<Self> {
        let zero = gap_open + 2 * gap_extend - matrix.lowest();
        let ceiling = HIGHEST_HALF - 2 * CHUNK as i32 * matrix.highest().max(0);
        let both = |value: i32| [2 * value as i16, value as i16];
        (matrix.lowest() >= -64 && matrix.highest() < 64 && 2 * zero < ceiling).then(|| Self {
            zero: both(zero),
            ceiling: both(ceiling),
            first_gap: both(gap_open + gap_extend),
            extend: both(gap_extend),
            minus_extend: both(-gap_extend),
        })
    }
}

/// How a matrix is cut.
#[derive(Clone, Copy)]
pub struct Windows {
    /// A multiple of a band's rows.
    pub width: usize,
    pub lead: usize,
    /// An even number.
    pub at_once: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    GuessInHalves,
    Guess,
    Resume,
}

/// Serves one pair. It keeps its memory between sweeps, since freeing any waits for the whole device.
pub struct TileMaxima {
    slot: Slot,
    is_transposed: bool,
    scoring: Scoring,
    scheme: DeviceScheme,
    /// If 16-bit cells suit the scheme.
    doubled: Option<DeviceScheme>,
    /// As many as the device runs at once.
    pub warps: usize,
    block_warps: usize,
    /// For checks, whose pairs are small.
    pub windows: Option<Windows>,
    text: Arena<u8>,
    cells: Arena<[i32; 2]>,
    marks: Arena<u64>,
    maxima: Arena<i32>,
    listed: Arena<u32>,
    /// The next ticket, which windows are stale, and each ticket's progress.
    counters: Arena<u32>,
}

impl TileMaxima {
    pub fn new(gpu: &Arc<Gpu>, pair: &Pair) -> Result<Self> {
        let (slot, is_transposed) = (Slot::new(gpu)?, pair.query.len() > pair.subject.len());
        let matrix = if is_transposed { pair.scoring.matrix.transposed() } else { pair.scoring.matrix.clone() };
        let scoring = Scoring { matrix, ..*pair.scoring };
        let scheme = DeviceScheme::new(&slot, &scoring, Ends::Local)?;
        let doubled =
            InHalves::new(&scoring).map(|_| Scoring { matrix: scoring.matrix.map(|score| 2 * score), ..scoring });
        let fitting = gpu.shared_memory / (scheme.shared_bytes(1) + SEAT_BYTES);
        let block_warps = fitting.min(BLOCK_WARPS);
        let (windows, text, cells, marks, maxima, listed, counters) = Default::default();
        Ok(Self {
            doubled: doubled.map(|doubled| DeviceScheme::new(&slot, &doubled, Ends::Local)).transpose()?,
            warps: gpu.multiprocessors * (fitting / block_warps * block_warps),
            block_warps,
            slot,
            is_transposed,
            scoring,
            scheme,
            windows,
            text,
            cells,
            marks,
            maxima,
            listed,
            counters,
        })
    }

    /// Enough windows to fill the device, unless their leads would cost too much.
    fn windows_for(&self, query: &[u8], columns: usize) -> Windows {
        let lead = self.scoring.longest_span(query).unwrap_or(LEAD).clamp(1, LEAD).next_multiple_of(CHUNK);
        let bands = query.len().div_ceil(BAND);
        let wanted = if bands >= self.warps { 1 } else { 2 * (TICKETS_PER_WARP * self.warps / bands) };
        let widest = columns.div_ceil(columns.div_ceil(WIDEST));
        let width = columns.min(COLUMNS_AT_ONCE).div_ceil(wanted).min(widest).max(4 * lead).next_multiple_of(BAND);
        let at_once = wanted.min(COLUMNS_AT_ONCE / width).min(columns.div_ceil(width)).next_multiple_of(2);
        Windows { width, lead, at_once }
    }

    /// Both sequences fill whole tiles, whose `side` is 64, 128, 256 or 512. Gives the maxima column by column.
    pub fn sweep(&mut self, pair: &Pair, taken: &Taken, side: usize) -> Result<Vec<i32>> {
        let (query, subject) = if self.is_transposed { (pair.subject, pair.query) } else { (pair.query, pair.subject) };
        let Windows { width, lead, at_once } = self.windows.unwrap_or_else(|| self.windows_for(query, subject.len()));
        let (down, across, count) = (query.len() / side, subject.len() / side, subject.len().div_ceil(width));
        let (rows, kept) = (query.len().next_multiple_of(BAND), at_once + 1);
        let mut text = vec![PAD; rows + lead + count.next_multiple_of(2) * width];
        text[..query.len()].copy_from_slice(query);
        text[rows + lead..][..subject.len()].copy_from_slice(subject);
        let (slot, keys) = (&self.slot, self.keys(taken, side, lead));
        let cells = self.cells.with_room(slot, 2 * kept * rows + at_once * (lead + width))?;
        let text = self.text.holding(slot, &text)?;
        let (row_stride, column_stride) = if self.is_transposed { (across as u64, 1) } else { (1, down as u64) };
        let parameters = Parameters {
            query: text.pointer(),
            subject: text.pointer_at(rows),
            entering: cells.pointer(),
            leaving: cells.pointer_at(kept * rows),
            borders: cells.pointer_at(2 * kept * rows),
            marks: self.marks.holding(slot, &keys)?.pointer(),
            maxima: self.maxima.with_room(slot, down * across)?.pointer(),
            row_stride,
            column_stride,
            down: down as u32,
            across: across as u32,
            side: side as u32,
            bands: (rows / BAND) as u32,
            width: width as u32,
            lead: lead as u32,
            kept: kept as u32,
            mark_count: keys.len() as u32 - 1,
            halves: InHalves::new(&self.scoring).unwrap_or(InHalves::zeroed()),
            ..Zeroable::zeroed()
        };
        slot.zero(cells, 0..2 * kept * rows)?;
        slot.wait()?;
        for first in (0..count).step_by(at_once) {
            self.settle(first..count.min(first + at_once), parameters, pair.stop)?;
        }
        self.slot.download(self.maxima.with_room(&self.slot, down * across)?, 0..down * across)
    }

    /// The marks as the kernel has them.
    fn keys(&self, taken: &Taken, side: usize, lead: usize) -> Vec<u64> {
        let cells = taken.0.iter().flat_map(|(place, marks)| {
            let cell =
                |mark: &Mark| (place.1 * side + usize::from(mark.row), place.0 * side + usize::from(mark.column));
            marks.iter().map(cell).map(|(row, column)| if self.is_transposed { (column, row) } else { (row, column) })
        });
        let key = |(row, column): (usize, usize)| ((row / STRIP) << 44 | (lead + column) << 4 | (row % STRIP)) as u64;
        let mut keys: Vec<_> = cells.map(key).chain([u64::MAX]).collect();
        keys.sort_unstable();
        keys
    }

    /// Sweeps these windows until each has started from the column that the one before it ends with.
    fn settle(&mut self, windows: Range<usize>, parameters: Parameters, stop: Option<&Stop>) -> Result<()> {
        let (all, bands) = (Vec::from_iter(windows.map(|window| window as u32)), parameters.bands as usize);
        // Pairs that each fill the device take turns, so that the CPU can start on the first.
        let (gpu, is_short) =
            (self.slot.gpu.clone(), bands * BAND * all.len() * parameters.width as usize <= CELLS_PER_LAUNCH);
        let _turn = (is_short && bands * all.len() >= 2 * self.warps).then(|| gpu.take_turn());
        let mut stale = if bands >= self.warps {
            // One window fills the device, and two such long sequences seldom let a guess be right.
            self.pass(Pass::Resume, &[], &all, parameters, stop).map(|_| vec![true; all.len()])?
        } else if self.doubled.is_some() && parameters.mark_count == 0 {
            let pairs = Vec::from_iter(all.iter().copied().step_by(2));
            self.pass(Pass::GuessInHalves, &pairs, &all, parameters, stop)?
        } else {
            self.pass(Pass::Guess, &all, &all, parameters, stop)?
        };
        while stale.contains(&true) {
            // Only the first is sure to stay right. Later ones go along as far as the device has room.
            let some = all.iter().zip(&mut stale).filter(|(_, is_stale)| **is_stale).take(self.warps.div_ceil(bands));
            let some =
                Vec::from_iter(some.filter_map(|(&window, is_stale)| std::mem::take(is_stale).then_some(window)));
            let changed = self.pass(Pass::Resume, &some, &all, parameters, stop)?;
            stale.iter_mut().zip(changed).for_each(|(is_stale, is_changed)| *is_stale |= is_changed);
        }
        Ok(())
    }

    /// Sweeps `some` windows, hands on the columns of `all`, and says which of all have become stale.
    fn pass(
        &mut self,
        pass: Pass,
        some: &[u32],
        all: &[u32],
        common: Parameters,
        stop: Option<&Stop>,
    ) -> Result<Vec<bool>> {
        let slot = &self.slot;
        let (scheme, task) = match self.doubled.as_ref().filter(|_| pass == Pass::GuessInHalves) {
            Some(doubled) => (doubled, "maxima_in_halves"),
            None => (&self.scheme, "maxima"),
        };
        let (bands, kept) = (common.bands as usize, common.kept as usize);
        let (tickets, shared_bytes) = (bands * some.len(), self.block_warps * (scheme.shared_bytes(1) + SEAT_BYTES));
        let listed = self.listed.with_room(slot, 2 * kept)?;
        slot.upload(&[some, all].concat(), listed)?;
        let counters = self.counters.with_room(slot, kept + 1 + bands * kept)?;
        slot.zero(counters, 0..kept + 1 + tickets)?;
        let parameters = Parameters {
            costs: scheme.costs,
            windows: listed.pointer(),
            window_count: some.len() as u32,
            next_ticket: counters.pointer(),
            stale: counters.pointer_at(1),
            progress: counters.pointer_at(kept + 1),
            resumes: (pass == Pass::Resume).into(),
            ..common
        };
        let (kernel, hand_on) = (scheme.kernel(slot, task, shared_bytes)?, slot.gpu.kernel(&MODULE, "hand_on", 0)?);
        let most = (CELLS_PER_LAUNCH / (BAND * common.width as usize)).max(2 * self.warps);
        for first in (0..tickets).step_by(most) {
            stop.map_or(Ok(()), Stop::check)?;
            let end = tickets.min(first + most);
            slot.upload(&[first as u32], counters)?;
            let grid = Grid {
                blocks: self.warps.min(end - first).div_ceil(self.block_warps),
                threads: self.block_warps * WARP,
                shared_bytes,
            };
            // SAFETY: the text holds these windows, and the cells and counters were sized for `kept` of them.
            unsafe { slot.launch(&kernel, grid, &Parameters { end_ticket: end as u32, ..parameters }) }?;
            slot.wait()?;
        }
        let parameters = Parameters { windows: listed.pointer_at(some.len()), ..parameters };
        // SAFETY: as above.
        unsafe {
            slot.launch(&hand_on, Grid { blocks: bands * all.len(), threads: BAND, shared_bytes: 0 }, &parameters)
        }?;
        let stale = slot.download(counters, 1..1 + kept)?;
        Ok(all.iter().map(|&window| stale[window as usize % kept] != 0).collect())
    }
}
