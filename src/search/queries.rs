//! The queries, in blocks. Each block is one pass over the database, which bounds the memory and the time of a batch.

use super::plan::Search;
use crate::error::{Error, Result};
use crate::input::Sequence;
use crate::output::text;
use crate::pipeline::{frame, read_frame};
use std::fs::File;
use std::io::{BufReader, BufWriter, Seek, Write};

pub const LONGEST_QUERY: usize = 10_000_000;
/// Leaves 32-bit cells room for gap costs.
const HIGHEST_SCORE: i64 = 1 << 29;
/// So many that reading the database, even from gzip, costs little beside scoring it.
const BLOCK_RESIDUES: usize = 1 << 19;
const BLOCK_QUERIES: usize = 1 << 13;

/// All queries are read and checked at the start. Those after the first block wait in a temporary file.
pub struct Queries {
    first: std::vec::IntoIter<Sequence>,
    later: Option<BufReader<File>>,
    pub total: u64,
    taken: u64,
}

fn is_full(queries: usize, residues: usize) -> bool {
    queries >= BLOCK_QUERIES || residues >= BLOCK_RESIDUES
}

/// What a query counts towards [`BLOCK_RESIDUES`]. A header of unusual length counts too.
fn weight(query: &Sequence) -> usize {
    query.residues.len() + query.title.len().saturating_sub(4 << 10) / 64
}

impl Queries {
    pub fn read(sequences: impl Iterator<Item = Result<Sequence>>) -> Result<Self> {
        let (mut first, mut residues, mut later, mut total) = (Vec::new(), 0, None, 0);
        for query in sequences {
            let query = query?;
            total += 1;
            if !is_full(first.len(), residues) {
                residues += weight(&query);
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
        let (mut block, mut residues) = (Vec::new(), 0);
        while len.map_or(!is_full(block.len(), residues), |len| block.len() < len) {
            let Some(query) = self.next()? else { break };
            residues += weight(&query);
            block.push(query);
        }
        Ok(block)
    }
}

/// Refuses a query that is past a limit, and masks the others.
pub fn admit(mut query: Sequence, search: &Search) -> Result<Sequence> {
    search.program.mark_masked(&mut query.residues);
    let could_overflow = |residues: &[u8]| search.scheme.scoring.perfect_score(residues) > HIGHEST_SCORE;
    if query.residues.len() as i64 * i64::from(search.scheme.scoring.matrix.highest()) > HIGHEST_SCORE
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
