//! Exact sequence database search on the GPU, straight from FASTA.
//!
//! Build a [`Job`], start it, and iterate over its [`Rows`]. Their [`Control`] shows progress and cancels.
//!
//! ```
//! use seqsweep::{Input, Job};
//!
//! let query = Input::text(">thioredoxin\nVLVGYWATWCGPCKMIDPVVGKLSKEYEGKLKCYKLNTDENPDIASQYGVRSIPTMMIF\n");
//! let job = Job::search(query, Input::file("examples/data/proteins.fa")).set("top", 1);
//! let hits = job.start()?.collect::<Result<Vec<_>, _>>()?;
//! assert!(hits[0].subject_title.contains("Thioredoxin"));
//! # Ok::<(), seqsweep::Error>(())
//! ```
//!
//! A job prints nothing, and leaves SIGINT and SIGTERM to the program. The first one that maps a file installs a
//! handler for SIGBUS, so that a file cut short is an error; other bus errors go to the handler before it.

#![warn(missing_docs)]

mod align;
mod bio;
mod cli;
mod device;
mod error;
mod input;
mod library;
mod locate;
mod memory;
mod output;
mod pairwise;
mod past_cache;
mod pipeline;
mod search;
mod serve;
mod stop;

pub use library::{Control, Count, Error, ErrorKind, Hit, Input, Job, Match, Rows, Strand};

#[doc(hidden)]
pub use cli::main;
