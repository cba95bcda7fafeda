//! Bytes in, UTF-8 or ASCII text out.
//!
//! The decoders are called directly because niffler silently stops after the first stream of an xz file.

use super::gzip::{self, Members};
use crate::error::Error;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

pub type Reader = Box<dyn Read + Send>;

/// How a file differs from plain text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
    Utf16,
}

impl Packing {
    /// Goes by the first bytes, since names lie.
    pub fn of(head: &[u8]) -> Option<Self> {
        Some(match head {
            [0x1f, 0x8b, ..] => Self::Gzip,
            // The second form is a skippable frame, with which pzstd starts.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Self::Xz,
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Self::Bzip2,
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Self::Utf16,
            _ => return None,
        })
    }
}

/// Reads up to `len` bytes, and gives them with a reader that starts over.
pub fn peek(mut reader: Reader, len: usize) -> io::Result<(Vec<u8>, Reader)> {
    let mut head = Vec::new();
    reader.by_ref().take(len as u64).read_to_end(&mut head)?;
    // A terminal would be asked for more after its end-of-file.
    let rest = reader.take(if head.len() < len { 0 } else { u64::MAX });
    Ok((head.clone(), Box::new(Cursor::new(head).chain(rest))))
}

/// Every member of an archive is read.
pub fn decompress(raw: Reader, path: &Path) -> io::Result<Reader> {
    /// What `zstd --long=31` needs.
    const LARGEST_WINDOW_LOG: u32 = 31;
    let (head, raw) = peek(raw, 8)?;
    let buffered = |raw: Reader| BufReader::with_capacity(256 << 10, raw);
    let checked = |kind, reader: Reader| Box::new(Archive { reader, kind, path: path.into() }) as Reader;
    let bytes = match Packing::of(&head) {
        Some(Packing::Gzip) => checked("gzip", Box::new(Members::new(buffered(raw)))),
        Some(Packing::Xz) => checked("xz", Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(buffered(raw)))),
        Some(Packing::Bzip2) => checked("bzip2", Box::new(bzip2::bufread::MultiBzDecoder::new(buffered(raw)))),
        Some(Packing::Zstd) => {
            let mut decoder = zstd::Decoder::with_buffer(buffered(raw))?;
            decoder.window_log_max(LARGEST_WINDOW_LOG)?;
            checked("zstd", Box::new(decoder))
        }
        Some(Packing::Utf16) | None => raw,
    };
    Ok(as_utf8(bytes))
}

/// For a gzip file. `None` if threads would not help. `on_disk` follows the bytes that have been read.
pub fn inflate_in_parallel(
    file: &File,
    path: &Path,
    threads: usize,
    on_disk: Arc<AtomicU64>,
) -> io::Result<Option<Reader>> {
    let reader = gzip::in_parallel(file, threads, on_disk).map_err(|cause| complaint(cause, "gzip", path))?;
    Ok(reader.map(|reader| as_utf8(Box::new(Archive { reader: Box::new(reader), kind: "gzip", path: path.into() }))))
}

fn as_utf8(bytes: Reader) -> Reader {
    Box::new(encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(false).build(bytes))
}

/// Puts a decoder's complaints in words for the user.
struct Archive {
    reader: Reader,
    kind: &'static str,
    path: PathBuf,
}

impl Read for Archive {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.reader.read(out).map_err(|cause| complaint(cause, self.kind, &self.path))
    }
}

fn complaint(cause: io::Error, kind: &str, path: &Path) -> io::Error {
    if cause.raw_os_error().is_some() {
        return cause;
    }
    let path = path.display();
    io::Error::other(Error::Input(format!(
        "{path} is a truncated or corrupt {kind} file ({cause}); download or compress it again"
    )))
}

/// For `map_err`. Readers in this module pass finished messages on inside an `io::Error`.
pub fn read_error(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| error.downcast().unwrap_or_else(Error::io("read", path))
}
