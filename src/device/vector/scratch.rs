//! Working memory for vector code.

use bytemuck::{Pod, Zeroable};

/// Memory that is aligned for any vector, and is kept between calls.
#[derive(Default)]
pub struct Scratch(Vec<CacheLine>);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

impl Scratch {
    /// The content is whatever was left there.
    #[inline]
    pub fn take<T: Pod>(&mut self, len: usize) -> &mut [T] {
        let lines = (len * size_of::<T>()).div_ceil(size_of::<CacheLine>());
        if self.0.len() < lines {
            self.0.resize(lines, CacheLine::zeroed());
        }
        bytemuck::cast_slice_mut(&mut bytemuck::cast_slice_mut::<_, u8>(&mut self.0)[..len * size_of::<T>()])
    }
}
