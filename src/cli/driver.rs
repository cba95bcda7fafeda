//! Starts the GPU's driver while a command opens its inputs, since that takes a tenth of a second or more.

use crate::device::Gpu;
use std::sync::Mutex;
use std::thread::{Builder, JoinHandle};

static STARTING: Mutex<Option<JoinHandle<bool>>> = Mutex::new(None);

/// A failure here is left for the job to meet and report.
pub fn start_early() {
    let mut starting = STARTING.lock().expect("no panic under this lock");
    *starting = starting.take().or_else(|| Builder::new().spawn(|| Gpu::count().is_ok()).ok());
}

/// The driver's exit handlers must not run while it is still starting.
pub fn wait_for_start() {
    if let Some(thread) = STARTING.lock().expect("no panic under this lock").take() {
        let _ = thread.join();
    }
}
