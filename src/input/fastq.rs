//! Makes FASTQ read as FASTA, in place: `@` becomes `>`, and the `+` and quality lines become comments.
//!
//! Offsets and line numbers stay as they were. Only a reader that has seen all that came before can tell a header
//! from a quality line, so this runs before the text is sliced.

use super::tidy::{BOM, is_line_end};
use crate::error::Error;
use std::io::{self, Read};
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Between,
    /// A line that is passed over, between records.
    Comment,
    Header,
    Bases,
    Plus,
    Quality,
}

pub struct AsFasta<R> {
    reader: R,
    path: PathBuf,
    part: Part,
    at_line_start: bool,
    after_return: bool,
    /// Bases that have no quality value yet.
    unscored: u64,
    line: u64,
    record: u64,
}

impl<R> AsFasta<R> {
    pub fn new(reader: R, path: PathBuf) -> Self {
        let part = Part::Between;
        Self { reader, path, part, at_line_start: true, after_return: false, unscored: 0, line: 1, record: 0 }
    }

    fn fault(&self, cause: &str) -> io::Error {
        let (path, line, record) = (self.path.display(), self.line, self.record);
        io::Error::other(Error::Input(format!("{path}, line {line}, record {record}: {cause}")))
    }

    /// Takes some or all of a line, without its end.
    fn take(&mut self, mut text: &mut [u8]) -> io::Result<()> {
        if self.part == Part::Between {
            // The rules for FASTA decide later whether these may stand here.
            let skipped = text.iter().take_while(|byte| BOM.contains(byte) || byte.is_ascii_whitespace()).count();
            text = &mut text[skipped..];
        }
        let Some(&first) = text.first() else { return Ok(()) };
        let mut replacement = first;
        if std::mem::take(&mut self.at_line_start) {
            (self.part, replacement) = match (self.part, first) {
                (Part::Between, b'@') => (Part::Header, b'>'),
                (Part::Between, b';') => (Part::Comment, b';'),
                (Part::Between, _) => return Err(self.fault("expected `@` and the next record; the FASTQ is damaged")),
                (Part::Bases, b'+') => (Part::Plus, b';'),
                (Part::Bases, b'@' | b'>' | b';') => return Err(self.fault("expected bases or the `+` line of FASTQ")),
                (Part::Quality, _) => (Part::Quality, b';'),
                other => other,
            };
            self.record += u64::from(self.part == Part::Header);
        }
        match self.part {
            Part::Bases => self.unscored += visible(text),
            Part::Quality => {
                let left = self.unscored.checked_sub(visible(text));
                self.unscored = left.ok_or_else(|| self.fault("its bases and quality values differ in number"))?;
            }
            _ => {}
        }
        text[0] = replacement;
        Ok(())
    }

    fn end_line(&mut self) {
        self.at_line_start = true;
        self.part = match self.part {
            Part::Header | Part::Bases => Part::Bases,
            Part::Plus | Part::Quality if self.unscored > 0 => Part::Quality,
            _ => Part::Between,
        };
    }
}

fn visible(text: &[u8]) -> u64 {
    // Sums of bytes vectorise far better than a count.
    text.chunks(224).map(|chunk| u64::from(chunk.iter().map(|&byte| u8::from(byte > b' ')).sum::<u8>())).sum()
}

impl<R: Read> Read for AsFasta<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = self.reader.read(out)?;
        if len == 0 && !out.is_empty() {
            self.end_line();
            if self.part != Part::Between {
                return Err(self.fault("the file ends inside this FASTQ record; it was cut short"));
            }
        }
        let mut rest = &mut out[..len];
        while let Some(&first) = rest.first() {
            let taken = if is_line_end(first) {
                self.line += u64::from(!(self.after_return && first == b'\n'));
                self.end_line();
                1
            } else {
                let end = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
                self.take(&mut rest[..end])?;
                end
            };
            self.after_return = first == b'\r';
            rest = &mut rest[taken..];
        }
        Ok(len)
    }
}
