//! The patterns as the user gave them: names and text.

use crate::error::{Error, Result};
use crate::output::text;
use std::path::PathBuf;

pub const MOST_PATTERNS: usize = 50_000_000;

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Patterns {
    /// Name and text of each pattern in turn. A pattern without a name has an empty one.
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    /// Where each name and each text ends.
    ends: Vec<(usize, usize)>,
    /// Those that were read.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
}

impl Patterns {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// A pattern without a name goes by its text.
    pub fn name(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before].1);
        Some(&self.bytes[start..self.ends[index].0]).filter(|name| !name.is_empty()).unwrap_or(self.text(index))
    }

    pub fn text(&self, index: usize) -> &[u8] {
        &self.bytes[self.ends[index].0..self.ends[index].1]
    }

    /// Whether those that were read from a part lie within their bytes.
    pub fn is_sound(&self) -> bool {
        self.ends.iter().flat_map(|&(name, text)| [name, text]).chain([self.bytes.len()]).is_sorted()
    }

    /// For a checkpoint to recognise them by.
    pub fn checksum(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&self.bytes);
        for ends in self.ends.chunks(1024) {
            hasher.update(
                &ends
                    .iter()
                    .flat_map(|&(name, text)| [name as u32, text as u32])
                    .flat_map(u32::to_le_bytes)
                    .collect::<Vec<_>>(),
            );
        }
        hasher.finalize()
    }

    pub fn push(&mut self, name: &[u8], pattern: &[u8]) -> Result<()> {
        if self.len() == MOST_PATTERNS {
            return Err(Error::Input(format!("there are more than {MOST_PATTERNS} patterns, which is the limit")));
        }
        text::push_field(&mut self.bytes, name.trim_ascii());
        let name_end = self.bytes.len();
        self.bytes.extend_from_slice(pattern.trim_ascii());
        // PROSITE's `x` stays as it is customarily written.
        if self.bytes[name_end..].iter().all(u8::is_ascii_alphabetic) {
            self.bytes[name_end..].make_ascii_uppercase();
        }
        self.ends.push((name_end, self.bytes.len()));
        Ok(())
    }
}
