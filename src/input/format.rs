//! Tells from its first bytes what a file is.

use super::tidy::{BOM, is_line_end};

/// The first header must lie within this many bytes of text.
pub const HEAD: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Fasta,
    Fastq,
    /// GenBank, EMBL or UniProt.
    Flat,
    /// One sequence with no header.
    Bare,
}

/// The format and the offset of the first header, or else the rest of a sentence that begins with the file's name.
pub fn recognise(head: &[u8], may_be_bare: bool) -> Result<(Format, usize), String> {
    let mut rest = &head[..head.len().min(HEAD)];
    let len = rest.len();
    loop {
        rest = rest.trim_ascii_start();
        rest = match rest {
            [b'>', ..] => return Ok((Format::Fasta, len - rest.len())),
            _ if rest.starts_with(BOM) => &rest[BOM.len()..],
            [b';', ..] => &rest[rest.iter().position(|&byte| is_line_end(byte)).unwrap_or(rest.len())..],
            [] if len < HEAD => return Err("is empty: it holds no sequences".into()),
            [] => return Err("has no header in its first megabyte".into()),
            _ => break,
        };
    }
    let known = look_of(rest);
    let is_text =
        |bytes: &[u8]| !bytes.iter().take(512).any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    let is_sequence = |byte: &u8| byte.is_ascii_alphanumeric() || b" \t\r\n*-".contains(byte);
    let (kind, advice) = match known {
        Some(&(_, _, FLAT)) => return Ok((Format::Flat, 0)),
        None if memchr::memmem::find(&rest[..rest.len().min(80)], b"Genetic Sequence Data Bank").is_some() => {
            return Ok((Format::Flat, 0));
        }
        Some(&(_, kind, advice)) => (kind, advice),
        None if rest.starts_with(b"@") => return Ok((Format::Fastq, len - rest.len())),
        None if head.get(257..262) == Some(b"ustar") => ("a tar archive", UNPACK),
        None if !is_text(rest) => ("binary data", "give a FASTA or FASTQ file"),
        None if may_be_bare && rest.iter().all(is_sequence) => match is_one_sequence(rest) {
            true => return Ok((Format::Bare, 0)),
            false => (
                "a list of sequences with no headers",
                "put a line `>name` before each, or before the first if all are one",
            ),
        },
        None if rest.iter().take(512).all(is_sequence) => ("a sequence with no header", "put a line `>name` before it"),
        None => ("text of another kind", "a FASTA file starts with `>` and a FASTQ file with `@`"),
    };
    Err(format!("looks like {kind}, not FASTA or FASTQ; {advice}"))
}

/// One line, or lines that were wrapped at one usual width. Anything else may be a list, and must not be joined.
fn is_one_sequence(text: &[u8]) -> bool {
    const NARROWEST: usize = 40;
    let letters =
        |line: &[u8]| line.iter().filter(|byte| !byte.is_ascii_whitespace() && !byte.is_ascii_digit()).count();
    let widths: Vec<_> = text.split(|&byte| is_line_end(byte)).map(letters).filter(|&width| width > 0).collect();
    let blank_lines: [&[u8]; 3] = [b"\n\n", b"\n\r\n", b"\r\r"];
    if blank_lines.iter().any(|blank| memchr::memmem::find(text.trim_ascii(), blank).is_some()) {
        return false;
    }
    match &widths[..] {
        [first, full @ .., last] => *first >= NARROWEST && full.iter().all(|width| width == first) && last <= first,
        one => !one.is_empty(),
    }
}

/// What a file is, if its first bytes show it to be of some known kind other than FASTA or FASTQ.
pub fn foreign_kind(head: &[u8]) -> Option<&'static str> {
    look_of(head.trim_ascii_start()).map(|(_, kind, _)| *kind)
}

fn look_of(text: &[u8]) -> Option<&'static Look> {
    LOOKS.iter().find(|(signs, ..)| signs.iter().any(|sign| starts_with_any_case(text, sign)))
}

fn starts_with_any_case(text: &[u8], sign: &[u8]) -> bool {
    text.get(..sign.len()).is_some_and(|start| start.eq_ignore_ascii_case(sign))
}

const CONVERT: &str = "convert it to FASTA";
/// In place of advice: the file can be read.
const FLAT: &str = "";
const UNPACK: &str = "unpack it first";

/// First bytes, what they mean, and what to do.
type Look = (&'static [&'static [u8]], &'static str, &'static str);

const LOOKS: &[Look] = &[
    (&[b"LOCUS ", b"LOCUS\t"], "GenBank", FLAT),
    (&[b"ID   "], "an EMBL or UniProt flat file", FLAT),
    (&[b"CLUSTAL ", b"# STOCKHOLM", b"#NEXUS"], "a multiple alignment", CONVERT),
    (&[b"##gff"], "GFF", "give the FASTA file that it annotates"),
    (
        &[b"@HD\t", b"@SQ\t", b"BAM\x01", b"CRAM\x02", b"CRAM\x03"],
        "SAM, BAM or CRAM",
        "convert it with `samtools fasta`",
    ),
    (&[b"<?xml"], "XML", "download it again as FASTA"),
    (&[b"<"], "HTML", "a download probably saved an error page; fetch it again"),
    (&[b"{\\rtf", b"\xd0\xcf\x11\xe0", b"%PDF"], "a word processor's document", "save it as plain text"),
    (&[b"{"], "JSON", "download it again as FASTA"),
    (&[b"PK\x03\x04"], "a zip archive or an office document", "unpack it, or save it as plain text"),
    (
        &[b"\x1f\x8b", b"\x1f\x9d", b"\x04\x22\x4d\x18", b"7z\xbc\xaf"],
        "an archive that cannot be read directly",
        UNPACK,
    ),
    (&[b"version https://git-lfs"], "a Git LFS pointer", "fetch the file with `git lfs pull`"),
    (&[b"\x43\x27\x41\x1a", b"\x1a\x41\x27\x43"], "a 2bit file", "convert it with `twoBitToFa`"),
    (&[b"\x6d\x48\xee\x15\xa4\xf8\x4a\x02"], "a DIAMOND database", "export its sequences with `diamond getseq`"),
    (&[b"\0\0\0\x04\0\0\0", b"\0\0\0\x05\0\0\0", b"\x30\x80\x30\x80"], "a file of a BLAST database", BLAST_ADVICE),
];

const BLAST_ADVICE: &str = "give the database's name, as `blastp -db` takes it";
