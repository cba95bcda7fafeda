//! Which plot a job gets, and what it takes from the scan.

use super::dots;
use super::heat::{Axis, HeatMap};
use crate::align::options::PairChoice;
use crate::align::plan::{Align, Inputs};
use crate::error::{Error, Result};
use crate::input::{Files, Sequence};
use crate::pairwise::Alignment;
use crate::pipeline::Run;
use serde::{Deserialize, Serialize};

pub enum Plot {
    Dots([Sequence; 2]),
    Heat(HeatMap),
}

/// What a plot takes from the scan. A stored format.
#[derive(Serialize, Deserialize)]
pub struct Sketch {
    pub path: Alignment,
    /// For each cell of a heat map, its pairs and the sum of their identities.
    cells: Vec<(u64, u64)>,
}

impl Sketch {
    pub fn new(plot: Option<&Plot>) -> Self {
        let cells = if let Some(Plot::Heat(map)) = plot { map.cells() } else { 0 };
        Self { path: Alignment::default(), cells: vec![(0, 0); cells] }
    }

    pub fn suits(&self, plot: Option<&Plot>) -> bool {
        self.cells.len() == Self::new(plot).cells.len()
    }

    pub fn add(&mut self, cell: u32, identity: u32) {
        let (pairs, sum) = &mut self.cells[cell as usize];
        (*pairs, *sum) = (*pairs + 1, *sum + u64::from(identity));
    }
}

impl Plot {
    /// Reads the inputs once, to see how many pairs there are.
    pub fn survey(inputs: &Inputs, pairs: PairChoice, run: &Run) -> Result<Self> {
        let (rows, mut few) = survey(&inputs.a, run)?;
        let (columns, others) = inputs.b.as_ref().map(|b| survey(b, run)).transpose()?.unzip();
        let is_one_each = others.as_ref().is_none_or(|others| others.len() == 1);
        few.extend(others.into_iter().flatten());
        match <[Sequence; 2]>::try_from(few) {
            Ok(pair) if is_one_each => Ok(Self::Dots(pair)),
            _ if pairs == PairChoice::Zip => Err(Error::Usage(
                "--plot draws one pair or all pairs of a set, and --pairs zip gives neither here".into(),
            )),
            _ => Ok(Self::Heat(HeatMap { rows, columns })),
        }
    }

    pub fn draw(&self, sketch: &Sketch, path_is_minus: bool, align: &Align) -> Vec<u8> {
        match self {
            Self::Dots(pair) => dots::draw(pair, &sketch.path, path_is_minus, align),
            Self::Heat(map) => map.draw(&sketch.cells, align),
        }
    }
}

/// Also gives the first three sequences, which tell one pair from more.
fn survey(files: &Files, run: &Run) -> Result<(Axis, Vec<Sequence>)> {
    let (mut axis, mut few) = (Axis::default(), Vec::new());
    for sequence in files.sequences(&run.stop)? {
        let sequence = sequence?;
        axis.add(&sequence);
        if few.len() < 3 {
            few.push(sequence);
        }
    }
    Ok((axis, few))
}
