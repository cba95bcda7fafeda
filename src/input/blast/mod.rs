//! BLAST databases of versions 4 and 5, as makeblastdb and blastdb_aliastool write them.
//!
//! A database is a list of volumes. Each has an index (`.pin` or `.nin`), titles (`.phr`) and sequences (`.psq`). An
//! alias file (`.pal`) lists volumes or other aliases, and may mask some of their records. A record's number within its
//! volume is its OID.

mod alias;
mod database;
mod defline;
mod mask;
mod name;
mod seq_id;
mod span;
#[cfg(test)]
mod tests;
mod volume;

pub use database::BlastDatabase;
pub use name::find;
pub use span::Span;
