//! No output may take the place of an input, or of another output.

use super::destination::replaced_file;
use crate::error::{Error, Result};
use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// A file that a run needs, after what messages call it.
pub type Protected = (String, PathBuf);

/// The same for all names of one file.
fn inode(path: &Path, standard_stream: &str) -> Option<(u64, u64)> {
    let found = if path == Path::new("-") { Path::new(standard_stream) } else { path }.metadata().ok()?;
    found.is_file().then(|| (found.dev(), found.ino()))
}

/// Each output comes after its flag. `-` is a standard stream, which may have been redirected.
pub fn refuse_overwriting(inputs: &[Protected], outputs: &[(String, PathBuf)]) -> Result<()> {
    let read: HashMap<_, _> =
        inputs.iter().rev().filter_map(|(role, path)| Some((inode(path, "/dev/stdin")?, role))).collect();
    let mut written = HashMap::new();
    for (flag, path) in outputs {
        let earlier = replaced_file(path)?.and_then(|file| written.insert(file, flag));
        if let Some(role) = inode(path, "/dev/stdout").and_then(|inode| read.get(&inode).copied()).or(earlier) {
            let output =
                if path == Path::new("-") { "standard output".into() } else { format!("{flag} {}", path.display()) };
            return Err(Error::Usage(format!("{output} would overwrite {role}; name another file")));
        }
    }
    Ok(())
}
