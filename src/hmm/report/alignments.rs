//! Multiple alignments, in Stockholm and in A3M.

use super::{left, put_line};
use crate::hmm::hit::posterior_mark;
use crate::hmm::model::{Alignment, Row};
use crate::hmm::plan::Plan;
use crate::hmm::program::Program;
use std::collections::HashSet;

const COLUMNS_PER_BLOCK: usize = 200;

pub fn a3m(out: &mut String, alignment: &Alignment) {
    for Row { name, description, letters, .. } in &alignment.rows {
        put_line!(out, "{}\n{}", format!(">{name} {description}").trim_end(), String::from_utf8_lossy(letters));
    }
}

/// Nothing if it has no row.
pub fn stockholm(out: &mut String, plan: &Plan, alignment @ Alignment { label, rows }: &Alignment) {
    if rows.is_empty() {
        return;
    }
    out.push_str("# STOCKHOLM 1.0\n");
    let mut names: Vec<_> = rows.iter().map(|row| row.name.clone()).collect();
    // A reader would join rows of one name, or take them for comments or for the end.
    if names.iter().collect::<HashSet<_>>().len() < names.len() || names.iter().any(|name| name.starts_with(['#', '/']))
    {
        out.push_str("# WARNING: seq names have been made unique by adding a prefix of \"<seq#>|\"\n");
        let digits = names.len().to_string().len();
        names.iter_mut().enumerate().for_each(|(place, name)| *name = format!("{place:0digits$}|{name}"));
    }
    let author = format!("{} (seqsweep {})", plan.program.name(), env!("CARGO_PKG_VERSION"));
    let tags = [("ID", &label.name), ("AC", &label.accession), ("DE", &label.description), ("AU", &author)];
    tags.iter().filter(|(_, value)| !value.is_empty()).for_each(|(tag, value)| put_line!(out, "#=GF {tag} {value}"));
    let width = names.iter().map(String::len).max().unwrap_or(0);
    let described: Vec<_> = names.iter().zip(rows).filter(|(_, row)| !row.description.is_empty()).collect();
    out.extend((!described.is_empty()).then_some('\n'));
    described.iter().for_each(|(name, row)| put_line!(out, "#=GS {} DE {}", left(name, width), row.description));

    let (widths, mut lines) = (alignment.insert_widths(), Vec::new());
    for (name, row) in names.into_iter().zip(rows) {
        let mut letters = in_columns(row, &row.letters, &widths);
        if plan.program == Program::Jackhmmer {
            letters
                .iter_mut()
                .for_each(|letter| *letter = if *letter == b'.' { b'-' } else { letter.to_ascii_uppercase() });
        }
        let marks = (!row.posteriors.is_empty())
            .then(|| (format!("#=GR {} PP", left(&name, width)), in_columns(row, &row.posteriors, &widths)));
        lines.extend([(name, letters)].into_iter().chain(marks));
    }
    let (nodes, has_posteriors) =
        (Row { letters: vec![b'X'; label.len as usize], ..Row::default() }, lines.len() > rows.len());
    lines.extend(
        has_posteriors.then(|| ("#=GC PP_cons".into(), in_columns(&nodes, &mean_posteriors(alignment), &widths))),
    );
    lines.push(("#=GC RF".into(), in_columns(&nodes, &nodes.letters.to_ascii_lowercase(), &widths)));
    let (margin, columns) = (lines.iter().map(|(name, _)| name.len()).max().unwrap_or(0), lines[0].1.len());
    lines.iter_mut().for_each(|(name, _)| *name = left(name, margin + 1));
    let per_block = if plan.layout.notextw { columns } else { COLUMNS_PER_BLOCK };
    for start in (0..columns).step_by(per_block) {
        out.push('\n');
        for (name, letters) in &lines {
            out.extend([name, &*String::from_utf8_lossy(&letters[start..columns.min(start + per_block)]), "\n"]);
        }
    }
    out.push_str("//\n");
}

/// Spreads a row's letters, or their marks, over all columns. Half of an insert stays beside each of its nodes.
fn in_columns(row: &Row, mut marks: &[u8], widths: &[usize]) -> Vec<u8> {
    let (mut columns, mut start) = (vec![b'.'; widths.iter().sum::<usize>() + widths.len() - 1], 0);
    for (insert, &width) in row.inserts().zip(widths) {
        let half = insert.len() / 2;
        for (at, &mark) in marks.iter().take(insert.len() + 1).enumerate() {
            columns[start + if at < half { at } else { at + width - insert.len() }] = mark;
        }
        (marks, start) = (marks.get(insert.len() + 1..).unwrap_or_default(), start + width + 1);
    }
    columns
}

/// A mark for each node.
fn mean_posteriors(Alignment { label, rows }: &Alignment) -> Vec<u8> {
    let mut sums = vec![(0.0, 0.0); label.len as usize];
    for Row { letters, posteriors, .. } in rows {
        let marks = letters.iter().zip(posteriors).filter(|(letter, _)| Row::is_at_node(**letter));
        for ((sum, count), (_, &mark)) in sums.iter_mut().zip(marks).filter(|(_, (_, mark))| **mark != b'.') {
            *sum += f64::from(if mark == b'*' { 1.0 } else { (f32::from(mark.wrapping_sub(b'0')) / 10.0).max(0.01) });
            *count += 1.0;
        }
    }
    sums.into_iter().map(|(sum, count)| if count > 0.0 { posterior_mark((sum / count) as f32) } else { b'.' }).collect()
}
