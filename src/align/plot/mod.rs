//! `--plot`: a dot plot of one pair, or a heat map of several.

mod dots;
mod figure;
mod heat;

pub use figure::{Plot, Sketch};
