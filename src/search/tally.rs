//! What a search's summary says of its queries. A stored format.

use super::queries::name_of;
use crate::input::Sequence;

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Tally {
    pub queries: u64,
    pub hits: u64,
    /// Queries whose next hit would have been printed too.
    pub cut_short: u64,
    /// Queries that no match could get past `-e`.
    pub too_short: Named,
    /// Queries most of whose hits lie in stretches of low complexity.
    pub repetitive: Named,
}

/// Some queries, and the first of them.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Named {
    count: u64,
    first: String,
}

impl Named {
    pub fn add(&mut self, query: &Sequence) {
        if self.count == 0 {
            self.first = name_of(query);
        }
        self.count = self.count.saturating_add(1);
    }

    /// The start of a sentence, with the verb's form for one query or for several.
    pub fn subject_of(&self, [one, several]: [&str; 2]) -> Option<String> {
        Some(match self.count.checked_sub(1)? {
            0 => format!("query {} {one}", self.first),
            more => format!("query {} and {more} more {several}", self.first),
        })
    }
}
