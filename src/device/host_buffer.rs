//! Host memory that a GPU can copy from at full speed.

use super::Gpu;
use crate::error::{Error, Result};
use cudarc::driver::{CudaContext, sys};
use memmap2::MmapMut;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

/// Page-aligned bytes, pinned the first time that it pays. Pinning is slow, and the CPU back end never needs it.
pub struct HostBuffer {
    memory: MmapMut,
    pinned_in: OnceLock<Option<Arc<CudaContext>>>,
}

impl HostBuffer {
    pub fn new(bytes: usize) -> Result<Self> {
        let memory = MmapMut::map_anon(bytes)
            .map_err(|source| Error::Io { action: "cannot allocate a batch".into(), source })?;
        // Only advice: huge pages fault and pin many times faster.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Ok(Self { memory, pinned_in: OnceLock::new() })
    }

    /// Where the system refuses to pin, copies still work, more slowly.
    pub(super) fn pin(&self, gpu: &Gpu) {
        self.pinned_in.get_or_init(|| {
            let start = self.memory.as_ptr().cast_mut().cast();
            // SAFETY: the range is this mapping, and `drop` unregisters it before it is unmapped.
            let status =
                unsafe { sys::cuMemHostRegister_v2(start, self.memory.len(), sys::CU_MEMHOSTREGISTER_PORTABLE) };
            status.result().ok().map(|()| gpu.context.clone())
        });
    }
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        if let Some(Some(context)) = self.pinned_in.get()
            && context.bind_to_thread().is_ok()
        {
            // SAFETY: `pin` registered this address, and uploads wait for their copies, so none is under way.
            unsafe { sys::cuMemHostUnregister(self.memory.as_mut_ptr().cast()) };
        }
    }
}

impl Deref for HostBuffer {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        &self.memory
    }
}

impl DerefMut for HostBuffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.memory
    }
}
