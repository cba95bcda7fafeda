//! The queries, in blocks. Each block is one pass over the database, which bounds the memory and the time of a batch.

use super::plan::Search;
use crate::error::{Error, Result};
use crate::input::Sequence;
use crate::output::text;
use crate::pipeline::{frame, read_frame, usable_memory};
use std::fs::File;
use std::io::{BufReader, BufWriter, Seek, Write};

const LONGEST_QUERY: usize = 10_000_000;
/// Between DNA sequences in fast mode, both strands of a block must have 32-bit places.
const LONGEST_SEEDED: usize = 2_000_000_000;
/// While the words of both strands are sorted.
const BYTES_PER_SEEDED_BASE: usize = 32;
/// Leaves 32-bit cells room for gap costs.
const HIGHEST_SCORE: i64 = 1 << 29;
/// Of a block whose queries become the workers' text. Other blocks hold a part of this.
const BLOCK_RESIDUES: usize = 1 << 26;
const BLOCK_QUERIES: usize = 1 << 17;
/// What a query and each of its residues count. Reading the database, even from gzip, then costs little beside scoring it.
const SWEPT_WEIGHTS: (usize, usize) = (16, 128);
const SEEDED_WEIGHTS: (usize, usize) = (1, 4);
/// A small database adds one to the weight for so many letters, which bounds the time of a block.
const LETTERS_PER_WEIGHT: usize = 1 << 19;

/// All queries are read and checked at the start. Those after the first block wait in a temporary file.
pub struct Queries<'a> {
    search: &'a Search,
    /// Its letters, if it is so small that the queries become the workers' text.
    small_database: Option<usize>,
    first: std::vec::IntoIter<Sequence>,
    later: Option<BufReader<File>>,
    pub total: u64,
    taken: u64,
}

/// How full a block is.
#[derive(Default)]
struct Load {
    queries: usize,
    residues: usize,
}

impl Load {
    fn is_full(&self) -> bool {
        self.queries >= BLOCK_QUERIES || self.residues >= BLOCK_RESIDUES
    }

    /// A header of unusual length counts too.
    fn add(&mut self, query: &Sequence, search: &Search, small_database: Option<usize>) {
        let (each, per_residue) = match (&search.seeding, small_database) {
            _ if search.seeded_bases().is_some_and(|rule| rule.seeds(&query.residues)) => SEEDED_WEIGHTS,
            // Words with few neighbours make a small table.
            (Some(rule), _) => (SWEPT_WEIGHTS.0, (4 * rule.neighbours).clamp(SWEPT_WEIGHTS.1 / 4, SWEPT_WEIGHTS.1)),
            (_, Some(letters)) if search.is_symmetric() => (1, 1 + letters / LETTERS_PER_WEIGHT),
            _ => SWEPT_WEIGHTS,
        };
        self.queries += each;
        self.residues += per_residue * query.residues.len() + query.title.len().saturating_sub(4 << 10) * 2;
    }
}

pub fn longest_query(search: &Search) -> usize {
    let fitting = |words: usize| usable_memory() / (BYTES_PER_SEEDED_BASE * words);
    search
        .seeded_bases()
        .map_or(LONGEST_QUERY, |rule| fitting(rule.kinds_of_words()).clamp(LONGEST_QUERY, LONGEST_SEEDED))
}

impl<'a> Queries<'a> {
    pub fn read(
        sequences: impl Iterator<Item = Result<Sequence>>,
        search: &'a Search,
        small_database: Option<usize>,
    ) -> Result<Self> {
        let (mut first, mut load, mut later, mut total) = (Vec::new(), Load::default(), None, 0);
        for query in sequences {
            let query = query?;
            total += 1;
            if !load.is_full() {
                load.add(&query, search, small_database);
                first.push(query);
                continue;
            }
            let file = match &mut later {
                Some(file) => file,
                None => later.insert(BufWriter::new(tempfile::tempfile().map_err(Error::scratch)?)),
            };
            file.write_all(&frame(&query)).map_err(Error::scratch)?;
        }
        let rewind = |file: BufWriter<File>| {
            let mut file = file.into_inner()?;
            file.rewind().map(|()| BufReader::new(file))
        };
        Ok(Self {
            search,
            small_database,
            first: first.into_iter(),
            later: later.map(rewind).transpose().map_err(Error::scratch)?,
            total,
            taken: 0,
        })
    }

    pub fn are_one_block(&self) -> bool {
        self.later.is_none()
    }

    pub fn next(&mut self) -> Result<Option<Sequence>> {
        if self.taken == self.total {
            return Ok(None);
        }
        self.taken += 1;
        match (self.first.next(), &mut self.later) {
            (None, Some(file)) => read_frame(file).map(Some).map_err(Error::scratch),
            (query, _) => Ok(query),
        }
    }

    /// `len` is for a block that an earlier run began.
    pub fn next_block(&mut self, len: Option<usize>) -> Result<Vec<Sequence>> {
        let (mut block, mut load) = (Vec::new(), Load::default());
        while len.map_or(!load.is_full(), |len| block.len() < len) {
            let Some(query) = self.next()? else { break };
            load.add(&query, self.search, self.small_database);
            block.push(query);
        }
        Ok(block)
    }
}

/// Refuses a query that is past a limit, and masks the others.
pub fn admit(mut query: Sequence, search: &Search) -> Result<Sequence> {
    search.program.mark_masked(&mut query.residues);
    let could_overflow = |residues: &[u8]| search.scheme.scoring.perfect_score(residues) > HIGHEST_SCORE;
    if search.seeded.is_none()
        && query.residues.len() as i64 * i64::from(search.scheme.scoring.matrix.highest()) > HIGHEST_SCORE
        && search.reader.probes(&query.residues).iter().any(|probe| could_overflow(probe.letters()))
    {
        return Err(Error::Input(format!(
            "query {} could score above {HIGHEST_SCORE}; use smaller scores",
            name_of(&query)
        )));
    }
    Ok(query)
}

pub fn name_of(query: &Sequence) -> String {
    String::from_utf8_lossy(&text::id(&query.title, query.index)).into_owned()
}
