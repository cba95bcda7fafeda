//! Tables of patterns or primers, as people and spreadsheets save them.
//!
//! The first rows settle the separator, the header and what each column holds. The rest is then read row by row.

mod cells;
mod columns;
mod header;
mod reader;
mod records;

pub use cells::bare_pattern;
pub use columns::Role;
pub use reader::Table;
