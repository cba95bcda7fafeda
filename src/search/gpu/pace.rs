//! When a worker lets others have the GPU: the device's other slots, and a server's quicker jobs.

use crate::device::{Gpu, Slot, Turn};
use crate::error::Result;
use crate::pipeline::WorkerContext;
use crate::search::pass::Candidate;

/// Of sweeping. Only a single launch may take longer.
const SECONDS_BETWEEN_RESTS: f64 = 0.1;

pub struct Pace<'a> {
    context: &'a WorkerContext<'a, Vec<Candidate>>,
    turn: Option<Turn<'a>>,
    keeps_turn: bool,
    stint: Stint,
}

/// The seconds of work since the last rest.
#[derive(Default)]
struct Stint(f64);

impl Stint {
    /// Counts a launch, if it is the first or ends in time.
    fn takes(&mut self, seconds: f64) -> bool {
        let fits = self.0 == 0.0 || self.0 + seconds <= SECONDS_BETWEEN_RESTS;
        if fits {
            self.0 += seconds;
        }
        fits
    }
}

impl<'a> Pace<'a> {
    /// Waits for the device's turn. With `keeps_turn`, only a quicker job gets it before this is dropped.
    pub fn begin(gpu: &'a Gpu, context: &'a WorkerContext<Vec<Candidate>>, keeps_turn: bool) -> Result<Self> {
        let mut pace = Self { context, turn: Some(gpu.take_turn()), keeps_turn, stint: Stint::default() };
        pace.rest().map(|()| pace)
    }

    pub fn has_turn_to_pass(&self) -> bool {
        self.turn.is_some() && !self.keeps_turn
    }

    pub fn pass_turn(&mut self) {
        self.turn.take_if(|_| !self.keeps_turn);
    }

    /// Rests first if a launch of this length would end too late for the next rest.
    pub fn before_launch(&mut self, seconds: f64, slot: &Slot) -> Result<()> {
        while !self.stint.takes(seconds) {
            slot.wait()?;
            self.rest()?;
        }
        Ok(())
    }

    pub fn rest(&mut self) -> Result<()> {
        self.stint = Stint::default();
        if self.context.is_in_the_way() {
            self.turn = None;
            self.context.give_way();
        }
        self.context.stop.check()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stint_ends_before_it_overruns_and_always_takes_one_launch() {
        let taken = |shares: &[f64]| {
            let mut stint = Stint::default();
            shares.iter().take_while(|&share| stint.takes(share * SECONDS_BETWEEN_RESTS)).count()
        };
        assert_eq!(taken(&[0.3, 0.3, 0.3, 0.3]), 3);
        assert_eq!(taken(&[0.6, 0.6]), 1);
        assert_eq!(taken(&[0.1, 5.0]), 1);
        assert_eq!(taken(&[5.0, 0.1]), 1);
    }
}
