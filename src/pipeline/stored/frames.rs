//! What all stored formats share: a first line with the kind and the version, and values in postcard's encoding.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, Read};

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
pub fn frame(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = postcard::to_extend(value, vec![0; 8]).expect("stored values know their lengths");
    let len = bytes.len() as u64 - 8;
    bytes[..8].copy_from_slice(&len.to_le_bytes());
    bytes
}

pub fn read_frame<T: DeserializeOwned>(source: &mut impl Read) -> io::Result<T> {
    decode(&read_frame_bytes(source)?).ok_or_else(|| io::ErrorKind::InvalidData.into())
}

pub fn read_frame_bytes(source: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut len = [0; 8];
    source.read_exact(&mut len)?;
    // A wrong length must not become an allocation.
    let len = u64::from_le_bytes(len) as usize;
    let mut bytes = Vec::with_capacity(len.min(1 << 24));
    if source.take(len as u64).read_to_end(&mut bytes)? < len {
        Err(io::ErrorKind::UnexpectedEof.into())
    } else {
        Ok(bytes)
    }
}

/// `None` unless the bytes are exactly one such value.
pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    postcard::take_from_bytes(bytes).ok().filter(|(_, rest)| rest.is_empty()).map(|(value, _)| value)
}

/// For `#[serde(with)]`: serde's own form refuses a path that is not UTF-8.
pub mod paths {
    use serde::{Deserialize, Deserializer, Serializer};
    use std::ffi::OsString;
    use std::os::unix::ffi::OsStringExt;
    use std::path::PathBuf;

    pub fn serialize<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(paths.iter().map(|path| path.as_os_str().as_encoded_bytes()))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
        let names = Vec::<Vec<u8>>::deserialize(deserializer)?;
        Ok(names.into_iter().map(|name| OsString::from_vec(name).into()).collect())
    }
}
