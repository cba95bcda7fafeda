//! What a program that uses the library lends to a run.

use super::{Progress, Run, Settings, Watch};
use crate::error::Result;
use crate::stop::Stop;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

pub struct Caller {
    pub stop: Stop,
    pub watch: Arc<Watch>,
    /// Any other name is a path.
    pub texts: HashMap<PathBuf, Vec<u8>>,
}

impl Run {
    pub fn for_caller(settings: Settings, Caller { stop, watch, texts }: Caller) -> Result<Self> {
        let mut run = Self::new(settings)?;
        (run.progress, run.stop, run.texts) = (Progress::watched(watch), stop, texts);
        Ok(run)
    }
}
