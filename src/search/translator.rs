//! Lets a worker that scores proteins scan DNA.

use super::pass::Candidate;
use super::program::Reader;
use crate::bio::alphabet::PAD;
use crate::error::Result;
use crate::pipeline::{Batch, Layout, Piece, Worker, WorkerContext};
use rayon::prelude::*;

/// Each piece becomes its frames, end to end. An alignment may run from one into the next, so a piece's score is only
/// an upper bound, which is enough to choose the pairs that get examined.
pub struct Translator<'a> {
    pub reader: &'a Reader,
    pub worker: Box<dyn Worker<Vec<Candidate>> + 'a>,
}

/// What the batches of `layout` become. Six frames have twice as many residues as their DNA has bases.
pub fn translated(layout: &Layout) -> Layout {
    Layout { batch: 2 * layout.batch, piece: 2 * layout.piece, ..*layout }
}

impl Worker<Vec<Candidate>> for Translator<'_> {
    fn scan(&mut self, batch: &Batch, context: &WorkerContext<Vec<Candidate>>) -> Result<()> {
        let (reader, read_in) = (self.reader, self.reader.program.subject_frames());
        let frames = |piece: &Piece| {
            let (bases, mut frames) = (batch.residues(piece), Vec::new());
            read_in.iter().for_each(|&frame| frames.extend(&*reader.read(bases, 0, bases.len(), frame).0));
            if frames.is_empty() { vec![PAD] } else { frames }
        };
        let mut proteins =
            Batch::of_records(&context.pool.install(|| batch.pieces.par_iter().map(frames).collect::<Vec<_>>()))?;
        proteins.end = batch.end;
        // Workers must not take a piece of a cut record for a whole one.
        (proteins.pieces.iter_mut().zip(&batch.pieces))
            .for_each(|(frames, piece)| frames.last = piece.is_whole_record());
        self.worker.scan(&proteins, context)
    }
}
