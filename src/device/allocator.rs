//! Allocates device memory. The driver is slow to allocate and to free, so what is freed can be kept for later.

use cudarc::driver::{CudaContext, DriverError, result};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

const MOST_KEPT: usize = 256;

pub struct Allocator {
    context: Arc<CudaContext>,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    /// Addresses and sizes, oldest first. No kernel uses them.
    blocks: VecDeque<(u64, usize)>,
    most_bytes: usize,
}

impl Allocator {
    pub fn new(context: Arc<CudaContext>) -> Self {
        Self { context, kept: Mutex::default() }
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().expect("no panic under this lock")
    }

    pub fn allow(&self, bytes: usize) {
        self.kept().most_bytes = bytes;
    }

    /// The device's context must be bound to this thread. The content is arbitrary.
    pub fn allocate(&self, bytes: usize) -> Result<u64, DriverError> {
        let mut kept = self.kept();
        let place = kept.blocks.iter().rposition(|&(_, size)| size == bytes);
        if let Some((address, _)) = place.and_then(|place| kept.blocks.remove(place)) {
            return Ok(address);
        }
        drop(kept);
        // SAFETY: nothing reads the memory as more than bits. The driver refuses to allocate nothing.
        let fresh = || unsafe { result::malloc_sync(bytes.max(1)) };
        fresh().or_else(|_| {
            self.kept().trim(0);
            fresh()
        })
    }

    /// # Safety
    /// The block came from [`Self::allocate`], and is not used again.
    pub unsafe fn free(&self, address: u64, bytes: usize) {
        if self.context.bind_to_thread().is_err() {
            return;
        }
        let most_bytes = self.kept().most_bytes;
        if bytes < most_bytes && self.context.synchronize().is_ok() {
            let mut kept = self.kept();
            kept.blocks.push_back((address, bytes));
            kept.trim(most_bytes);
        } else {
            // SAFETY: the caller's promise, and the driver waits for kernels before it frees.
            let _ = unsafe { result::free_sync(address) };
        }
    }
}

impl Drop for Allocator {
    fn drop(&mut self) {
        if self.context.bind_to_thread().is_ok() {
            self.kept().trim(0);
        }
    }
}

impl Kept {
    fn trim(&mut self, most_bytes: usize) {
        while (self.blocks.len() > MOST_KEPT || self.blocks.iter().map(|(_, size)| size).sum::<usize>() > most_bytes)
            && let Some((address, _)) = self.blocks.pop_front()
        {
            // SAFETY: nothing else knows a kept block.
            let _ = unsafe { result::free_sync(address) };
        }
    }
}
