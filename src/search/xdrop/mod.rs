//! Gapped extension by X-drop: grows an alignment from an anchor until its score has fallen too far below its best.

mod extender;
#[cfg(test)]
mod tests;
mod tile;

pub use extender::Extender;
