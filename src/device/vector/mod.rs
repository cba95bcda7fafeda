//! Vectors of signed 8-bit, 16-bit or 32-bit cells, and of floats, in portable, AVX2 and AVX-512 form.
//!
//! Write an [`Algorithm`] once over [`Vector`], and [`dispatch`] compiles it for each instruction set.

mod dispatch;
mod floats;
mod operations;
mod portable;
mod scratch;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use dispatch::{dispatch, lanes};
pub use floats::{FLOAT_LANES, FloatLanes, Floats};
pub use operations::{Algorithm, Cell, Vector, Vectors};
pub use scratch::Scratch;
