//! The square matrix of distances, or of identities. During the scan its upper triangle goes to the spill file, row by row.

use super::distance::{ONE, SATURATED};
use crate::error::{Error, Result};
use crate::output::text::put;
use crate::output::{Record, number};
use crate::pipeline::{Results, Run, counted};
use rayon::prelude::*;
use std::collections::HashSet;
use std::io::Write;
use std::os::unix::fs::FileExt;

/// Their triangle takes 1.8 GB.
pub const MOST_SEQUENCES: usize = 30_000;
/// Strict PHYLIP readers take this many bytes as the name.
const NAME_WIDTH: usize = 10;
const ROWS_AT_ONCE: usize = 512;
const ROWS_TOGETHER: usize = 16;

pub fn warn_of_duplicates(records: &[Record], run: &Run) {
    let mut seen = HashSet::new();
    if let Some(record) = records.iter().find(|record| !seen.insert(record.id())) {
        let name = String::from_utf8_lossy(&record.id()).into_owned();
        run.progress.warn(format_args!("more than one sequence is named {name}; tree builders may refuse the matrix"));
    }
}

/// Identities are a table with tabs, and with the names in its first row and column.
pub fn write(records: &[Record], as_identity: bool, results: &mut Results, run: &Run) -> Result<()> {
    let count = records.len();
    let mut triangle = vec![[0; 4]; count * count.saturating_sub(1) / 2];
    results.with_spill(|spill| spill.reader()?.read_exact_at(triangle.as_flattened_mut(), 0))?;
    let distance = |a: usize, b: usize| {
        let (low, high) = (a.min(b), a.max(b));
        if a == b { 0 } else { u32::from_le_bytes(triangle[low * (2 * count - low - 1) / 2 + high - low - 1]) }
    };
    let push = if as_identity { push_identity } else { push_distance };
    // Left of the diagonal, neighbouring rows read neighbouring entries, so they are written together.
    let render = |rows: &[usize]| {
        let start = |&row: &usize| {
            let mut line = records[row].id().into_owned();
            line.resize(line.len().max(if as_identity { 0 } else { NAME_WIDTH }), b' ');
            line.reserve(9 * count + 1);
            line
        };
        let mut lines: Vec<_> = rows.iter().map(start).collect();
        for column in 0..count {
            rows.iter().zip(&mut lines).for_each(|(&row, line)| push(line, distance(row, column)));
        }
        lines.iter_mut().for_each(|line| line.push(b'\n'));
        lines
    };
    let names = records.iter().flat_map(|record| [b"\t", &*record.id()].concat());
    let head: Vec<_> = if as_identity { names.chain([b'\n']).collect() } else { format!("{count:>5}\n").into() };
    results.write_all(&head).map_err(Error::writing)?;
    for rows in Vec::from_iter(0..count).chunks(ROWS_AT_ONCE) {
        run.stop.check()?;
        let lines: Vec<_> = run.pool.install(|| rows.par_chunks(ROWS_TOGETHER).flat_map_iter(render).collect());
        lines.iter().try_for_each(|line| results.write_all(line)).map_err(Error::writing)?;
    }
    let saturated = triangle.iter().filter(|&&bytes| bytes == SATURATED.to_le_bytes()).count();
    if saturated > 0 {
        let pairs = counted(saturated as u64, "pair");
        run.progress.warn(format_args!(
            "Kimura's correction has no value for {pairs}; the matrix has {} there",
            SATURATED / ONE
        ));
    }
    Ok(())
}

fn push_identity(line: &mut Vec<u8>, distance: u32) {
    line.push(b'\t');
    number::fixed(line, f64::from(ONE.saturating_sub(distance)) / 1e4, 3);
}

fn push_distance(line: &mut Vec<u8>, millionths: u32) {
    if millionths >= 10 * ONE {
        return put!(line, " {}.{:06}", millionths / ONE, millionths % ONE);
    }
    // After a leading 1, which keeps the zeros, come the units and six decimals.
    let start = line.len();
    line.push(b' ');
    number::integer(line, 10 * ONE + millionths);
    (line[start + 1], line[start + 2]) = (line[start + 2], b'.');
}
