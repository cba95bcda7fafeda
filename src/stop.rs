//! Cooperative cancelling.

use crate::error::{Error, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A shared flag that long loops poll. A child also stops when its parent does.
#[derive(Clone, Default)]
pub struct Stop {
    raised: Arc<AtomicBool>,
    parent: Option<Arc<Stop>>,
}

impl Stop {
    pub fn child(&self) -> Self {
        Self { raised: Arc::default(), parent: Some(Arc::new(self.clone())) }
    }

    pub fn raise(&self) {
        self.raised.store(true, Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.raised.load(Relaxed) {
            return Err(Error::Stopped);
        }
        self.parent.as_ref().map_or(Ok(()), |parent| parent.check())
    }

    /// Waits for a message without missing a stop. `None` means that the senders are gone.
    pub fn receive<T>(&self, channel: &crossbeam_channel::Receiver<T>) -> Result<Option<T>> {
        loop {
            self.check()?;
            match channel.recv_timeout(std::time::Duration::from_millis(50)) {
                Ok(message) => return Ok(Some(message)),
                Err(error) if error.is_disconnected() => return Ok(None),
                Err(_) => {}
            }
        }
    }
}
