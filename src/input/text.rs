//! Small input files that need not hold sequences, such as lists of patterns.

use super::decompress::{Reader, decompress, read_error};
use super::source::open_raw;
use super::tidy::BOM;
use crate::error::{Error, Result};
use std::io::Read;
use std::path::Path;

/// The whole text of a file or of `-`: decompressed, without a BOM, and with `\n` for every line end.
///
/// More than `most` bytes of it are refused. [`super::Files::of_text`] reads it as sequences.
pub fn read_text(path: &Path, most: usize) -> Result<Vec<u8>> {
    text_of(open_raw(path)?, path, most)
}

/// As [`read_text`], where `path` is only a name for messages.
pub fn text_of(raw: Reader, path: &Path, most: usize) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    decompress(raw, path)
        .and_then(|reader| reader.take(most as u64 + 1).read_to_end(&mut text))
        .map_err(read_error(path))?;
    if text.len() > most {
        return Err(Error::Input(format!(
            "{} holds more than {most} bytes of text, which is the limit",
            path.display()
        )));
    }
    if text.starts_with(BOM) {
        text.drain(..BOM.len());
    }
    let mut after_return = false;
    text.retain_mut(|byte| {
        let keep = !(std::mem::replace(&mut after_return, *byte == b'\r') && *byte == b'\n');
        *byte = if after_return { b'\n' } else { *byte };
        keep
    });
    Ok(text)
}
