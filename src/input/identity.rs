//! What a later run, perhaps on another machine, recognises a file by without reading all of a large one.

use super::stamp::Stamp;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, OnceLock};

const END: u64 = 512 << 10;
/// A file up to this size is read whole, and is then known by its content alone.
const MOST_READ_WHOLE: u64 = 16 << 20;
const SAMPLES: u64 = 64;
const SAMPLE: u64 = 32 << 10;

/// Size, time of the last change, and a checksum.
pub type Identity = (u64, (i64, i64), u32);
/// Those of some files, once they have been read. `None` if one is a pipe.
pub type KnownIdentity = Arc<OnceLock<Option<Vec<Identity>>>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recognition {
    /// Both ends, samples from between them, and the time in whole seconds, which copies and file systems keep.
    Current,
    /// As version 1 of checkpoints and parts has it: both ends, and the time in nanoseconds.
    Version1,
}

pub fn identity(file: &File, stamp: &Stamp, recognition: Recognition) -> io::Result<Identity> {
    let (len, end) = (stamp.len, stamp.len.min(END));
    let mut places = vec![(0, end), (len - end, end)];
    let modified = match recognition {
        _ if len <= 2 * END => (0, 0),
        Recognition::Version1 => stamp.modified,
        Recognition::Current if len <= MOST_READ_WHOLE => {
            places.extend((END..len - END).step_by(END as usize).map(|start| (start, END)));
            (0, 0)
        }
        Recognition::Current => {
            places.extend((1..SAMPLES).map(|sample| (len / SAMPLES * sample, SAMPLE)));
            (stamp.modified.0, 0)
        }
    };
    let (mut checksum, mut buffer) = (crc32fast::Hasher::new(), vec![0; end as usize]);
    for (start, len) in places {
        file.read_exact_at(&mut buffer[..len as usize], start)?;
        checksum.update(&buffer[..len as usize]);
    }
    Ok((len, modified, checksum.finalize()))
}
