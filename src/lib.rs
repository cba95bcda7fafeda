//! Exact sequence database search on the GPU, straight from FASTA.

mod align;
mod bio;
mod cli;
mod device;
mod error;
mod input;
mod locate;
mod memory;
mod output;
mod pairwise;
mod pipeline;
mod search;
mod serve;
mod stop;

/// The entry point of the `seqsweep` binary.
#[doc(hidden)]
pub use cli::main;
