//! Reads a file of patterns: FASTA, FASTQ, a list or a table.

use super::patterns::Patterns;
use super::syntax::{Parser, Syntax, is_spelled_as_prosite};
use super::table::{Role, Table};
use crate::bio::alphabet::decode;
use crate::error::{Error, Result};
use crate::input::{Files, Flaws, InputFile, foreign_kind};
use crate::output::text;
use crate::pipeline::{Run, counted};

const LARGEST_FILE: usize = 1 << 31;

/// The text of a file of patterns, which is either sequences or a table.
pub struct PatternFile<'a> {
    file: &'a InputFile,
    content: Vec<u8>,
}

impl<'a> PatternFile<'a> {
    pub fn open(file: &'a InputFile) -> Result<Self> {
        let (content, path) = (file.read_text(LARGEST_FILE)?, file.name().display());
        if let Some(kind) = foreign_kind(&content).filter(|_| !may_be_prosite_list(&content)) {
            let forms = "give FASTA, one pattern a line, or a table saved as CSV or tab-separated text";
            return Err(Error::Input(format!("{path} looks like {kind}, not patterns; {forms}")));
        }
        Ok(Self { file, content })
    }

    fn first_byte(&self) -> Option<u8> {
        lines(&self.content).next().map(|line| line.trim_ascii_start()[0])
    }

    /// `None` for FASTA and FASTQ.
    pub fn table(&self, parser: &Parser) -> Result<Option<Table<'_>>> {
        let is_table = !matches!(self.first_byte(), Some(b'>' | b'@'));
        is_table.then(|| Table::new(&self.content, self.file.name(), parser)).transpose()
    }

    /// Adds the file's patterns, and warns of what the input rules let pass.
    pub fn add_to(self, patterns: &mut Patterns, parser: &Parser, run: &Run) -> Result<()> {
        let (before, file, path) = (patterns.len(), self.file, self.file.name().display());
        let mut flaws = Flaws::default();
        if let Some(table) = self.table(parser)? {
            read_table(patterns, &table, parser, run)?;
        } else if self.first_byte() == Some(b'>')
            && (parser.syntax == Syntax::Prosite || lines(&self.content).any(is_prosite_line))
        {
            flaws = read_motifs(patterns, &self.content)?;
        } else {
            flaws = read_sequences(patterns, &Files::of_text(file.name(), self.content), run)?;
        }
        if patterns.len() == before {
            return Err(Error::Input(format!("{path} is empty: it holds no patterns")));
        }
        if flaws.dropped_bytes > 0 {
            let count = counted(flaws.dropped_bytes, "character");
            run.progress.warn(format_args!("dropped {count} (blanks, digits, `-` or `.`) from the patterns in {path}"));
        }
        if flaws.empty_records > 0 {
            let count = counted(flaws.empty_records, "record");
            run.progress.warn(format_args!("skipped {count} with no pattern in {path}"));
        }
        patterns.files.extend(file.path().map(Into::into));
        Ok(())
    }
}

/// A row with several patterns gives each its name and an ending.
fn read_table(patterns: &mut Patterns, table: &Table, parser: &Parser, run: &Run) -> Result<()> {
    let ending = |(index, role): (usize, &Role)| match role {
        _ if table.roles().len() == 1 => Vec::new(),
        Role::Forward => b"_F".into(),
        Role::Reverse => b"_R".into(),
        Role::Headed(heading) => [b"_", &heading[..]].concat(),
        Role::Unknown => format!("_{}", index + 1).into(),
    };
    let endings: Vec<_> = table.roles().iter().enumerate().map(ending).collect();
    table.for_each_row(parser, run, |row| {
        (row.patterns.iter().zip(&endings)).filter(|(pattern, _)| !pattern.is_empty()).try_for_each(
            |(pattern, ending)| match row.name.is_empty() || ending.is_empty() {
                true => patterns.push(row.name, pattern),
                false => patterns.push(&[row.name, ending].concat(), pattern),
            },
        )
    })
}

fn read_sequences(patterns: &mut Patterns, file: &Files, run: &Run) -> Result<Flaws> {
    for sequence in file.sequences(&run.stop)? {
        let mut sequence = sequence?;
        sequence.residues.iter_mut().for_each(|residue| *residue = decode(*residue));
        patterns.push(&text::title(&sequence.title, sequence.index), &sequence.residues)?;
    }
    Ok(file.flaws().unwrap_or_default())
}

/// FASTA whose records are PROSITE patterns, so that their hyphens and digits must stay.
fn read_motifs(patterns: &mut Patterns, content: &[u8]) -> Result<Flaws> {
    let (mut lines, mut flaws) = (lines(content).map(<[u8]>::trim_ascii).peekable(), Flaws::default());
    for index in 0.. {
        let Some(header) = lines.next() else { break };
        let pattern: Vec<u8> =
            std::iter::from_fn(|| lines.next_if(|line| line[0] != b'>')).flatten().copied().collect();
        if pattern.is_empty() {
            flaws.empty_records += 1;
        } else {
            patterns.push(&text::title(&header[1..], index), &pattern)?;
        }
    }
    Ok(flaws)
}

/// The lines that are neither blank nor FASTA's comments.
fn lines(content: &[u8]) -> impl Iterator<Item = &[u8]> {
    content.split(|&byte| byte == b'\n').filter(|line| !matches!(line.trim_ascii_start(), [] | [b';', ..]))
}

/// PROSITE patterns may begin as HTML and JSON do, but have little of their other punctuation.
fn may_be_prosite_list(content: &[u8]) -> bool {
    let first_line = lines(content).next().unwrap_or_default().trim_ascii();
    let first_cell = first_line.split(|byte| b"\t;".contains(byte)).next().unwrap_or_default();
    let is_pattern = |byte: &u8| byte.is_ascii_alphanumeric() || b"-[]{}()<>.,*".contains(byte);
    matches!(first_cell, [b'<' | b'{', _, ..])
        && first_cell.iter().all(is_pattern)
        && memchr::memmem::find(content, b"</").is_none()
}

fn is_prosite_line(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    line[0] != b'>' && is_spelled_as_prosite(line)
}
