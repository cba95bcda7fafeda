//! An input as a caller names it, before it is opened.

use super::text::{read_text, text_of};
use crate::error::Result;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InputFile {
    /// `-` is standard input.
    Path(PathBuf),
    /// What a file would hold. The name is for results and messages, and is never opened.
    Text { name: PathBuf, content: Arc<[u8]> },
}

impl InputFile {
    pub fn name(&self) -> &Path {
        match self {
            Self::Path(name) | Self::Text { name, .. } => name,
        }
    }

    pub fn path(&self) -> Option<&Path> {
        matches!(self, Self::Path(_)).then(|| self.name())
    }

    pub fn is_standard_input(&self) -> bool {
        self.path() == Some(Path::new("-"))
    }

    /// As stored, and 0 if that is unknown.
    pub fn bytes(&self) -> u64 {
        match self {
            Self::Path(path) => path.metadata().map_or(0, |found| found.len()),
            Self::Text { content, .. } => content.len() as u64,
        }
    }

    /// See [`read_text`].
    pub fn read_text(&self, most: usize) -> Result<Vec<u8>> {
        match self {
            Self::Path(path) => read_text(path, most),
            Self::Text { name, content } => text_of(Box::new(Cursor::new(content.clone())), name, most),
        }
    }
}
