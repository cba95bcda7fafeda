//! Pairs of primers, from arguments or files.

use crate::error::{Error, Result};
use crate::input::InputFile;
use crate::locate::sites::{Motif, Parser, PatternFile, Patterns, Role, Table, bare_pattern};
use crate::pipeline::Run;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// Pair `k` is the patterns `2k`, which is the forward primer, and `2k + 1`. Both have its name. A stored format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Primers(pub Patterns);

pub struct Pair<'a> {
    pub name: &'a [u8],
    pub forward: &'a [u8],
    pub reverse: &'a [u8],
}

impl Primers {
    pub fn pairs(&self) -> usize {
        self.0.len() / 2
    }

    pub fn pair(&self, index: usize) -> Pair<'_> {
        Pair { name: self.0.name(2 * index), forward: self.0.text(2 * index), reverse: self.0.text(2 * index + 1) }
    }

    /// A pair without a name goes by its primers.
    pub fn push(&mut self, name: &[u8], primers: [&[u8]; 2], parser: &Parser) -> Result<()> {
        let primers = primers.map(|primer| bare_pattern(primer.trim_ascii(), parser));
        let name = if name.is_empty() { primers.join(&b'_').to_ascii_uppercase() } else { name.into() };
        for (primer, role) in primers.iter().zip(["forward", "reverse"]) {
            parser.parse(primer, &mut Motif::default()).map_err(|fault| {
                let (name, position) = (shown(&name), fault.at + 1);
                // What follows the semicolon is advice for proteins.
                let problem = fault.problem.split(';').next().unwrap_or_default();
                Error::Input(format!("the {role} primer of {name}, position {position}: {problem}"))
            })?;
            self.0.push(&name, primer)?;
        }
        Ok(())
    }

    pub fn read(&mut self, input: &InputFile, parser: &Parser, run: &Run) -> Result<()> {
        let (file, path) = (PatternFile::open(input)?, input.name().display());
        self.0.files.extend(input.path().map(Into::into));
        if let Some(table) = file.table(parser)?.filter(|table| table.roles().len() > 1) {
            return self.read_pairs(&table, parser, run).unwrap_or_else(|| {
                Err(Error::Input(format!(
                    "{path} has {} columns of primers; say which two with a header row that calls them `forward` and `reverse`",
                    table.roles().len()
                )))
            });
        }
        let mut singles = Patterns::default();
        file.add_to(&mut singles, parser, run)?;
        self.pair_by_name(&singles, parser).map_err(|cause| Error::Input(format!("{path}: {cause}")))
    }

    /// `None` unless the table says which columns are the two primers.
    fn read_pairs(&mut self, table: &Table, parser: &Parser, run: &Run) -> Option<Result<()>> {
        (table.roles().starts_with(&[Role::Forward, Role::Reverse])).then(|| {
            table.for_each_row(parser, run, |row| self.push(row.name, [&row.patterns[0], &row.patterns[1]], parser))
        })
    }

    /// For FASTA, and for a table with a row for each primer: `V4_F` goes with `V4_R`.
    fn pair_by_name(&mut self, singles: &Patterns, parser: &Parser) -> Result<()> {
        let unpaired = |index: usize, problem: &str| {
            Error::Input(format!(
                "the primer {} {problem}; give a table of name, forward and reverse, or name the two NAME_F and NAME_R",
                shown(singles.name(index))
            ))
        };
        if singles.len() == 2 {
            // Such as 27F and 1492R, which can only be meant for each other.
            let order = match [0, 1].map(|index| split_name(singles.name(index))) {
                [Some((first, 1)), Some((second, 0))] if first != second => Some([1, 0]),
                [Some((first, 0)), Some((second, 1))] if first != second => Some([0, 1]),
                [None, None] => Some([0, 1]),
                _ => None,
            };
            if let Some(order) = order {
                let name = order.map(|index| singles.name(index)).join(&b'_');
                return self.push(&name, order.map(|index| singles.text(index)), parser);
            }
        }
        let (mut pairs, mut places) = (Vec::<(&[u8], [Option<usize>; 2])>::new(), HashMap::new());
        for index in 0..singles.len() {
            let (name, side) = split_name(singles.name(index)).ok_or_else(|| unpaired(index, "has no partner"))?;
            let place = *places.entry(name).or_insert_with(|| {
                pairs.push((name, [None; 2]));
                pairs.len() - 1
            });
            if pairs[place].1[side].replace(index).is_some() {
                return Err(unpaired(index, "is there twice"));
            }
        }
        pairs.into_iter().try_for_each(|(name, sides)| match sides {
            [Some(forward), Some(reverse)] => self.push(name, [singles.text(forward), singles.text(reverse)], parser),
            [forward, reverse] => Err(unpaired(forward.or(reverse).unwrap_or_default(), "has no partner")),
        })
    }
}

fn shown(name: &[u8]) -> String {
    String::from_utf8_lossy(name).chars().filter(|letter| !letter.is_control()).take(80).collect()
}

/// The pair's name, and 0 for a forward primer or 1 for a reverse one.
fn split_name(name: &[u8]) -> Option<(&[u8], usize)> {
    const ENDINGS: [&str; 2] = ["forward fwd for fw left f", "reverse rev rv right r"];
    let split = |name: &'_ [u8]| {
        let mut endings = ENDINGS.iter().enumerate().flat_map(|(side, list)| list.split(' ').map(move |it| (side, it)));
        let ends_with = |ending: &str| name.to_ascii_lowercase().ends_with(ending.as_bytes());
        let (side, ending) = endings.find(|(_, ending)| ends_with(ending))?;
        let stem = &name[..name.len() - ending.len()];
        Some((stem.len() - stem.iter().rev().take_while(|byte| b"_-. ".contains(byte)).count(), side))
    };
    // A header of FASTA may go on after the name.
    let first_word = name.split(|&byte| byte == b' ').next().unwrap_or_default();
    split(first_word).or_else(|| split(name)).map(|(len, side)| (&name[..len], side))
}
