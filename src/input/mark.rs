//! Places in the input.

/// A place in the input, with the counts that lie before it. Checkpoints store it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Mark {
    pub file: u32,
    /// Bytes into the file's decompressed text.
    pub offset: u64,
    /// Lines of this file.
    pub lines: u64,
    /// Records begun, over all files.
    pub records: u64,
    /// Records of the files before this one.
    pub earlier_records: u64,
    /// Bytes on disk, over all files.
    pub bytes: u64,
    pub flaws: Flaws,
}

/// What the input rules let pass with a warning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Flaws {
    pub empty_records: u64,
    /// Blanks, digits and gaps among residues.
    pub dropped_bytes: u64,
}

impl std::ops::Add for Flaws {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self {
            empty_records: self.empty_records.saturating_add(more.empty_records),
            dropped_bytes: self.dropped_bytes.saturating_add(more.dropped_bytes),
        }
    }
}

/// The first record of an input that has no residues, for the warning.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct EmptyRecord {
    /// Its file, and a place in that file's text by which the records of different shards can be ordered.
    pub place: (u32, u64),
    pub name: String,
}
