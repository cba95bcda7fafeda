//! Which columns of a table hold patterns, and which their names.

use super::cells::{Look, is_dna, look, may_be_pattern};
use super::header::Heading;
use crate::locate::syntax::Parser;

/// Names in the letters of DNA, such as TATA, are shorter.
const SHORTEST_PRIMER: usize = 8;

/// What a column of patterns is, where a table has several.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Forward,
    Reverse,
    Headed(Vec<u8>),
    Unknown,
}

pub struct Columns {
    pub name: Option<usize>,
    /// Forward primers come first, then reverse ones.
    pub patterns: Vec<usize>,
    pub roles: Vec<Role>,
}

struct Column {
    index: usize,
    heading: Heading,
    /// What at least half of its cells reach.
    look: Look,
    letters: usize,
    cells: usize,
}

impl Columns {
    /// The error has the columns, from 1, that the patterns could be in.
    pub fn choose(header: &[Vec<u8>], rows: &[&Vec<Vec<u8>>], parser: &Parser) -> Result<Self, Vec<usize>> {
        let column = |index: usize| {
            let cells: Vec<_> = rows.iter().filter_map(|row| row.get(index)).filter(|cell| !cell.is_empty()).collect();
            let mut looks: Vec<_> = cells.iter().map(|cell| look_with_slips(cell, parser)).collect();
            looks.sort_unstable();
            let heading = Heading::of(header.get(index).map_or(&[], Vec::as_slice));
            let letters = cells.iter().map(|cell| cell.len()).sum();
            Some(Column { index, heading, look: *looks.get(looks.len() / 2)?, letters, cells: cells.len() })
        };
        let all: Vec<_> = (0..rows.iter().map(|row| row.len()).max().unwrap_or(0)).filter_map(column).collect();
        let mut chosen = by_heading(&all, parser);
        if chosen.is_empty() {
            chosen = by_content(&all, parser);
        }
        if chosen.len() > 1 && !is_dna(parser) {
            return Err(chosen.iter().map(|column| column.index + 1).collect());
        }
        let others = all.iter().filter(|column| chosen.iter().all(|taken| taken.index != column.index));
        // Of equals, the first wins.
        let name = others.rev().max_by_key(|column| column.heading.rank_as_names()).map(|column| column.index);
        let mut roles: Vec<_> = roles(&chosen, header).into_iter().zip(chosen.iter().map(|it| it.index)).collect();
        roles.sort();
        let (roles, patterns) = roles.into_iter().unzip();
        Ok(Self { name, patterns, roles })
    }
}

/// A primer with a slip in it counts, so that its column is read and the slip reported.
fn look_with_slips(cell: &[u8], parser: &Parser) -> Look {
    let is_primer = is_dna(parser) && cell.len() >= SHORTEST_PRIMER && may_be_pattern(cell, parser);
    if is_primer { Look::Sequence } else { look(cell, parser) }
}

/// Those of the highest rank.
fn best<'a, Rank: Ord>(columns: &[&'a Column], rank: impl Fn(&Column) -> Rank) -> Vec<&'a Column> {
    let highest = columns.iter().map(|column| rank(column)).max();
    columns.iter().copied().filter(|column| Some(rank(column)) == highest).collect()
}

fn by_heading<'a>(all: &'a [Column], parser: &Parser) -> Vec<&'a Column> {
    let headed: Vec<_> = all.iter().filter(|column| column.heading.rank_as_patterns() > 0).collect();
    let valid: Vec<_> = headed.iter().copied().filter(|column| column.look > Look::Invalid).collect();
    let by_rank = |columns: &[&'a Column]| best(columns, |column| column.heading.rank_as_patterns());
    match () {
        // Its faults are then reported.
        () if valid.is_empty() => headed.into_iter().filter(|column| column.heading.rank_as_patterns() >= 3).collect(),
        () if !is_dna(parser) || valid.iter().any(|column| column.heading.rank_as_patterns() == 4) => by_rank(&valid),
        () => {
            let clearest = valid.iter().map(|column| column.look).max();
            let is_sided = |column: &Column| column.heading.is_forward() || column.heading.is_reverse();
            valid.into_iter().filter(|column| Some(column.look) == clearest || is_sided(column)).collect()
        }
    }
}

fn by_content<'a>(all: &'a [Column], parser: &Parser) -> Vec<&'a Column> {
    let unnamed: Vec<_> = all.iter().filter(|column| all.len() == 1 || column.heading.rank_as_names() < 2).collect();
    let mut chosen = best(&unnamed, |column| column.look);
    let Some(&Column { look, letters, .. }) = chosen.last().copied() else { return Vec::from_iter(all.last()) };
    if look == Look::Invalid {
        return chosen.split_off(chosen.len() - 1);
    }
    let first = &all[0];
    let is_name = !is_dna(parser) || look == Look::Word || first.letters < SHORTEST_PRIMER * first.cells;
    if chosen.len() > 1 && chosen[0].index == first.index && is_name && first.letters < letters {
        chosen.remove(0);
    }
    if look == Look::Sequence && !is_dna(parser) {
        // Capitals alone do not make a gene's symbol the peptide, beside longer words in lower case.
        let is_rival =
            |column: &&Column| column.index > first.index && column.look == Look::LowerCase && column.letters > letters;
        chosen.extend(unnamed.into_iter().filter(is_rival));
        chosen.sort_by_key(|column| column.index);
    }
    chosen
}

fn roles(columns: &[&Column], header: &[Vec<u8>]) -> Vec<Role> {
    let only = |test: fn(&Heading) -> bool| match Vec::from_iter(
        (0..columns.len()).filter(|&at| test(&columns[at].heading)),
    )[..]
    {
        [at] => Some(at),
        _ => None,
    };
    let (forward, reverse) = match (only(Heading::is_forward), only(Heading::is_reverse)) {
        (None, Some(0)) | (Some(1), None) if columns.len() == 2 => (Some(1), Some(0)),
        (None, _) | (_, None) if columns.len() == 2 => (Some(0), Some(1)),
        found => found,
    };
    let role = |(at, column): (usize, &&Column)| match header.get(column.index).filter(|heading| !heading.is_empty()) {
        _ if Some(at) == forward => Role::Forward,
        _ if Some(at) == reverse => Role::Reverse,
        heading => heading.cloned().map_or(Role::Unknown, Role::Headed),
    };
    columns.iter().enumerate().map(role).collect()
}
