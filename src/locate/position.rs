//! The places of a compiled pattern.

use super::letters::{ANY, Class, complement_class};

/// One place of a probe: a class, and flags in the bits above it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position(u32);

impl Position {
    const STRICT: u32 = 1 << 31;
    const OPTIONAL: u32 = 1 << 30;

    pub fn new(class: Class, is_strict: bool, is_optional: bool) -> Self {
        Self(class | if is_strict { Self::STRICT } else { 0 } | if is_optional { Self::OPTIONAL } else { 0 })
    }

    pub fn class(self) -> Class {
        self.0 & ANY
    }

    #[inline]
    pub fn allows(self, code: u8) -> bool {
        self.0 >> (code & 31) & 1 != 0
    }

    /// No mismatch may fall here.
    pub fn is_strict(self) -> bool {
        self.0 & Self::STRICT != 0
    }

    /// It may be left out, as the last two of `x(2,4)`.
    pub fn is_optional(self) -> bool {
        self.0 & Self::OPTIONAL != 0
    }

    pub fn complement(self) -> Self {
        Self(self.0 & !ANY | complement_class(self.class()))
    }
}

/// A position several times over, which takes no more memory than one.
#[derive(Clone, Copy, Debug)]
pub struct Repeat {
    pub position: Position,
    pub count: u32,
}
