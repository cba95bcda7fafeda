//! Makes FASTA of sequences as people paste them: bare, numbered, under a name without `>`, or out of a flat file.
//!
//! Words are letters too, so whatever could be either a name or residues is refused.

use super::residue_lines::{is_numbered, is_residues, is_words, letters_of, split_off_name, suits};
use crate::bio::alphabet::encode;
use crate::input::foreign_kind;
use std::borrow::Cow;
use std::ops::RangeInclusive;

/// Lines without any name are one sequence only if they were wrapped at such a width.
const USUAL_WIDTHS: RangeInclusive<usize> = 40..=200;
const LONGEST_QUOTE: usize = 40;

/// The rest of a sentence that begins with the input's name.
type Fault = String;

#[derive(Default)]
struct Record<'a> {
    name: &'a str,
    /// After a `>`, every line is residues, as in a file.
    has_header: bool,
    first_line: usize,
    lines: Vec<&'a str>,
    residues: usize,
}

/// Plain FASTA stays as it is, and so does any other format, for the readers of files.
pub fn as_fasta(pasted: &str) -> Result<Cow<'_, str>, Fault> {
    let has_remnants = || ["\n//", "\nORIGIN", "\nSQ "].iter().any(|remnant| pasted.contains(remnant));
    if pasted.starts_with('>') && pasted.is_ascii() && !has_remnants() {
        return Ok(pasted.into());
    }
    let text = with_plain_blanks(pasted);
    let start = text.trim_start();
    if start.is_empty() || start.starts_with('@') || foreign_kind(start.as_bytes()).is_some() {
        return Ok(text.into());
    }
    let lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.starts_with(';'));
    let mut fasta = String::with_capacity(text.len());
    for record in records(&lines.collect::<Vec<_>>())? {
        record.check_is_one()?;
        fasta.extend([">", record.name, "\n"]);
        fasta.extend(record.lines.iter().flat_map(|line| letters_of(line).chain(['\n'])));
    }
    Ok(fasta.into())
}

/// Web pages and word processors have blanks and line ends of their own.
fn with_plain_blanks(text: &str) -> String {
    let plain = |letter: char| match letter {
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => None,
        '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{2028}' | '\u{2029}' => Some('\n'),
        _ if letter.is_whitespace() && letter != '\t' => Some(' '),
        _ => Some(letter),
    };
    text.replace("\r\n", "\n").chars().filter_map(plain).collect()
}

/// Takes each line with its number.
fn records<'a>(lines: &[(usize, &'a str)]) -> Result<Vec<Record<'a>>, Fault> {
    let filled: Vec<_> = lines.iter().enumerate().filter(|(_, (_, line))| !line.is_empty()).collect();
    let (mut records, mut is_open) = (Vec::<Record>::new(), false);
    for (index, &(place, &(number, line))) in filled.iter().enumerate() {
        let following = |ahead: usize| filled.get(index + ahead).map_or("", |(_, (_, line))| *line);
        let (next, is_after_blank) = (following(1), place > 0 && lines[place - 1].1.is_empty());
        let open = records.last_mut().filter(|open| is_open && (!is_after_blank || open.goes_on_with(line)));
        let named = |name| Record { name, first_line: number, ..Record::default() };
        is_open = open.is_some();
        match open {
            _ if line == "//" => is_open = false,
            _ if opens_block(line, next) => is_open = open.is_some_and(|open| open.lines.is_empty()),
            // The rulers that UniProt shows.
            _ if letters_of(line).next().is_none() => {}
            _ if line.starts_with('>') => {
                records.push(Record { has_header: true, ..named(&line[1..]) });
                is_open = true;
            }
            Some(open) if open.has_header || open.may_end_with(line) => open.push(number, line)?,
            open => {
                let sequence = if opens_block(next, following(2)) { following(2) } else { next };
                let is_named = open.as_ref().is_some_and(|open| open.lines.is_empty());
                if let Some((name, residues)) = split_off_name(line) {
                    records.push(named(name));
                    records.last_mut().expect("just pushed").push(number, residues)?;
                } else if !is_named && is_residues(sequence) && is_words(line, sequence) {
                    records.push(named(line));
                } else if !is_residues(line) {
                    return Err(no_sequence(number, line));
                } else if let Some(open) = open {
                    open.push(number, line)?;
                } else {
                    records.push(named(""));
                    records.last_mut().expect("just pushed").push(number, line)?;
                }
                is_open = true;
            }
        }
    }
    match filled.first() {
        Some((_, (number, line))) if records.is_empty() => Err(no_sequence(*number, line)),
        _ => Ok(records),
    }
}

/// The line above the residues in a GenBank or an EMBL file.
fn opens_block(line: &str, next: &str) -> bool {
    (line.split_whitespace().next() == Some("ORIGIN") || line.starts_with("SQ   ")) && is_numbered(next)
}

fn no_sequence(number: usize, line: &str) -> Fault {
    let quote: String = line.chars().take(LONGEST_QUOTE).chain(line.chars().nth(LONGEST_QUOTE).map(|_| '…')).collect();
    format!(
        "line {number}: `{quote}` is no sequence; names and accessions are not looked up, so paste the letters \
         themselves, and if these are letters, put a line `>name` above them"
    )
}

impl<'a> Record<'a> {
    fn push(&mut self, number: usize, line: &'a str) -> Result<(), Fault> {
        let is_known = |letter: &char| u8::try_from(*letter).is_ok_and(|byte| encode(byte).is_some());
        let letters = letters_of(line).filter(|letter| !matches!(letter, '-' | '.'));
        if let Some(stray) = letters.clone().find(|letter| !is_known(letter)) {
            return Err(format!("line {number}: `{}` is not a residue; remove it", stray.escape_debug()));
        }
        self.residues += letters.count();
        self.lines.push(line);
        Ok(())
    }

    /// Whether it outlasts a blank line before this one.
    fn goes_on_with(&self, line: &str) -> bool {
        let position = line.split_whitespace().next().and_then(|word| word.parse::<usize>().ok());
        let is_ruler = letters_of(line).next().is_none();
        self.has_header || self.lines.is_empty() || position == Some(self.residues + if is_ruler { 10 } else { 1 })
    }

    /// A last line is often too short to be known for residues by itself.
    fn may_end_with(&self, line: &str) -> bool {
        self.lines.last().is_some_and(|last| suits(line, last) && width(line) < width(last))
    }

    /// Lines that were not wrapped at one width may be a list, or hold a name.
    fn check_is_one(&self) -> Result<(), Fault> {
        let [first, full @ .., last] = &self.lines[..] else { return Ok(()) };
        let is_wrapped = full.iter().all(|line| width(line) == width(first)) && width(last) <= width(first);
        let is_usual = USUAL_WIDTHS.contains(&width(first)) || !self.name.is_empty() || is_numbered(first);
        if self.has_header || (is_wrapped && is_usual) {
            return Ok(());
        }
        Err(format!(
            "line {}: these lines could be one sequence, several, or a name and its sequence; \
             put a line `>name` above each sequence",
            self.first_line
        ))
    }
}

fn width(line: &str) -> usize {
    letters_of(line).count()
}
