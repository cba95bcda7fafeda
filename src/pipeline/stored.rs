//! What all stored formats share: a first line with the kind and the version, and values in postcard's encoding.

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{self, Read, Write};

pub struct Kind {
    pub name: &'static str,
    pub version: u32,
}

impl Kind {
    pub fn first_line(&self) -> String {
        format!("seqsweep {} {}\n", self.name, self.version)
    }

    /// What follows the first line, or else the rest of a sentence that begins with the file's name.
    pub fn body<'a>(&self, bytes: &'a [u8]) -> Result<&'a [u8], String> {
        if let Some(body) = bytes.strip_prefix(self.first_line().as_bytes()) {
            return Ok(body);
        }
        let version = bytes.strip_prefix(format!("seqsweep {} ", self.name).as_bytes()).and_then(|rest| {
            let end = rest.iter().position(|&byte| byte == b'\n')?;
            str::from_utf8(&rest[..end]).ok()?.parse::<u32>().ok()
        });
        Err(match version {
            Some(version) if version > self.version => {
                format!("has format version {version}, which needs a newer seqsweep")
            }
            _ => format!("is damaged, or is not a {} of seqsweep", self.name),
        })
    }
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("stored values know their lengths")
}

/// A value after its length.
pub fn write_frame(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let bytes = encode(value);
    out.write_all(&(bytes.len() as u64).to_le_bytes())?;
    out.write_all(&bytes)
}

pub fn read_frame<T: DeserializeOwned>(source: &mut impl Read) -> io::Result<T> {
    let mut len = [0; 8];
    source.read_exact(&mut len)?;
    // A wrong length must not become an allocation.
    let len = u64::from_le_bytes(len);
    let mut bytes = Vec::with_capacity(len.min(1 << 24) as usize);
    source.take(len).read_to_end(&mut bytes)?;
    decode(&bytes).filter(|_| bytes.len() as u64 == len).ok_or_else(|| io::ErrorKind::InvalidData.into())
}

/// `None` unless the bytes are exactly one such value.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::take_from_bytes(bytes).ok().filter(|(_, rest)| rest.is_empty()).map(|(value, _)| value)
}
