//! For formats that cannot be written row by row. Their sinks write frames to a draft, which becomes the output at the end.
//!
//! So their rows are rendered in parallel, saved in checkpoints and made by merges as those of any other format are.

use crate::error::{Error, Result};
use crate::pipeline::run::Run;
use crate::pipeline::stored::read_frame;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, Write};

pub type SecondPass = Box<dyn FnOnce(&Draft, &mut dyn Write, &Run) -> Result<()> + Send + Sync>;

pub struct Draft(pub(super) File);

impl Draft {
    /// Goes through all frames, from the start each time.
    pub fn for_each<Frame: DeserializeOwned>(
        &self,
        run: &Run,
        mut take: impl FnMut(Frame) -> Result<()>,
    ) -> Result<()> {
        let mut reader = BufReader::with_capacity(1 << 18, &self.0);
        reader.rewind().map_err(Error::scratch)?;
        while !reader.fill_buf().map_err(Error::scratch)?.is_empty() {
            run.stop.check()?;
            take(read_frame(&mut reader).map_err(Error::scratch)?)?;
        }
        Ok(())
    }
}
