//! A scoring scheme on the device, and the kernels of `kernels/align.cu` that suit it.

use super::plan::WARP;
use crate::bio::alphabet::CODES;
use crate::bio::scoring::Scoring;
use crate::device::{Buffer, DevicePointer, Kernel, Module, Slot};
use crate::error::Result;
use crate::pairwise::Ends;
use crate::pairwise::outcome::is_transition;
use bytemuck::{Pod, Zeroable};

pub static MODULE: Module = Module { name: "align", fatbin: include_bytes!("../../../kernels/align.fatbin") };

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Costs {
    scores: DevicePointer,
    first_gap: i32,
    extend: i32,
    one: i32,
    padding: i32,
}

pub struct DeviceScheme {
    pub costs: Costs,
    pub likeness: Buffer<i32>,
    /// Bytes of a score.
    pub planes: usize,
    is_local: bool,
    /// What `costs` points to.
    _scores: Buffer<[u8; 4]>,
}

impl DeviceScheme {
    pub fn new(slot: &Slot, scoring: &Scoring, ends: Ends) -> Result<Self> {
        let matrix = &scoring.matrix;
        let planes = if i8::try_from(matrix.lowest()).and(i8::try_from(matrix.highest())).is_ok() { 1 } else { 2 };
        let score = |query: usize, subject: usize| matrix.rows().get(query).map_or(0, |row| row[subject]);
        let byte =
            |plane: usize, score: i16| score.to_le_bytes()[plane] ^ if (planes, plane) == (2, 0) { 0x80 } else { 0 };
        let quads = CODES / 4;
        let word = |at: usize| std::array::from_fn(|k| byte(at / 32 / quads, score(at % 32, at / 32 % quads * 4 + k)));
        let scores = slot.buffer_of(&(0..planes * quads * 32).map(word).collect::<Vec<_>>())?;
        let likeness = |at: usize| {
            let (a, b) = ((at / 32) as u8, (at % 32) as u8);
            4 * matrix.score(a, b) + 2 * i32::from(is_transition(a, b)) + i32::from(matrix.identical(a, b))
        };
        let (first_gap, extend) = (scoring.gap_open + scoring.gap_extend, scoring.gap_extend);
        Ok(Self {
            costs: Costs { scores: scores.pointer(), first_gap, extend, one: 1, padding: 0 },
            likeness: slot.buffer_of(&(0..CODES * 32).map(likeness).collect::<Vec<_>>())?,
            planes,
            is_local: ends == Ends::Local,
            _scores: scores,
        })
    }

    /// The profiles of this many warps.
    pub fn shared_bytes(&self, warps: usize) -> usize {
        warps * WARP * CODES * 16 * self.planes
    }

    /// `task` is `score`, `trace`, `tiles`, `maxima` or `maxima_in_halves`.
    pub fn kernel(&self, slot: &Slot, task: &str, shared_bytes: usize) -> Result<Kernel> {
        let name = format!("{task}_{}_{}", if self.is_local { "local" } else { "bordered" }, self.planes);
        slot.gpu.kernel(&MODULE, &name, shared_bytes)
    }
}

/// Device memory that is kept between launches, and grows as needed.
pub struct Arena<T>(Option<Buffer<T>>);

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Pod> Arena<T> {
    pub fn with_room(&mut self, slot: &Slot, len: usize) -> Result<&mut Buffer<T>> {
        // The old buffer goes first. Spare room saves most later allocations, each of which stalls the whole device.
        let buffer = self.0.take().filter(|buffer| buffer.len() >= len);
        Ok(self.0.insert(buffer.map_or_else(|| slot.allocate(len + len / 4 + 1), Ok)?))
    }

    pub fn holding(&mut self, slot: &Slot, values: &[T]) -> Result<&mut Buffer<T>> {
        let buffer = self.with_room(slot, values.len())?;
        slot.upload(values, buffer)?;
        Ok(buffer)
    }
}
