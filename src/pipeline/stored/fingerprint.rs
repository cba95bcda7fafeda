//! What a later run recognises a job by.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A checksum of each setting and input, by the name that users know it by.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(pub BTreeMap<String, u32>);

impl Fingerprint {
    /// The names of the parts that differ, in words.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let names = self.0.keys().chain(other.0.keys().filter(|name| !self.0.contains_key(*name)));
        let names: Vec<_> = names.filter(|name| self.0.get(*name) != other.0.get(*name)).map(String::as_str).collect();
        match names.contains(&"the job") {
            true => Some("the job".into()),
            false => (!names.is_empty()).then(|| names.join(", ")),
        }
    }
}
