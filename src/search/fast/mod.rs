//! `--mode fast`: word hits choose the pairs that get scored. [`reference`] defines which those are.

mod check;
mod cpu;
mod gpu;
mod reference;
mod rule;
mod survivors;
mod table;

pub use check::check;
pub use cpu::survivors_on_cpu;
pub use gpu::{DeviceTable, GpuSeeder};
pub use rule::{LONGEST_SEEDED, Preset, Rule};
pub use survivors::Survivors;
pub use table::Table;
