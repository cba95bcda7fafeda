//! What all stored formats share: a first line with the kind and the version, and values in postcard's encoding.

use serde::Serialize;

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
