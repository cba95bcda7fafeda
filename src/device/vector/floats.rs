//! Sixteen floats. Every form has as many lanes and fuses no operations, so all give the same bits.

use bytemuck::{Pod, Zeroable};

pub const FLOAT_LANES: usize = 16;

pub trait Floats: Pod {
    fn splat(value: f32) -> Self;
    fn add(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    /// Moves every cell up by at most eight lanes. Zeros come in, as in `down`.
    fn up(self, by: usize) -> Self;
    fn down(self, by: usize) -> Self;

    #[inline(always)]
    fn first(self) -> f32 {
        bytemuck::cast::<_, [f32; FLOAT_LANES]>(self)[0]
    }

    #[inline(always)]
    fn sum(mut self) -> f32 {
        self = self.add(self.down(8));
        self = self.add(self.down(4));
        self = self.add(self.down(2));
        self.add(self.down(1)).first()
    }
}

/// The portable form, which is aligned for all others and so is how they are stored.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct FloatLanes(pub [f32; FLOAT_LANES]);

impl FloatLanes {
    #[inline(always)]
    fn with(mut self, other: Self, operation: impl Fn(f32, f32) -> f32) -> Self {
        for lane in 0..FLOAT_LANES {
            self.0[lane] = operation(self.0[lane], other.0[lane]);
        }
        self
    }
}

impl Floats for FloatLanes {
    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self([value; FLOAT_LANES])
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.with(other, |a, b| a + b)
    }

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        self.with(other, |a, b| a * b)
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.with(other, |a, b| if a > b { a } else { b })
    }

    #[inline(always)]
    fn up(self, by: usize) -> Self {
        let mut moved = Self::default();
        moved.0[by..].copy_from_slice(&self.0[..FLOAT_LANES - by]);
        moved
    }

    #[inline(always)]
    fn down(self, by: usize) -> Self {
        let mut moved = Self::default();
        moved.0[..FLOAT_LANES - by].copy_from_slice(&self.0[by..]);
        moved
    }
}
