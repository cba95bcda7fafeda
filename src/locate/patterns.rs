//! The patterns as the user gave them: names and text, from arguments or files.

use super::syntax::Syntax;
use crate::bio::alphabet::decode;
use crate::error::{Error, Result};
use crate::input::{Files, Flaws, InputFile, foreign_kind};
use crate::output::text;
use crate::stop::Stop;
use std::path::PathBuf;

pub const MOST_PATTERNS: usize = 50_000_000;
const LARGEST_FILE: usize = 1 << 31;

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Patterns {
    /// Name and text of each pattern in turn. A pattern without a name has an empty one.
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    /// Where each name and each text ends.
    ends: Vec<(usize, usize)>,
    /// The first pattern of each list or table, which may be its header.
    #[serde(skip)]
    first_rows: Vec<usize>,
    /// Those that were read.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
}

impl Patterns {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// A pattern without a name goes by its text.
    pub fn name(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before].1);
        Some(&self.bytes[start..self.ends[index].0]).filter(|name| !name.is_empty()).unwrap_or(self.text(index))
    }

    pub fn text(&self, index: usize) -> &[u8] {
        &self.bytes[self.ends[index].0..self.ends[index].1]
    }

    pub fn is_first_row(&self, index: usize) -> bool {
        self.first_rows.contains(&index)
    }

    /// Whether those that were read from a part lie within their bytes.
    pub fn is_sound(&self) -> bool {
        self.ends.iter().flat_map(|&(name, text)| [name, text]).chain([self.bytes.len()]).is_sorted()
    }

    /// For a checkpoint to recognise them by.
    pub fn checksum(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&self.bytes);
        for ends in self.ends.chunks(1024) {
            hasher.update(
                &ends
                    .iter()
                    .flat_map(|&(name, text)| [name as u32, text as u32])
                    .flat_map(u32::to_le_bytes)
                    .collect::<Vec<_>>(),
            );
        }
        hasher.finalize()
    }

    pub fn push(&mut self, name: &[u8], pattern: &[u8]) -> Result<()> {
        if self.len() == MOST_PATTERNS {
            return Err(Error::Input(format!("there are more than {MOST_PATTERNS} patterns, which is the limit")));
        }
        text::push_field(&mut self.bytes, name.trim_ascii());
        let name_end = self.bytes.len();
        self.bytes.extend_from_slice(pattern.trim_ascii());
        // PROSITE's `x` stays as it is customarily written.
        if self.bytes[name_end..].iter().all(u8::is_ascii_alphabetic) {
            self.bytes[name_end..].make_ascii_uppercase();
        }
        self.ends.push((name_end, self.bytes.len()));
        Ok(())
    }

    /// Adds the patterns of a file, and tells what the input rules let pass.
    pub fn read(&mut self, file: &InputFile, syntax: Syntax, stop: &Stop) -> Result<Flaws> {
        let (content, before, path) = (file.read_text(LARGEST_FILE)?, self.len(), file.name());
        if let Some(kind) = foreign_kind(&content).filter(|_| !may_be_prosite_list(&content)) {
            let forms = "give FASTA, one pattern a line, or a name and a pattern with a tab between";
            return Err(Error::Input(format!("{} looks like {kind}, not patterns; {forms}", path.display())));
        }
        let first_byte = lines(&content).next().map(|line| line.trim_ascii_start()[0]);
        let flaws = match first_byte {
            Some(b'>') if syntax == Syntax::Prosite || lines(&content).any(is_prosite_line) => {
                self.read_motifs(&content)?
            }
            Some(b'>' | b'@') => self.read_sequences(&Files::of_text(path, content), stop)?,
            _ => self.read_list(&content)?,
        };
        if self.len() == before {
            return Err(Error::Input(format!("{} is empty: it holds no patterns", path.display())));
        }
        self.files.extend(file.path().map(Into::into));
        Ok(flaws)
    }

    fn read_sequences(&mut self, file: &Files, stop: &Stop) -> Result<Flaws> {
        for sequence in file.sequences(stop)? {
            let mut sequence = sequence?;
            sequence.residues.iter_mut().for_each(|residue| *residue = decode(*residue));
            self.push(&text::title(&sequence.title, sequence.index), &sequence.residues)?;
        }
        Ok(file.flaws().unwrap_or_default())
    }

    /// FASTA whose records are PROSITE patterns, so that their hyphens and digits must stay.
    fn read_motifs(&mut self, content: &[u8]) -> Result<Flaws> {
        let (mut lines, mut flaws) = (lines(content).map(<[u8]>::trim_ascii).peekable(), Flaws::default());
        for index in 0.. {
            let Some(header) = lines.next() else { break };
            let pattern: Vec<u8> =
                std::iter::from_fn(|| lines.next_if(|line| line[0] != b'>')).flatten().copied().collect();
            if pattern.is_empty() {
                flaws.empty_records += 1;
            } else {
                self.push(&text::title(&header[1..], index), &pattern)?;
            }
        }
        Ok(flaws)
    }

    fn read_list(&mut self, content: &[u8]) -> Result<Flaws> {
        self.first_rows.push(self.len());
        for line in lines(content).filter(|line| line[0] != b'#') {
            // Spreadsheets pad rows with empty cells, and quote a cell that holds a comma.
            let mut cells = line.trim_ascii_end().split(|&byte| byte == b'\t').map(unquoted);
            let pattern = cells.next_back().unwrap_or_default();
            self.push(cells.next().unwrap_or_default(), pattern)?;
        }
        Ok(Flaws::default())
    }
}

/// The lines that are neither blank nor FASTA's comments.
fn lines(content: &[u8]) -> impl Iterator<Item = &[u8]> {
    content.split(|&byte| byte == b'\n').filter(|line| !matches!(line.trim_ascii_start(), [] | [b';', ..]))
}

fn unquoted(cell: &[u8]) -> &[u8] {
    if let [b'"', inner @ .., b'"'] = cell { inner } else { cell }
}

/// PROSITE patterns may begin as HTML and JSON do, but have little of their other punctuation.
fn may_be_prosite_list(content: &[u8]) -> bool {
    let first_line = lines(content).next().unwrap_or_default().trim_ascii();
    let is_pattern = |byte: &u8| byte.is_ascii_alphanumeric() || b"-[]{}()<>.,*".contains(byte);
    matches!(first_line, [b'<' | b'{', _, ..])
        && first_line.iter().all(is_pattern)
        && memchr::memmem::find(content, b"</").is_none()
}

/// In a FASTA record, hyphens are PROSITE's only if they part all the letters. Otherwise they are an alignment's gaps.
fn is_prosite_line(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    if line[0] == b'>' || line.iter().all(u8::is_ascii_alphabetic) {
        return false;
    }
    let bare = line.strip_suffix(b".").unwrap_or(line);
    line.iter().any(|byte| b"[]{}()<".contains(byte))
        || bare.ends_with(b">")
        || (bare.len() > 2
            && bare.split(|&byte| byte == b'-').all(|part| matches!(part, [letter] if letter.is_ascii_alphabetic())))
}
