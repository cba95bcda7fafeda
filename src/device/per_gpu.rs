//! Tables that all workers of a GPU share.

use super::Slot;
use crate::error::Result;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

pub struct PerGpu<T>(Mutex<HashMap<usize, Arc<T>>>);

impl<T> Default for PerGpu<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> PerGpu<T> {
    /// The copy on this slot's GPU, which the first caller uploads.
    pub fn on(&self, slot: &Slot, upload: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut copies = self.0.lock().expect("no panic under this lock");
        if let Some(copy) = copies.get(&slot.gpu.ordinal()) {
            return Ok(copy.clone());
        }
        let copy = Arc::new(upload()?);
        copies.insert(slot.gpu.ordinal(), copy.clone());
        Ok(copy)
    }
}
