//! From names and words to typed options.
//!
//! An option is a field of a struct that derives `Serialize`, `Deserialize` and `JsonSchema`. Its [`Key`] is read off
//! that struct's schema, and gives the flag, the job file's key, the request's key and the OpenAPI property. The doc
//! comment is the help. These notes, written as `#[schemars(extend("x-short" = "k"))]`, say the rest:
//!
//! | note | meaning |
//! | --- | --- |
//! | `x-short`, `x-value` | the flag's letter, and what the help calls its value |
//! | `x-position` | the value has no flag, and stands in this place |
//! | `x-commas` | a list may be one word with commas |
//! | `x-bare` | the value that the flag has when it stands alone |
//! | `x-expected` | what a wrong value should have been, for the message |
//! | `x-required` | `true`, or another key that does as well |
//! | `x-requires`, `x-conflicts` | a key that it needs, and keys that it cannot go with |
//! | `x-for` | of commands that share a struct, those that have this key |
//! | `x-printed` | it is about printed output, so the library cannot set it |
//! | `x-local` | it is about this machine, so a server's client cannot set it |

mod files;
mod foreign;
mod keys;
mod scoring;
mod settings;
mod taxa;
mod toml_file;
mod values;

pub use files::{LocalFile, MatrixName, OutputFile};
pub use foreign::{Tool, our_spelling};
pub use keys::{Heading, Key, Keys, Kind, changed_keys, words_of};
pub use scoring::ScoringOptions;
pub use settings::Settings;
pub use taxa::TaxonOptions;
pub use toml_file::{Entry, TomlFile};
pub(crate) use values::text_value;
pub use values::{Limit, Seconds, Size, optional_number, optional_text, parse_text};
