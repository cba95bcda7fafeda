//! Makes GenBank, EMBL and UniProt flat files read as FASTA, with the IDs that their publishers' FASTA files have.
//!
//! Each line becomes one line, so messages have the right line numbers. The libraries for these formats hold a record
//! whole, and a record can be a chromosome.

use super::tidy::{BOM, is_line_end};
use super::title::{TitleWriter, number};
use crate::error::Error;
use std::io::{self, BufRead, Cursor, Read};
use std::path::PathBuf;

/// What lies beyond this in a line of annotation is passed over, as is a description beyond this.
const LONGEST_TEXT: usize = 64 << 10;
/// The header waits for the taxon, which comes early if it comes at all.
const MOST_LINES_BEFORE_HEADER: u64 = 10_000;

#[derive(Default)]
struct Record {
    first_line: u64,
    /// What follows `LOCUS` or `ID`.
    identification: String,
    accession: Option<String>,
    version: Option<String>,
    description: String,
    taxon: Option<u32>,
    in_definition: bool,
    has_header: bool,
    in_sequence: bool,
}

pub struct FlatAsFasta<R> {
    reader: R,
    path: PathBuf,
    /// The open line so far, unless it holds residues.
    text: Vec<u8>,
    line: u64,
    after_return: bool,
    record: Option<Record>,
    has_had_record: bool,
    converted: Cursor<Vec<u8>>,
}

impl Record {
    fn annotate(&mut self, line: &str) {
        let (key, rest) = line.split_once([' ', '\t']).map_or((line, ""), |(key, rest)| (key, rest.trim()));
        let first_word = || rest.split([' ', ';']).next().filter(|word| !word.is_empty()).map(String::from);
        let digits = |rest: &str| number(rest.split(|c: char| !c.is_ascii_digit()).next()?.as_bytes());
        self.in_definition = key == "DEFINITION" || (self.in_definition && key.is_empty());
        match key {
            _ if (self.in_definition || key == "DE") && self.description.len() < LONGEST_TEXT => {
                self.description.extend([if self.description.is_empty() { "" } else { " " }, rest]);
            }
            "ACCESSION" | "AC" if self.accession.is_none() => self.accession = first_word(),
            "VERSION" | "SV" => self.version = first_word(),
            "ORIGIN" | "SQ" => self.in_sequence = true,
            "OX" | "FT" | "" if self.taxon.is_none() => {
                self.taxon =
                    rest.strip_prefix("NCBI_TaxID=").or(rest.strip_prefix("/db_xref=\"taxon:")).and_then(digits);
            }
            _ => {}
        }
    }

    fn write_header(&mut self, out: &mut Vec<u8>) {
        let words: Vec<_> = self.identification.split([' ', '\t', ';']).filter(|word| !word.is_empty()).collect();
        let name = words.first().copied().unwrap_or_default();
        let accession = self.accession.as_deref().filter(|accession| !matches!(*accession, "." | "unknown"));
        let mut description = self.description.trim_end_matches('.');
        let id = match words[..] {
            [_, status @ ("Reviewed" | "Unreviewed"), ..] => {
                let full_name = description.split_once("Full=").and_then(|(_, rest)| rest.split([';', '{']).next());
                description = full_name.unwrap_or(description).trim();
                format!("{}|{}|{name}", if status == "Reviewed" { "sp" } else { "tr" }, accession.unwrap_or(name))
            }
            [_, "SV", version, ..] if number(version.as_bytes()).is_some() => format!("{name}.{version}"),
            _ => self.version.as_deref().filter(|version| *version != ".").or(accession).unwrap_or(name).into(),
        };
        let mut writer = TitleWriter::default();
        out.push(b'>');
        writer.begin_entry(out, |_| {}, self.taxon.as_slice());
        out.extend(format!("{id} {description}").trim().bytes());
        writer.finish(out);
        self.has_header = true;
    }
}

impl<R: BufRead> FlatAsFasta<R> {
    pub fn new(reader: R, path: PathBuf) -> Self {
        let (text, after_return, record, has_had_record, converted) = Default::default();
        Self { reader, path, text, line: 1, after_return, record, has_had_record, converted }
    }

    fn fault(&self, cause: &str) -> io::Error {
        io::Error::other(Error::Input(format!("{}, line {}: {cause}", self.path.display(), self.line)))
    }

    /// Converts more of the text, and says whether there was any.
    fn convert(&mut self, out: &mut Vec<u8>) -> io::Result<bool> {
        let ahead = self.reader.fill_buf()?;
        let Some(&first) = ahead.first() else {
            self.end_line(out)?;
            return match self.record {
                Some(_) => Err(self.fault("the file ends before this record's `//`; it was cut short")),
                None => Ok(false),
            };
        };
        let len = if is_line_end(first) { 1 } else { memchr::memchr2(b'\n', b'\r', ahead).unwrap_or(ahead.len()) };
        if !is_line_end(first) {
            self.text.extend_from_slice(&ahead[..len]);
        }
        self.reader.consume(len);
        let after_return = std::mem::replace(&mut self.after_return, first == b'\r');
        if is_line_end(first) && !(after_return && first == b'\n') {
            self.end_line(out)?;
            out.push(b'\n');
            self.line += 1;
        } else if self.text.len() > LONGEST_TEXT && self.record.as_ref().is_some_and(|record| record.in_sequence) {
            self.end_line(out)?;
        }
        self.text.truncate(LONGEST_TEXT);
        Ok(true)
    }

    fn end_line(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        let text = self.text.strip_prefix(BOM).unwrap_or(&self.text);
        let identification =
            text.strip_prefix(b"LOCUS ").or(text.strip_prefix(b"LOCUS\t")).or(text.strip_prefix(b"ID   "));
        match (&mut self.record, identification) {
            (Some(_), Some(_)) => {
                return Err(self.fault("a record begins before the last one's `//`; that was cut short"));
            }
            (None, Some(rest)) => {
                let identification = String::from_utf8_lossy(rest).into();
                self.record = Some(Record { first_line: self.line, identification, ..Record::default() });
                self.has_had_record = true;
            }
            // GenBank's releases have a preamble.
            (None, None) if !self.has_had_record || text.trim_ascii().is_empty() => {}
            (None, None) => return Err(self.fault("expected LOCUS or ID, and the next record")),
            (Some(record), None) if text.trim_ascii() == b"//" => {
                if !record.has_header {
                    record.write_header(out);
                }
                self.record = None;
            }
            (Some(record), None) if record.in_sequence => {
                out.extend(text.iter().filter(|byte| !matches!(byte, b' ' | b'\t' | b'0'..=b'9')));
            }
            (Some(record), None) if record.has_header => {
                record.in_sequence = text.starts_with(b"ORIGIN") || text.starts_with(b"SQ ")
            }
            (Some(record), None) => {
                record.annotate(&String::from_utf8_lossy(text));
                if record.in_sequence
                    || record.taxon.is_some()
                    || self.line - record.first_line > MOST_LINES_BEFORE_HEADER
                {
                    record.write_header(out);
                }
            }
        }
        self.text.clear();
        Ok(())
    }
}

impl<R: BufRead> Read for FlatAsFasta<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.converted.fill_buf()?.is_empty() {
            let mut text = std::mem::take(&mut self.converted).into_inner();
            text.clear();
            while text.len() < LONGEST_TEXT && self.convert(&mut text)? {}
            self.converted = Cursor::new(text);
        }
        self.converted.read(out)
    }
}
