//! The hardware: CUDA devices with their streams and memory, and the CPU's vector units.

mod allocator;
mod gpu;
mod host_buffer;
mod per_gpu;
mod simd;
mod slot;
pub mod vector;

pub use gpu::{Gpu, Kernel, Module, Turn};
pub use host_buffer::HostBuffer;
pub use per_gpu::PerGpu;
pub use simd::{InstructionSet, Simd};
pub use slot::{Buffer, DevicePointer, Grid, Slot};
