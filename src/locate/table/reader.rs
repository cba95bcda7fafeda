//! Finds where a table's rows begin, and hands them on.

use super::cells::{Look, bare_pattern, is_dna, look, may_be_pattern};
use super::columns::{Columns, Role};
use super::header::is_header;
use super::records::{Records, separator};
use crate::error::{Error, Result};
use crate::locate::syntax::Parser;
use crate::pipeline::{Run, counted};
use std::borrow::Cow;
use std::path::Path;

pub struct Table<'a> {
    content: &'a [u8],
    path: &'a Path,
    separator: u8,
    /// Rows of titles and the header.
    above: usize,
    /// Empty if there is none.
    header: Vec<Vec<u8>>,
    /// The number of cells that most rows have.
    width: usize,
    columns: Columns,
}

pub struct Row<'a> {
    /// Empty if it has none.
    pub name: &'a [u8],
    /// One for each of [`Table::roles`]. Some may be empty, but not all.
    pub patterns: &'a [Cow<'a, [u8]>],
}

fn filled(row: &[Vec<u8>]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

impl<'a> Table<'a> {
    pub fn new(content: &'a [u8], path: &'a Path, parser: &Parser) -> Result<Self> {
        let separator = separator(content, parser);
        let rows = Records::new(content, separator).sample();
        let above = rows_above(&rows, parser);
        let body = &rows[above..];
        let alike = |row: &&Vec<Vec<u8>>| body.iter().filter(|other| other.len() == row.len()).count();
        let width = body.iter().max_by_key(|row| (alike(row), row.len())).map_or(1, Vec::len);
        let is_wide_enough = |row: &&Vec<Vec<u8>>| filled(row) > 1 || body.iter().all(|row| filled(row) == 1);
        let header = rows[..above].iter().filter(is_wide_enough).rfind(|row| is_header(row, parser));
        let judged: Vec<_> = body.iter().filter(|row| header.is_some() || row.len() >= width).collect();
        let header = header.cloned().unwrap_or_default();
        let columns = Columns::choose(&header, &judged, parser).map_err(|columns| {
            let (path, columns) = (path.display(), Vec::from_iter(columns.iter().map(usize::to_string)).join(" or "));
            Error::Input(format!(
                "{path}: the patterns could be in column {columns}; say which with a header row that calls it `pattern`"
            ))
        })?;
        Ok(Self { content, path, separator, above, header, width, columns })
    }

    /// Of the columns that hold patterns.
    pub fn roles(&self) -> &[Role] {
        &self.columns.roles
    }

    /// An error of `take` is given with the row's line.
    pub fn for_each_row(&self, parser: &Parser, run: &Run, mut take: impl FnMut(Row) -> Result<()>) -> Result<()> {
        let (mut records, mut cells, path) =
            (Records::new(self.content, self.separator), Vec::new(), self.path.display());
        for _ in 0..self.above {
            if records.read(&mut cells) && cells != self.header {
                run.progress.note(format_args!("{path}, line {}: taken for a title, and skipped", records.line()));
            }
        }
        let (mut empty_rows, mut first_empty) = (0, None);
        while records.read(&mut cells) {
            let at_line =
                |problem: &dyn std::fmt::Display| Error::Input(format!("{path}, line {}: {problem}", records.line()));
            if cells == self.header {
                continue;
            }
            let (name, patterns) = self.pick(&cells, records.cells(), parser);
            let has_pattern = patterns.iter().any(|pattern| !pattern.is_empty());
            if patterns.iter().any(|pattern| pattern.contains(&b'\n'))
                || (!has_pattern && cells.iter().any(|cell| cell.contains(&b'\n')))
            {
                return Err(at_line(&"a quote is opened here, and takes in the lines that follow"));
            } else if has_pattern {
                take(Row { name, patterns: &patterns }).map_err(|cause| at_line(&cause))?;
            } else {
                empty_rows += 1;
                first_empty = first_empty.or_else(|| Some(records.line()));
            }
        }
        if let Some(line) = first_empty {
            let rows = counted(empty_rows, "row");
            run.progress.warn(format_args!("skipped {rows} with no pattern in {path}, the first at line {line}"));
        }
        Ok(())
    }

    fn pick<'r>(&self, cells: &'r [Vec<u8>], with_empty: usize, parser: &Parser) -> (&'r [u8], Vec<Cow<'r, [u8]>>) {
        let cell = |column: usize| cells.get(column).map_or(&[][..], Vec::as_slice);
        let (name, last) = (self.columns.name.map_or(&[][..], cell), cells.len() - 1);
        // In a list that was typed, a row may lack its name or have a remark before its pattern.
        if let ([column], true) = (&self.columns.patterns[..], self.header.is_empty() && cells.len() != self.width) {
            let is_better = match *column > last {
                true => *column >= with_empty && look(cell(last), parser) != Look::Word,
                false => look(cell(last), parser) > look(cell(*column), parser),
            };
            if is_better && may_be_pattern(cell(last), parser) {
                return (if last == 0 { &[] } else { cell(0) }, vec![bare_pattern(cell(last), parser)]);
            }
        }
        (name, self.columns.patterns.iter().map(|&column| bare_pattern(cell(column), parser)).collect())
    }
}

/// How many rows come before the first pattern.
fn rows_above(rows: &[Vec<Vec<u8>>], parser: &Parser) -> usize {
    // Above a header, even a valid peptide is a title if it stands alone.
    let is_primer = |cell: &Vec<u8>| is_dna(parser) && look(cell, parser) >= Look::Sequence;
    let lone = rows.iter().take_while(|row| filled(row) == 1 && !row.iter().any(is_primer)).count();
    let titles = if rows.get(lone).is_some_and(|row| is_header(row, parser)) { lone } else { 0 };
    let is_data = |row: &Vec<Vec<u8>>| !is_header(row, parser) && row.iter().any(|cell| may_be_pattern(cell, parser));
    // If nothing looks like a pattern, the faults of what follows a header are reported.
    let after_header = || rows.iter().take(titles + 1).rposition(|row| is_header(row, parser)).map_or(0, |at| at + 1);
    rows[titles..].iter().position(is_data).map_or_else(after_header, |at| titles + at)
}
