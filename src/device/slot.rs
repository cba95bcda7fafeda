//! A CUDA stream with its buffers. Each slot is driven by one thread, so one slot copies while another computes.

use super::{Gpu, HostBuffer, Kernel};
use crate::error::Result;
use bytemuck::{Pod, Zeroable};
use cudarc::driver::{CudaStream, result};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

/// A device address, as a field of a kernel's parameters. The default is null.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct DevicePointer(u64);

#[derive(Clone, Copy)]
pub struct Grid {
    pub blocks: usize,
    pub threads: usize,
    pub shared_bytes: usize,
}

/// Device memory, counted against `--gpu-memory`. It starts with arbitrary content.
pub struct Buffer<T> {
    gpu: Arc<Gpu>,
    address: u64,
    len: usize,
    element: PhantomData<T>,
}

impl<T> Buffer<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn pointer(&self) -> DevicePointer {
        self.pointer_at(0)
    }

    pub fn pointer_at(&self, index: usize) -> DevicePointer {
        DevicePointer(self.address_of(index..index))
    }

    fn address_of(&self, range: Range<usize>) -> u64 {
        assert!(
            range.start <= range.end && range.end <= self.len,
            "{range:?} lies outside a device buffer of {}",
            self.len
        );
        self.address + (range.start * size_of::<T>()) as u64
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // SAFETY: this buffer owns the allocation.
        unsafe { self.gpu.allocator.free(self.address, self.len * size_of::<T>()) };
        self.gpu.release(self.len * size_of::<T>());
    }
}

pub struct Slot {
    pub gpu: Arc<Gpu>,
    stream: Arc<CudaStream>,
    /// The sources of queued uploads, which the device may read until the next wait.
    uploading: Mutex<Vec<Vec<u8>>>,
}

impl Drop for Slot {
    fn drop(&mut self) {
        if !self.uploading().is_empty() {
            let _ = self.wait();
        }
    }
}

impl Slot {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        Ok(Self { stream: gpu.context.new_stream()?, gpu: gpu.clone(), uploading: Mutex::default() })
    }

    /// Its kernels go before those of ordinary slots that have yet to start.
    pub fn urgent(gpu: &Arc<Gpu>) -> Result<Self> {
        Ok(Self { stream: gpu.context.new_stream_with_priority(-1)?, gpu: gpu.clone(), uploading: Mutex::default() })
    }

    /// The stream, ready for use on this thread.
    fn stream(&self) -> Result<cudarc::driver::sys::CUstream> {
        self.gpu.context.bind_to_thread()?;
        Ok(self.stream.cu_stream())
    }

    pub fn allocate<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let bytes = len * size_of::<T>();
        self.stream()?;
        self.gpu.reserve(bytes)?;
        let address = self.gpu.allocator.allocate(bytes).inspect_err(|_| self.gpu.release(bytes))?;
        Ok(Buffer { gpu: self.gpu.clone(), address, len, element: PhantomData })
    }

    /// A new buffer that holds `values`, ready for any stream of this device.
    pub fn buffer_of<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(values.len())?;
        self.upload_and_wait(values, &mut buffer)?;
        Ok(buffer)
    }

    /// Queues a copy to the start of `target`. Batches go through [`Slot::upload_pinned`], which copies only once.
    pub fn upload<T: Pod>(&self, values: &[T], target: &mut Buffer<T>) -> Result<()> {
        let (address, source) = (target.address_of(0..values.len()), bytemuck::cast_slice::<T, u8>(values).to_vec());
        let mut uploading = self.uploading();
        // SAFETY: the target range is checked, and the slot keeps the source until it has waited.
        unsafe { result::memcpy_htod_async(address, &source, self.stream()?) }?;
        uploading.push(source);
        Ok(())
    }

    fn upload_and_wait<T: Pod>(&self, values: &[T], target: &mut Buffer<T>) -> Result<()> {
        let address = target.address_of(0..values.len());
        // SAFETY: the target range is checked, and `values` outlives the wait.
        unsafe { result::memcpy_htod_async(address, values, self.stream()?) }?;
        self.wait()
    }

    fn uploading(&self) -> MutexGuard<'_, Vec<Vec<u8>>> {
        self.uploading.lock().expect("no panic under this lock")
    }

    /// Copies the first `len` bytes and waits, since the device reads pinned memory in place.
    pub fn upload_pinned(&self, source: &HostBuffer, len: usize, target: &mut Buffer<u8>) -> Result<()> {
        const WORTH_PINNING: usize = 4 << 20;
        self.stream()?;
        if len >= WORTH_PINNING {
            source.pin(&self.gpu);
        }
        self.upload_and_wait(&source[..len], target)
    }

    pub fn reaches<T>(&self, buffer: &Buffer<T>) -> bool {
        Arc::ptr_eq(&self.gpu, &buffer.gpu)
    }

    /// Queues a copy of all of `source` to the start of `target`.
    pub fn copy(&self, source: &Buffer<u8>, target: &mut Buffer<u8>) -> Result<()> {
        let address = target.address_of(0..source.len);
        // SAFETY: the target range is checked, and the driver waits for copies before it frees a buffer.
        Ok(unsafe { result::memcpy_dtod_async(address, source.address, source.len, self.stream()?) }?)
    }

    /// Waits for the stream's work, and gives that part of the buffer.
    pub fn download<T: Pod>(&self, source: &Buffer<T>, range: Range<usize>) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); range.len()];
        // A copy to pageable memory holds a lock of the driver while it waits, which would stall the other slots.
        self.wait()?;
        // SAFETY: the source range is checked, and `values` outlives the wait.
        unsafe { result::memcpy_dtoh_async(&mut values, source.address_of(range), self.stream()?) }?;
        self.wait()?;
        Ok(values)
    }

    pub fn zero<T: Pod>(&self, target: &mut Buffer<T>, range: Range<usize>) -> Result<()> {
        let bytes = range.len() * size_of::<T>();
        // SAFETY: the range is checked.
        Ok(unsafe { result::memset_d8_async(target.address_of(range), 0, bytes, self.stream()?) }?)
    }

    /// Queues a kernel. Every kernel takes one struct.
    ///
    /// # Safety
    /// `parameters` has the layout of that struct, and its pointers and counts describe live buffers of this device.
    pub unsafe fn launch<P: Pod>(&self, kernel: &Kernel, grid: Grid, parameters: &P) -> Result<()> {
        let mut arguments = [std::ptr::from_ref(parameters).cast_mut().cast()];
        let (blocks, threads) = ((grid.blocks as u32, 1, 1), (grid.threads as u32, 1, 1));
        let (function, stream) = (kernel.cu_function(), self.stream()?);
        // SAFETY: the caller vouches for the parameters, which the driver copies before it returns.
        Ok(unsafe {
            result::launch_kernel(function, blocks, threads, grid.shared_bytes as u32, stream, &mut arguments)
        }?)
    }

    pub fn wait(&self) -> Result<()> {
        let done = std::mem::take(&mut *self.uploading());
        self.stream.synchronize()?;
        drop(done);
        Ok(())
    }
}
