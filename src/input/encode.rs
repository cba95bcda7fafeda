//! Turns the lines of a record into residue codes.

use crate::bio::alphabet::encode;

/// Appends the codes of `text`, or gives the offset of its first stray byte.
pub fn append(text: &[u8], codes: &mut Vec<u8>) -> Result<(), usize> {
    for (at, &byte) in text.iter().enumerate() {
        match encode(byte) {
            Some(code) => codes.push(code),
            None if byte == b'\n' || byte == b'\r' => {}
            None => return Err(at),
        }
    }
    Ok(())
}
