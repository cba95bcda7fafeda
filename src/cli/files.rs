//! The files that a job's settings name.

use crate::options::{Key, Kind, Settings, words_of};
use crate::pipeline::Protected;
use std::path::PathBuf;

fn named<'a>(settings: &'a Settings, kinds: &'a [Kind]) -> impl Iterator<Item = (&'a Key, PathBuf)> {
    let values = settings.iter().filter(|(key, _)| kinds.contains(&key.kind));
    values.flat_map(|(key, value)| words_of(value).into_iter().flatten().map(move |word| (key, word.into())))
}

pub fn inputs(settings: &Settings) -> Vec<Protected> {
    let files = named(settings, &[Kind::Input, Kind::Matrix]);
    files.map(|(key, path)| (format!("the input of {}", key.flag()), path)).collect()
}

/// Each after its flag.
pub fn outputs(settings: &Settings) -> Vec<(String, PathBuf)> {
    named(settings, &[Kind::Output]).map(|(key, path)| (key.flag(), path)).collect()
}
