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
//! Options are typed too, and an [`Engine`] with a resident [`Database`] serves many jobs without opening the GPU or
//! parsing the database again.
//!
//! ```
//! use seqsweep::{Engine, EngineOptions, Input, Job, Limit, SearchOptions};
//!
//! let engine = Engine::new(EngineOptions::default())?;
//! let database = engine.load(Input::file("examples/data/proteins.fa"))?;
//! let mut options = SearchOptions::default();
//! options.top = Some(Limit::Count(1));
//! for query in [">a\nVLVGYWATWCGPCKMIDPVVGKLSKEYEGKL\n", ">b\nKCYKLNTDENPDIASQYGVRSIPTMMIF\n"] {
//!     let job = Job::search(Input::text(query), &database).options(&options);
//!     assert_eq!(engine.start(job)?.count(), 1);
//! }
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
mod hmm;
mod input;
mod jobs;
mod library;
mod locate;
mod memory;
mod options;
mod output;
mod pairwise;
mod pcr;
mod pipeline;
mod search;
mod serve;
mod stop;

pub use align::{AlignOptions, Denominator, PairChoice};
pub use bio::alphabet::SequenceType;
pub use bio::nucleotide::Strands;
pub use device::InstructionSet;
pub use hmm::{DomainHit, ProfileOptions};
pub use library::{
    Control, Count, Database, Engine, Error, ErrorKind, Hit, Input, Job, Match, OptionsFor, Product, ProductCount,
    Rows, Strand,
};
pub use locate::{LocateOptions, PamSide, Syntax};
pub use options::{Limit, LocalFile, MatrixName, ScoringOptions, Size, TaxonOptions};
pub use pairwise::Ends;
pub use pcr::PcrOptions;
pub use pipeline::{BackendChoice, EngineOptions};
pub use search::{Mask, Mode, Preset, SearchOptions};

#[doc(hidden)]
pub use {cli::driver_settings, cli::main, cli::run_command, library::bindings};
