//! The highest cell of each tile of one long local pair, on the whole device: the launches of `align_maxima.cuh`.

use super::plan::WARP;
use super::scheme::{Costs, DeviceScheme};
use crate::device::{DevicePointer, Gpu, Grid, Slot};
use crate::error::Result;
use crate::pairwise::Pair;
use crate::pairwise::taken::{Mark, TILE, Taken};
use crate::stop::Stop;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use std::sync::Arc;

/// Windows go to the device together until they have so many tiles along their sides, which take 4 KiB each.
const SIDES_AT_ONCE: usize = 1 << 16;
/// Tiles between two looks at the stop flag: about a tenth of a second on an H100.
const TILES_PER_WAIT: usize = 1 << 20;
const WARPS_PER_MULTIPROCESSOR: usize = 12;

/// One row of tiles of a window. All are counted in tiles.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Band {
    row: u32,
    first_column: u32,
    columns: u32,
    /// Bands of the window above this one.
    delay: u32,
    /// Where the window's top border lies.
    top: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Maxima {
    costs: Costs,
    query: DevicePointer,
    subject: DevicePointer,
    bands: DevicePointer,
    tops: DevicePointer,
    lefts: DevicePointer,
    corners: DevicePointer,
    first_marks: DevicePointer,
    marks: DevicePointer,
    maxima: DevicePointer,
    down: u32,
    diagonal: u32,
}

/// Both sequences fill whole tiles. Gives the maxima column by column.
pub fn tile_maxima(gpu: &Arc<Gpu>, pair: &Pair, taken: &Taken) -> Result<Vec<i32>> {
    let (slot, down, across) = (&Slot::new(gpu)?, pair.query.len() / TILE, pair.subject.len() / TILE);
    let scheme = DeviceScheme::new(slot, pair.scoring, pair.ends)?;
    let (kernel, text) = (scheme.kernel(slot, "maxima", 1)?, slot.buffer_of(&[pair.query, pair.subject].concat())?);
    let mut maxima = slot.allocate::<i32>(down * across)?;
    slot.zero(&mut maxima, 0..down * across)?;
    let (first_marks, marks) = listed(taken, down, across);
    let (first_marks, marks) = (slot.buffer_of(&first_marks)?, slot.buffer_of(&marks)?);
    let mut windows = &windows(pair, WARPS_PER_MULTIPROCESSOR * gpu.multiprocessors)[..];
    while !windows.is_empty() {
        let (mut bands, mut top) = (Vec::new(), 0);
        while bands.len() + top < SIDES_AT_ONCE
            && let Some([rows, columns]) = windows.split_off_first()
        {
            let (first_column, len) = (columns.start as u32, columns.len() as u32);
            let band = |(delay, row): (u32, usize)| Band {
                row: row as u32,
                first_column,
                columns: len,
                delay,
                top: top as u32,
            };
            bands.extend((0..).zip(rows.clone()).map(band));
            top += columns.len();
        }
        let (lefts, corners) = (top * TILE, (top + bands.len()) * TILE);
        let (listed, mut borders) = (slot.buffer_of(&bands)?, slot.allocate::<[i32; 2]>(corners + bands.len())?);
        slot.zero(&mut borders, 0..corners + bands.len())?;
        let parameters = Maxima {
            costs: scheme.costs,
            query: text.pointer(),
            subject: text.pointer_at(down * TILE),
            bands: listed.pointer(),
            tops: borders.pointer(),
            lefts: borders.pointer_at(lefts),
            corners: borders.pointer_at(corners),
            first_marks: if taken.0.is_empty() { DevicePointer::default() } else { first_marks.pointer() },
            marks: marks.pointer(),
            maxima: maxima.pointer(),
            down: down as u32,
            diagonal: 0,
        };
        let grid = Grid { blocks: bands.len(), threads: WARP, shared_bytes: scheme.shared_bytes(1) };
        for diagonal in 0..bands.iter().map(|band| band.delay + band.columns).fold(0, u32::max) {
            // SAFETY: the bands lie in the pair, and the borders were sized above for these bands and their windows.
            unsafe { slot.launch(&kernel, grid, &Maxima { diagonal, ..parameters }) }?;
            if (diagonal as usize + 1).is_multiple_of(TILES_PER_WAIT.div_ceil(bands.len().max(1 << 9))) {
                slot.wait()?;
                pair.stop.map_or(Ok(()), Stop::check)?;
            }
        }
        slot.wait()?;
    }
    slot.download(&maxima, 0..down * across)
}

/// Rows and columns, in tiles. A narrow matrix has too few tiles on an antidiagonal for these warps, so its longer
/// side is cut. The windows overlap by the longest span of an alignment, so each cell is right in one of them.
fn windows(pair: &Pair, warps: usize) -> Vec<[Range<usize>; 2]> {
    let (down, across) = (pair.query.len() / TILE, pair.subject.len() / TILE);
    let (short, long, scoring) = (down.min(across), down.max(across), pair.scoring);
    let gaps = (short * scoring.matrix.highest().max(0) as usize).div_ceil(scoring.gap_extend.max(1) as usize);
    let span = if scoring.gap_extend == 0 { long } else { short + gaps };
    let step = long.div_ceil(warps.div_ceil(short)).min(SIDES_AT_ONCE / 16).max(2 * span);
    let cuts = (0..long).step_by(step).map(|start| start.saturating_sub(span)..long.min(start + step));
    cuts.map(|cut| if down < across { [0..down, cut] } else { [cut, 0..across] }).collect()
}

/// For each tile where its marks start, and the marks. Each tile's end with one that lies in no column.
fn listed(taken: &Taken, down: usize, across: usize) -> (Vec<u32>, Vec<Mark>) {
    let end = Mark { column: u16::MAX, row: 0 };
    let (mut first_marks, mut marks) = (vec![0; if taken.0.is_empty() { 1 } else { down * across }], vec![end]);
    for (&(column, row), own) in &taken.0 {
        first_marks[column * down + row] = marks.len() as u32;
        marks.extend(own.iter().chain([&end]));
    }
    (first_marks, marks)
}
