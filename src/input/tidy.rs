//! The input rules for FASTA text. A reader that gives needletail each record as two lines: a header and its residues.
//!
//! The scalar form here defines what is right. The vector forms take over wherever a block holds nothing unusual.

use crate::bio::alphabet::encode;
use std::io::{self, Read};

pub const BOM: &[u8] = b"\xef\xbb\xbf";
/// The bytes that a vector form takes at a time: one for each bit of a mask.
pub const BLOCK: usize = 64;
/// With less room than this to write in, only the scalar form works.
pub const LEAST_ROOM: usize = 2 * BLOCK;

/// Where in a line some byte lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    Start,
    Header,
    Comment,
    Residues,
}

pub fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// Tidies whole blocks for as long as it can, and gives the number of bytes written.
///
/// # Safety
/// The CPU has the instructions that the function was compiled for.
pub type Blocks = unsafe fn(&mut Tidy, &mut [u8]) -> usize;

/// One that this CPU runs.
#[derive(Clone, Copy)]
pub struct Form(Option<Blocks>);

impl Form {
    pub const SCALAR: Self = Self(None);

    /// # Safety
    /// The CPU has the instructions that `blocks` was compiled for.
    #[cfg(target_arch = "x86_64")]
    pub unsafe fn new(blocks: Blocks) -> Self {
        Self(Some(blocks))
    }
}

pub struct Tidy<'a> {
    /// The text not yet read.
    pub rest: &'a [u8],
    pub line: Line,
    /// Line ends passed.
    pub lines: u64,
    /// Blanks, digits and gaps left out.
    pub dropped: u64,
    /// The byte at which the text was cut short.
    pub stray: Option<u8>,
    form: Form,
    /// Line ends still owed once the text is done.
    closing: Option<&'static [u8]>,
}

impl<'a> Tidy<'a> {
    pub fn new(text: &'a [u8], line: Line, form: Form) -> Self {
        Self { rest: text, line, lines: 0, dropped: 0, stray: None, form, closing: None }
    }

    /// Takes one byte, or a BOM, and gives what it becomes.
    #[inline]
    fn step(&mut self) -> Option<u8> {
        let here = self.rest;
        let (&byte, rest) = here.split_first()?;
        self.rest = rest;
        if is_line_end(byte) {
            if here.starts_with(b"\r\n") {
                return None;
            }
            self.lines += 1;
            let ended = std::mem::replace(&mut self.line, Line::Start);
            return (ended == Line::Header || rest.starts_with(b">")).then_some(b'\n');
        }
        if self.line == Line::Start {
            // Files that were joined may each bring a BOM.
            if let Some(rest) = here.strip_prefix(BOM) {
                self.rest = rest;
                return rest.starts_with(b">").then_some(b'\n');
            }
            self.line = match byte {
                b'>' => Line::Header,
                b';' => Line::Comment,
                _ => Line::Residues,
            };
        }
        match self.line {
            Line::Header => Some(byte),
            Line::Comment => None,
            _ if encode(byte).is_some() => Some(byte),
            _ if matches!(byte, b' ' | b'\t' | b'-' | b'.' | b'0'..=b'9') => {
                self.dropped += 1;
                None
            }
            _ => {
                (self.stray, self.rest) = (Some(byte), &[]);
                None
            }
        }
    }
}

impl Read for Tidy<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut written = 0;
        while !self.rest.is_empty() && written < out.len() {
            if let Form(Some(blocks)) = self.form {
                // SAFETY: a `Form` is one that this CPU runs.
                written += unsafe { blocks(self, &mut out[written..]) };
            }
            if written > 0 && out.len() - written < LEAST_ROOM {
                break;
            }
            for _ in 0..BLOCK.min(out.len() - written).min(self.rest.len()) {
                if let Some(byte) = self.step() {
                    out[written] = byte;
                    written += 1;
                }
            }
        }
        if self.rest.is_empty() {
            // needletail rejects a last header that no line follows.
            let closing = self.closing.get_or_insert(if self.line == Line::Header { b"\n\n" } else { b"\n" });
            written += closing.read(&mut out[written..])?;
        }
        Ok(written)
    }
}
