//! One long pair on the whole device. The device fills the large blocks of [`crate::pairwise::grid`], and the host
//! the few small ones along the path.

use super::plan::WARP;
use super::scheme::{Arena, Costs, DeviceScheme};
use crate::bio::alphabet::{PAD, WORD};
use crate::device::{DevicePointer, Grid, Slot};
use crate::error::Result;
use crate::pairwise::Pair;
use crate::pairwise::ends::End;
use crate::pairwise::grid::{Block, Filler, Lines, OnCpu};
use crate::pairwise::tile::{Edge, MOST_ROWS};
use crate::stop::Stop;
use bytemuck::{Pod, Zeroable};

/// The side of the kernel's tiles. In a block of so many rows, the lines are multiples of it apart.
pub const TILE: usize = MOST_ROWS;
const LAUNCHES_PER_WAIT: usize = 256;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct TileRow {
    score: i32,
    row: u32,
    column: u32,
    corner: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Tiles {
    costs: Costs,
    query: DevicePointer,
    subject: DevicePointer,
    top: DevicePointer,
    left: DevicePointer,
    tile_rows: DevicePointer,
    top_lines: DevicePointer,
    left_lines: DevicePointer,
    rows: u32,
    columns: u32,
    rows_apart: u32,
    columns_apart: u32,
    diagonal: u32,
    first_tile_row: u32,
}

/// A stream and its memory.
pub struct Workspace {
    slot: Slot,
    text: Arena<u8>,
    /// The top border, the left one, the rows of tiles, and the lines.
    edges: Arena<Edge>,
}

impl Workspace {
    pub fn new(slot: Slot) -> Self {
        Self { slot, text: Arena::default(), edges: Arena::default() }
    }
}

pub struct Spread<'a> {
    pub workspace: &'a mut Workspace,
    pub scheme: &'a DeviceScheme,
    /// A block with fewer rows or columns is left to the CPU. At least [`TILE`].
    pub least_side: usize,
}

impl Filler for Spread<'_> {
    fn fill(&mut self, pair: &Pair, block: &mut Block, lines: Option<&mut Lines>) -> Result<End> {
        let (rows, columns) = (block.rows.len(), block.columns.len());
        if rows.min(columns) < self.least_side {
            return OnCpu.fill(pair, block, lines);
        }
        let Workspace { slot, text, edges } = self.workspace;
        let (down, across) = (rows.div_ceil(TILE), columns.div_ceil(TILE));
        let mut letters = pair.query[block.rows.clone()].to_vec();
        letters.resize(down * TILE, PAD);
        letters.extend_from_slice(&pair.subject[block.columns.clone()]);
        letters.resize(letters.len().next_multiple_of(WORD), PAD);
        let text = text.holding(slot, &letters)?;

        let (open, extend) = (pair.scoring.gap_open, pair.scoring.gap_extend);
        let onward = |&Edge { any, gap }: &Edge| Edge { any, gap: gap.max(any - open) - extend };
        let mut state: Vec<_> = block.top.iter().chain(&block.left[1..]).map(onward).collect();
        let tile_rows_at = columns + down * TILE;
        state.resize(tile_rows_at, Edge::zeroed());
        let corners = block.left[..rows].iter().step_by(TILE);
        let tile_rows: Vec<_> = corners.map(|edge| TileRow { corner: edge.any, ..TileRow::default() }).collect();
        state.extend_from_slice(bytemuck::cast_slice(&tile_rows));
        let (rows_apart, columns_apart) = lines.as_ref().map_or((0, 0), |lines| lines.step);
        let line_count = |len: usize, apart: usize| if apart == 0 { 0 } else { len.div_ceil(apart) };
        let top_lines_at = state.len();
        let left_lines_at = top_lines_at + line_count(rows, rows_apart) * columns;
        let end = left_lines_at + line_count(columns, columns_apart) * (1 + rows);
        let edges = edges.with_room(slot, end)?;
        slot.upload(&state, edges)?;
        // The kernel leaves out the first entry of each left line, and the download takes them all.
        slot.zero(edges, left_lines_at..end)?;

        let tiles = Tiles {
            costs: self.scheme.costs,
            query: text.pointer(),
            subject: text.pointer_at(down * TILE),
            top: edges.pointer(),
            left: edges.pointer_at(columns),
            tile_rows: edges.pointer_at(tile_rows_at),
            top_lines: if lines.is_some() { edges.pointer_at(top_lines_at) } else { DevicePointer::default() },
            left_lines: edges.pointer_at(left_lines_at),
            rows: rows as u32,
            columns: columns as u32,
            rows_apart: rows_apart as u32,
            columns_apart: columns_apart as u32,
            diagonal: 0,
            first_tile_row: 0,
        };
        let kernel = self.scheme.kernel(slot, "tiles", self.scheme.shared_bytes(1))?;
        for diagonal in 0..down + across - 1 {
            let first = diagonal.saturating_sub(across - 1);
            let grid = Grid {
                blocks: down.min(diagonal + 1) - first,
                threads: WARP,
                shared_bytes: self.scheme.shared_bytes(1),
            };
            // SAFETY: the buffers were sized above for these rows, columns and lines, and the tiles lie in the block.
            unsafe {
                slot.launch(&kernel, grid, &Tiles { diagonal: diagonal as u32, first_tile_row: first as u32, ..tiles })
            }?;
            if diagonal % LAUNCHES_PER_WAIT == LAUNCHES_PER_WAIT - 1 {
                slot.wait()?;
                pair.stop.map_or(Ok(()), Stop::check)?;
            }
        }

        let state = slot.download(edges, 0..end)?;
        if let Some(lines) = lines {
            lines.tops = state[top_lines_at..left_lines_at].chunks(columns).map(<[_]>::to_vec).collect();
            lines.lefts = state[left_lines_at..].chunks(1 + rows).map(<[_]>::to_vec).collect();
            for (at, line) in lines.lefts.iter_mut().enumerate() {
                line[0] = if at == 0 { block.left[0] } else { block.top[at * columns_apart - 1] };
            }
        }
        block.left[0] = block.top[columns - 1];
        for (edge, filled) in block.top.iter_mut().chain(&mut block.left[1..]).zip(&state) {
            *edge = Edge { any: filled.any, gap: filled.gap + extend };
        }
        let end_of = |best: &TileRow| End {
            score: best.score,
            row: block.rows.start + best.row as usize,
            column: block.columns.start + best.column as usize,
        };
        Ok(bytemuck::cast_slice(&state[tile_rows_at..top_lines_at]).iter().map(end_of).fold(End::default(), End::or))
    }
}
