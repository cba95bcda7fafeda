//! Alignments in Stockholm, aligned FASTA and A3M.

use super::build::{is_fragment, weights};
use super::file::{CUTOFFS, two_numbers};
use super::{Alignment, Family, LONGEST, Label, Row};
use crate::bio::alphabet::{LetterCounts, SequenceType, encode};
use crate::error::{Error, Result};
use std::collections::HashMap;
use std::path::Path;

/// An alignment as it is written.
#[derive(Default)]
struct Columns {
    label: Label,
    rows: Vec<Row>,
    reference: Vec<u8>,
    structure: Vec<u8>,
    cutoffs: [Option<[f32; 2]>; 3],
}

/// A3M without inserts looks like aligned FASTA, so `is_a3m` decides then. `path` names what has no name.
pub fn read_alignments(text: &[u8], path: &Path, is_a3m: bool) -> Result<Vec<Family>> {
    let (text, name) = (String::from_utf8_lossy(text), path.file_name().unwrap_or_default().to_string_lossy());
    let name = name.split('.').next().filter(|stem| !stem.is_empty()).unwrap_or("alignment").replace(' ', "_");
    let family = |mut columns: Columns, is_a3m| {
        if columns.label.name.is_empty() {
            columns.label.name.clone_from(&name);
        }
        columns.family(is_a3m)
    };
    let families = match text.trim_ascii_start().starts_with("# STOCKHOLM") {
        true => stockholm(&text).and_then(|all| all.into_iter().map(|columns| family(columns, false)).collect()),
        false => fasta(&text).and_then(|columns| {
            let is_ragged = columns.rows.iter().any(|row| row.letters.len() != columns.rows[0].letters.len());
            Ok(vec![family(columns, is_a3m || is_ragged)?])
        }),
    };
    families.map_err(|cause| Error::Input(format!("{}: {cause}", path.display())))
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim_ascii()))
}

fn push_letters(row: &mut Row, letters: &str, line: usize) -> Result<(), String> {
    match letters.chars().find(|&letter| !letter.is_ascii_alphabetic() && !"-._~* \t".contains(letter)) {
        Some(odd) => Err(format!("line {} has {odd:?}, which is neither a residue nor a gap", line + 1)),
        None => {
            row.letters.extend(letters.bytes().filter(|letter| !letter.is_ascii_whitespace()));
            Ok(())
        }
    }
}

fn stockholm(text: &str) -> Result<Vec<Columns>, String> {
    let (mut all, mut open, mut places) = (Vec::new(), Columns::default(), HashMap::new());
    for (number, line) in text.lines().map(str::trim_ascii).enumerate().filter(|(_, line)| !line.is_empty()) {
        let (name, rest) = first_word(line);
        match (name, first_word(rest)) {
            ("//", _) => {
                all.push(std::mem::take(&mut open));
                places.clear();
            }
            ("#=GF", ("ID", value)) => open.label.name = first_word(value).0.into(),
            ("#=GF", ("AC", value)) => open.label.accession = first_word(value).0.into(),
            ("#=GF", ("DE", value)) => open.label.description = value.into(),
            ("#=GF", (tag, value)) => {
                let kinds = CUTOFFS.iter().zip(&mut open.cutoffs);
                kinds.filter(|(known, _)| **known == tag).for_each(|(_, cutoff)| *cutoff = two_numbers(value));
            }
            ("#=GC", ("RF", marks)) => open.reference.extend(marks.bytes()),
            ("#=GC", ("SS_cons", marks)) => open.structure.extend(marks.bytes()),
            _ if name.starts_with('#') => {}
            _ => {
                let place = *places.entry(name).or_insert_with(|| {
                    open.rows.push(Row { name: name.into(), ..Row::default() });
                    open.rows.len() - 1
                });
                push_letters(&mut open.rows[place], rest, number)?;
            }
        }
    }
    if all.is_empty() || !open.rows.is_empty() {
        Err("its last alignment does not end with `//`".into())
    } else {
        Ok(all)
    }
}

fn fasta(text: &str) -> Result<Columns, String> {
    let mut rows = Vec::new();
    let lines = text.lines().map(|line| line.trim_matches([' ', '\t', '\0'])).enumerate();
    for (number, line) in lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
        match (line.strip_prefix('>'), rows.last_mut()) {
            (Some(title), _) => rows.push(Row { name: first_word(title).0.into(), ..Row::default() }),
            // HH-suite writes secondary structure as rows.
            (None, Some(Row { name, .. })) if ["ss_pred", "ss_conf", "ss_dssp", "sa_dssp"].contains(&&**name) => {}
            (None, Some(row)) => push_letters(row, line, number)?,
            (None, None) => {
                return Err("it is not a model as HMMER 3's text, nor an alignment in Stockholm, A3M or FASTA".into());
            }
        }
    }
    rows.retain(|row| !row.letters.is_empty());
    Ok(Columns { rows, ..Columns::default() })
}

impl Columns {
    fn family(mut self, is_a3m: bool) -> Result<Family, String> {
        let mut sample = LetterCounts::default();
        sample.extend(self.rows.iter().flat_map(|row| &row.letters).filter_map(|&letter| encode(letter)).take(10_000));
        match sample.clear_type() {
            _ if sample.total() == 0 => return Err("it holds no model and no residues".into()),
            Some(SequenceType::Dna) => return Err("it looks like DNA, and only proteins can be searched".into()),
            _ => {}
        }
        let width = |row: &Row| row.letters.iter().filter(|&&letter| !is_a3m || Row::is_at_node(letter)).count();
        let columns = width(&self.rows[0]);
        if let Some(row) = self.rows.iter().find(|row| width(row) != columns) {
            let (name, own) = (&row.name, width(row));
            return Err(format!(
                "`{name}` has {own} columns and the first row has {columns}, so this is no alignment; phmmer takes plain sequences"
            ));
        }
        let family = if is_a3m {
            self.rows.iter_mut().for_each(|row| row.letters.retain(|letter| !b"._~".contains(letter)));
            Family::new(Alignment { label: Label { len: columns as u32, ..self.label }, rows: self.rows })
        } else {
            self.with_chosen_nodes(columns)
        };
        match family.alignment.label.len as usize {
            0 => Err("no column has residues in half of its rows".into()),
            1..=LONGEST => Ok(family),
            nodes => Err(format!("its model would have {nodes} nodes, and the limit is {LONGEST}")),
        }
    }

    /// Nodes are the columns that hold a residue for half of the weight of the rows that reach them.
    fn with_chosen_nodes(self, columns: usize) -> Family {
        let is_residue = u8::is_ascii_alphabetic;
        let span = |Row { letters, .. }: &Row| {
            letters.iter().position(is_residue).unwrap_or(0)
                ..letters.iter().rposition(is_residue).map_or(0, |at| at + 1)
        };
        let shares = |weights: &[f64], is_fragment: &dyn Fn(&Row) -> bool| -> Vec<f64> {
            let mut sums = vec![(0.0, 0.0); columns];
            for (row, weight) in self.rows.iter().zip(weights) {
                for column in if is_fragment(row) { span(row) } else { 0..columns } {
                    sums[column].0 += if is_residue(&row.letters[column]) { *weight } else { 0.0 };
                    sums[column].1 += weight;
                }
            }
            sums.into_iter().map(|(residues, all)| if residues > 0.0 { residues / all } else { 0.0 }).collect()
        };
        let unweighted = shares(&vec![1.0; self.rows.len()], &|row| 2 * span(row).len() < columns);
        let counted: Vec<_> = (0..columns).filter(|&column| unweighted[column] > 0.5).collect();
        let rows = &self.rows;
        let weights = weights(rows.len(), |row| counted.iter().map(move |&column| rows[row].letters[column]));
        let weighted = shares(&weights, &|row| is_fragment(&row.letters, columns));
        let is_node: Vec<_> = weighted.into_iter().map(|share| share as f32 >= 0.5).collect();
        let at_nodes = |marks: &[u8]| -> Vec<u8> {
            let kept = marks.iter().zip(&is_node).filter(|(_, is_node)| **is_node && marks.len() == columns);
            kept.map(|(&mark, _)| if mark.is_ascii_graphic() { mark } else { b'.' }).collect()
        };
        let open_ends = |Row { letters, .. }: &Row| {
            [letters[0], letters[columns - 1]].map(|end| !is_residue(&end) && is_fragment(letters, columns))
        };
        let in_a3m = |row: &Row| {
            let letters = row.letters.iter().zip(&is_node).filter_map(|(letter, is_node)| match is_residue(letter) {
                true => Some(if *is_node { letter.to_ascii_uppercase() } else { letter.to_ascii_lowercase() }),
                false => is_node.then_some(b'-'),
            });
            Row { letters: letters.collect(), ..Row::default() }
        };
        let label = Label { len: is_node.iter().filter(|&&is_node| is_node).count() as u32, ..self.label.clone() };
        Family {
            alignment: Alignment { label, rows: rows.iter().map(in_a3m).collect() },
            weights,
            open_ends: rows.iter().map(open_ends).collect(),
            reference: at_nodes(&self.reference),
            structure: at_nodes(&self.structure),
            cutoffs: self.cutoffs,
        }
    }
}
