//! What a later run recognises a job by.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A checksum of each setting and input, by the name that users know it by.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(pub BTreeMap<String, u32>);

impl Fingerprint {
    /// Starts the name of each rule that has changed since a release.
    pub const RULES: &str = "the rules of ";

    /// Whether this is the job that is wanted now, as a release before those changes recorded it.
    pub fn is_outdated_form_of(&self, wanted: &Self) -> bool {
        let has_rules = |job: &Self| job.0.keys().any(|name| name.starts_with(Self::RULES));
        let is_kept = |(name, sum): (&String, _)| name.starts_with(Self::RULES) || self.0.get(name) == Some(sum);
        !has_rules(self) && has_rules(wanted) && wanted.0.iter().all(is_kept)
    }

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
