//! Writes what the workers found, and keeps the state that a checkpoint holds.

use super::plot::{Plot, Sketch};
use super::strands::Stranded;
use crate::error::{Error, Result};
use crate::output::HitSink;
use crate::pairwise::Alignment;
use crate::pipeline::{Batch, Position, Reducer, Results};
use serde::{Deserialize, Serialize};
use std::io::Write;

pub enum Found<T> {
    /// What the sink made of some rows.
    Rows(Vec<Vec<T>>),
    /// For a part.
    Frames(Vec<u8>),
    /// The next of the matrix's upper triangle, each in four bytes.
    Distances(Vec<Vec<u8>>),
    /// Cells of the heat map, each with a pair's identity.
    Heat(Vec<Vec<(u32, u32)>>),
    /// Of the dot plot.
    Path(Stranded<Alignment>),
    Tally(Tally),
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tally {
    /// Those that have a pair.
    pub queries: u64,
    pub pairs: u64,
    pub cells: f64,
}

/// A stored format.
#[derive(Serialize, Deserialize)]
pub struct State {
    pub position: Position,
    pub tally: Tally,
    pub plot: Sketch,
    /// Whether the dot plot's path is of the query's other strand. The states of 0.1.0 end before it.
    #[serde(with = "last_field")]
    pub path_is_minus: Option<bool>,
}

/// For `#[serde(with)]`: `None` takes no bytes.
mod last_field {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(value: &Option<bool>, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(value) = value { serializer.serialize_bool(*value) } else { serializer.serialize_unit() }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<bool>, D::Error> {
        Ok(bool::deserialize(deserializer).ok())
    }
}

impl State {
    pub fn new(plot: Option<&Plot>) -> Self {
        let (position, tally) = Default::default();
        Self { position, tally, plot: Sketch::new(plot), path_is_minus: Some(false) }
    }

    pub fn is_of_first_release(&self) -> bool {
        self.path_is_minus.is_none()
    }
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of A", self.position)
    }
}

pub struct Writer<'a, 'r, T> {
    pub sink: Option<&'a dyn HitSink<Item = T>>,
    pub results: &'a mut Results<'r>,
    pub state: State,
}

impl<T: Send> Reducer<Found<T>> for Writer<'_, '_, T> {
    fn take(&mut self, _: &Batch, found: Found<T>) -> Result<()> {
        let State { tally, plot, path_is_minus, .. } = &mut self.state;
        match found {
            Found::Rows(chunks) => {
                let sink = self.sink.expect("only a sink makes rows");
                chunks.into_iter().try_for_each(|items| sink.deliver(items, self.results))?
            }
            Found::Frames(frames) => self.results.write_all(&frames).map_err(Error::writing)?,
            Found::Distances(chunks) => {
                self.results.with_spill(|spill| chunks.iter().try_for_each(|bytes| spill.write_all(bytes)))?
            }
            Found::Heat(chunks) => chunks.into_iter().flatten().for_each(|(cell, identity)| plot.add(cell, identity)),
            Found::Path(found) => (plot.path, *path_is_minus) = (found.outcome, path_is_minus.and(Some(found.minus))),
            Found::Tally(more) => {
                *tally = Tally {
                    queries: tally.queries + more.queries,
                    pairs: tally.pairs + more.pairs,
                    cells: tally.cells + more.cells,
                }
            }
        }
        Ok(())
    }

    fn end_batch(&mut self, batch: &Batch) -> Result<()> {
        self.state.position = batch.end;
        self.results.reached(&self.state)
    }
}
