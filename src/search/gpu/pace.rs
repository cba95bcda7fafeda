//! When a worker lets others have the GPU: the device's other slots, and a server's quicker jobs.

use crate::device::{Gpu, Turn};
use crate::error::Result;
use crate::pipeline::Sink;
use crate::search::pass::Candidate;

/// Cells between two rests: less than a tenth of a second on an H100.
pub const CELLS_BETWEEN_RESTS: usize = 1 << 40;

pub struct Pace<'a> {
    sink: &'a Sink<'a, Vec<Candidate>>,
    turn: Option<Turn<'a>>,
    keeps_turn: bool,
}

impl<'a> Pace<'a> {
    /// Waits for the device's turn. With `keeps_turn`, only a quicker job gets it before this is dropped.
    pub fn begin(gpu: &'a Gpu, sink: &'a Sink<Vec<Candidate>>, keeps_turn: bool) -> Result<Self> {
        let mut pace = Self { sink, turn: Some(gpu.take_turn()), keeps_turn };
        pace.rest().map(|()| pace)
    }

    pub fn has_turn_to_pass(&self) -> bool {
        self.turn.is_some() && !self.keeps_turn
    }

    pub fn pass_turn(&mut self) {
        self.turn.take_if(|_| !self.keeps_turn);
    }

    pub fn rest(&mut self) -> Result<()> {
        if self.sink.is_in_the_way() {
            self.turn = None;
            self.sink.give_way();
        }
        self.sink.stop.check()
    }
}
