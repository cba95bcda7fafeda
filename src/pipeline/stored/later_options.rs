//! The options that a job has gained since version 1 of the stored formats.
//!
//! They are stored by key, and only while they are off their defaults. So a new option needs no entry anywhere, and a
//! job that does not use it writes what it always wrote.

use super::frames::frame;
use crate::options::changed_keys;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Default)]
pub struct LaterOptions(pub Map<String, Value>);

impl LaterOptions {
    /// `in_version_1` has the keys, with blanks between, that the stored structs have fields for.
    pub fn of<Options: Serialize + Default>(options: &Options, in_version_1: &str) -> Self {
        let mut keys = changed_keys(options);
        keys.retain(|key, _| !in_version_1.split(' ').any(|known| known == key));
        Self(keys)
    }

    /// `None` if a key or a value is not one of theirs.
    pub fn added_to<Options: Serialize + DeserializeOwned>(self, options: Options) -> Option<Options> {
        let mut all = json!(options);
        for (key, value) in self.0 {
            *all.get_mut(key)? = value;
        }
        serde_json::from_value(all).ok()
    }

    /// A part's first frame: the job's plan, and then these as JSON if there are any.
    pub fn frame_after(&self, plan: &impl Serialize) -> Vec<u8> {
        if self.0.is_empty() { frame(plan) } else { frame(&(plan, json!(self.0).to_string())) }
    }

    pub fn decode_after<'a, Plan: Deserialize<'a>>(bytes: &'a [u8]) -> Option<(Plan, Self)> {
        match postcard::take_from_bytes(bytes).ok()? {
            (plan, []) => Some((plan, Self::default())),
            (plan, rest) => Some((plan, Self(serde_json::from_str(super::frames::decode(rest)?).ok()?))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    struct Options {
        old: u8,
        new: Option<u8>,
    }

    #[test]
    fn a_new_option_reaches_the_merge_and_changes_no_byte_while_it_is_unused() {
        let stored = |options: &Options| LaterOptions::of(options, "old").frame_after(&options.old);
        assert_eq!(stored(&Options { old: 7, new: None }), frame(&7u8));
        let options = Options { old: 7, new: Some(3) };
        let (old, later) = LaterOptions::decode_after(&stored(&options)[8..]).unwrap();
        assert_eq!(later.added_to(Options { old, new: None }), Some(options));
    }
}
