//! The queries, in blocks. Each block is one pass over the database, which bounds the memory and the time of a batch.

use crate::error::{Error, Result};
use crate::input::Sequence;
use crate::pipeline::{frame, read_frame};
use std::fs::File;
use std::io::{BufReader, BufWriter, Seek, Write};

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

impl Queries {
    pub fn read(sequences: impl Iterator<Item = Result<Sequence>>) -> Result<Self> {
        let (mut first, mut residues, mut later, mut total) = (Vec::new(), 0, None, 0);
        for query in sequences {
            let query = query?;
            total += 1;
            if !is_full(first.len(), residues) {
                residues += query.residues.len();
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
            residues += query.residues.len();
            block.push(query);
        }
        Ok(block)
    }
}
