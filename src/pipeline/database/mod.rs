//! What a scan reads.

mod memory;
mod packed;
mod resident;
mod scanned;

pub use memory::usable_memory;
pub use packed::Residency;
pub use resident::ResidentDatabase;
pub use scanned::Database;
