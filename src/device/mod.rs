//! The hardware: CUDA devices with their streams and memory, and the CPU's vector units.

mod gpu;
mod host_buffer;
mod module;
mod simd;
mod slot;
mod spares;

pub use gpu::{Gpu, Turn};
pub use host_buffer::HostBuffer;
pub use module::{Fatbin, Kernel, Module};
pub use simd::Simd;
pub use slot::{Buffer, DevicePointer, Grid, Slot};
