//! Gzip of any number of members, BGZF included. A large file is inflated on many threads by rapidgzip.

use flate2::bufread::GzDecoder;
use rapidgzip_core::{Decoder, DecoderReader, ReadAt};
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Inflating from a guessed place takes twice the work, which fewer threads do not make up for. BGZF needs no guess.
const LEAST_THREADS: usize = 3;
const LEAST_BYTES: u64 = 4 << 20;
const MOST_THREADS: usize = 32;
const LARGEST_BGZF_BLOCK: u64 = 64 << 10;
const NO_END_MARKER: &str = "BGZF's end marker is missing";

/// `None` if the file should be read by [`Members`]. `on_disk` follows the bytes that have been read.
pub fn in_parallel(file: &File, threads: usize, on_disk: Arc<AtomicU64>) -> io::Result<Option<DecoderReader>> {
    let len = file.metadata()?.len();
    if threads < 2 || len < LEAST_BYTES {
        return Ok(None);
    }
    let mut end = vec![0; LARGEST_BGZF_BLOCK as usize];
    file.read_exact_at(&mut end, len - LARGEST_BGZF_BLOCK)?;
    let has_no_text = end.ends_with(&[0; 4]);
    match ((0..end.len()).any(|start| bgzf_block_len(&end[start..]) == Some(end.len() - start)), has_no_text) {
        // The library takes BGZF that was cut between two blocks for a whole file.
        (true, false) => return Err(io::Error::other(NO_END_MARKER)),
        // And it refuses padding.
        (false, true) => return Ok(None),
        (false, false) if threads < LEAST_THREADS => return Ok(None),
        _ => {}
    }
    let decoder = Decoder::builder().decoder_threads(threads.min(MOST_THREADS)).build().map_err(io::Error::other)?;
    let source = Counted { file: file.try_clone()?, on_disk, len, total: 0.into() };
    decoder.reader(source).map(Some).map_err(io::Error::other)
}

fn bgzf_block_len(start: &[u8]) -> Option<usize> {
    match *start {
        [0x1f, 0x8b, 8, 4, _, _, _, _, _, _, 6, 0, b'B', b'C', 2, 0, low, high, ..] => {
            Some(usize::from(u16::from_le_bytes([low, high])) + 1)
        }
        _ => None,
    }
}

struct Counted {
    file: File,
    len: u64,
    total: AtomicU64,
    on_disk: Arc<AtomicU64>,
}

impl ReadAt for Counted {
    fn len(&self) -> io::Result<u64> {
        Ok(self.len)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let len = FileExt::read_at(&self.file, buffer, offset)? as u64;
        // Some bytes are read twice, and some far ahead.
        self.on_disk.fetch_max((offset + len).min(self.total.fetch_add(len, Relaxed) + len), Relaxed);
        Ok(len as usize)
    }
}

/// Reads member after member, on the calling thread.
pub struct Members<R> {
    /// `None` after the last.
    member: Option<GzDecoder<R>>,
    has_text: bool,
}

impl<R: BufRead> Members<R> {
    pub fn new(source: R) -> Self {
        Self { member: Some(GzDecoder::new(source)), has_text: false }
    }
}

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = self.member.as_mut().filter(|_| !out.is_empty()) {
            if let len @ 1.. = member.read(out)? {
                self.has_text = true;
                return Ok(len);
            }
            let is_bgzf =
                member.header().and_then(|header| header.extra()).is_some_and(|extra| extra.starts_with(b"BC"));
            let (mut source, had_text) =
                (self.member.take().expect("it was just read").into_inner(), std::mem::take(&mut self.has_text));
            // As gzip itself does, allow the zeros with which tapes and some transfers pad a file.
            while let zeros @ 1.. = source.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                source.consume(zeros);
            }
            if !source.fill_buf()?.is_empty() {
                self.member = Some(GzDecoder::new(source));
            } else if is_bgzf && had_text {
                return Err(io::Error::other(NO_END_MARKER));
            }
        }
        Ok(0)
    }
}
