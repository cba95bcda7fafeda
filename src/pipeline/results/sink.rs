//! What every kind of sink has in common.

use super::Results;
use crate::error::{Error, Result};
use std::io::Write;

/// Takes a job's typed rows. Any thread may have it turn rows into items; those are then delivered in order.
///
/// Each job adds the methods for its kind of row, as `HitSink` and `MatchSink` do.
pub trait Sink: Sync {
    /// Bytes for a text format, and owned rows for a calling program.
    type Item: Send;

    fn deliver(&self, items: Vec<Self::Item>, results: &mut Results) -> Result<()>;
}

/// A sink that prints to the job's output.
pub trait TextSink: Sync {}

impl<Format: TextSink> Sink for Format {
    type Item = u8;

    fn deliver(&self, text: Vec<u8>, results: &mut Results) -> Result<()> {
        results.write_all(&text).map_err(Error::writing)
    }
}
