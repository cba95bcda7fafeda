//! Takes the primers' sites in order, and writes or counts their products.

use super::formats::RowKind;
use super::products::{Joiner, Product};
use super::rows::Rows;
use super::stored::{Content, Frame, State};
use crate::error::{Error, Result};
use crate::locate::sites::{ALL_LENGTHS, Heads, Match, Owners, Reach, Stretch, in_order, stored_id};
use crate::pipeline::{Batch, Reducer, Results, Run, frame};
use rayon::prelude::*;
use std::collections::{BTreeMap, VecDeque};
use std::io::Write;

const PRODUCTS_AT_ONCE: usize = 1 << 14;
const SEAMS_AT_ONCE: usize = 256;

pub struct Report<'a, T> {
    joiner: Joiner<'a>,
    output: Output<'a, T>,
    /// The piece whose products are being made, and the start that they have got to.
    piece: usize,
    done: usize,
    /// From there on.
    sites: Vec<Match>,
    /// For that piece and some after it, the sites of its record's end followed by its start.
    seams: VecDeque<Vec<Match>>,
}

pub struct Output<'a, T> {
    pub rows: Rows<'a, T>,
    pub kind: RowKind,
    pub results: Results<'a>,
    pub state: State,
    pub run: &'a Run,
    /// These are as the state's, with what the batch in hand has added.
    products: u64,
    in_record: BTreeMap<u32, u64>,
    waiting: Vec<Product>,
}

impl<'a, T: Send> Output<'a, T> {
    pub fn new(rows: Rows<'a, T>, kind: RowKind, results: Results<'a>, state: State, run: &'a Run) -> Self {
        let (products, in_record) = (state.products, state.in_record.clone());
        Self { rows, kind, results, state, run, products, in_record, waiting: Vec::new() }
    }

    fn take(&mut self, batch: &Batch, products: &[Product]) -> Result<()> {
        self.products += products.len() as u64;
        for product in products {
            match self.kind {
                RowKind::Product => self.waiting.push(*product),
                RowKind::Pair => self.state.counts.add(product.pair, batch.pieces[product.piece as usize].record),
                RowKind::PairInRecord => *self.in_record.entry(product.pair).or_default() += 1,
            }
        }
        if self.waiting.len() >= PRODUCTS_AT_ONCE { self.flush(batch) } else { self.run.stop.check() }
    }

    fn flush(&mut self, batch: &Batch) -> Result<()> {
        const NUMBERS_AND_NAMES: usize = 128;
        let (heads, waiting) = (Heads { batch, carried: &self.state.head }, std::mem::take(&mut self.waiting));
        let frame_of = |&Product { piece, start, len, pair, primed, mismatches }: &Product| {
            let letters = heads.letters(piece as usize, start as usize..(start + len) as usize);
            let piece = &batch.pieces[piece as usize];
            let content = Content::Product { primed, start: piece.offset + u64::from(start), mismatches, letters };
            Frame { record: piece.record, id: stored_id(batch, piece), pair, content }
        };
        write(
            &self.rows,
            &waiting,
            |product| NUMBERS_AND_NAMES + product.len as usize,
            frame_of,
            &mut self.results,
            self.run,
        )
    }

    fn end_record(&mut self, batch: &Batch, piece: usize) -> Result<()> {
        let (piece, counts) = (&batch.pieces[piece], Vec::from_iter(std::mem::take(&mut self.in_record)));
        let frame_of = |&(pair, products): &(u32, u64)| Frame {
            record: piece.record,
            id: stored_id(batch, piece),
            pair,
            content: Content::Count(products),
        };
        write(&self.rows, &counts, |_| 1, frame_of, &mut self.results, self.run)
    }

    /// Saves the state at the end of the last whole batch.
    pub fn save(&mut self) -> Result<()> {
        self.state.counts.roll_back();
        self.results.save(&self.state)
    }
}

/// A part takes the frames themselves.
fn write<'f, Found: Sync, T: Send>(
    rows: &Rows<T>,
    found: &[Found],
    bytes_of: impl Fn(&Found) -> usize,
    frame_of: impl Fn(&Found) -> Frame<'f> + Sync,
    results: &mut Results,
    run: &Run,
) -> Result<()> {
    if results.is_part() {
        let frames = |some: &[Found]| some.iter().map(|found| frame(&frame_of(found))).collect::<Vec<_>>().concat();
        return in_order(found, bytes_of, frames, run, |frames| results.write_all(&frames).map_err(Error::writing));
    }
    let items = |some: &[Found]| {
        let mut items = Vec::new();
        some.iter().for_each(|found| _ = rows.add(&mut items, &frame_of(found)));
        items
    };
    in_order(found, bytes_of, items, run, |items| rows.sink.deliver(items, results))
}

impl<'a, T: Send> Report<'a, T> {
    pub fn new(joiner: Joiner<'a>, output: Output<'a, T>) -> Self {
        Self { joiner, output, piece: 0, done: 0, sites: Vec::new(), seams: VecDeque::new() }
    }

    pub fn into_output(self) -> Output<'a, T> {
        self.output
    }

    /// Makes the products of the piece in hand that start before `end`, and forgets the sites that only they need.
    fn join_before(&mut self, batch: &Batch, end: usize) -> Result<()> {
        let Self { joiner, output, sites, .. } = self;
        let owners = if joiner.options.circular { Owners::OneOrSeam } else { Owners::One };
        let owned = Reach { owners, ..joiner.pass.reach }.owned(&batch.pieces[self.piece]);
        let starts = owned.start.max(self.done)..owned.end.min(end);
        joiner.join(sites, starts, joiner.options.max_length, |products| output.take(batch, products))?;
        sites.drain(..sites.partition_point(|site| (site.start as usize) < end));
        self.done = end;
        Ok(())
    }

    /// All sites of the pieces before `next` have been taken.
    fn finish_pieces(&mut self, batch: &Batch, next: usize) -> Result<()> {
        while self.piece < next {
            self.join_before(batch, usize::MAX)?;
            if self.joiner.options.circular {
                self.join_seam(batch)?;
            }
            if batch.pieces[self.piece].last && self.output.kind == RowKind::PairInRecord {
                self.output.end_record(batch, self.piece)?;
            }
            (self.piece, self.done) = (self.piece + 1, 0);
        }
        Ok(())
    }

    /// Makes the products that start near a circular record's end. None is longer than its record.
    fn join_seam(&mut self, batch: &Batch) -> Result<()> {
        let Self { joiner, output, seams, .. } = self;
        let piece = &batch.pieces[self.piece];
        let (run, longest) = (output.run, joiner.options.max_length);
        if seams.is_empty() {
            let heads = Heads { batch, carried: &output.state.head };
            let sites_of = |index: usize| {
                let residues = batch.residues(&batch.pieces[index]);
                let side = if batch.pieces[index].last { longest.min(residues.len()) } else { return Vec::new() };
                let text = &[&residues[residues.len() - side..], &heads.of(index)[..side]].concat();
                let stretch = Stretch { piece: index as u32, residues: text, begins: false, ends: false, ring: None };
                let sites = joiner.pass.matches_in(&stretch, (0..text.len(), ALL_LENGTHS), usize::MAX, run.engine.simd);
                sites.expect("there is no limit")
            };
            joiner.pass.finder.prepare_cpu(&run.pool);
            let pieces = (self.piece..batch.pieces.len()).into_par_iter().take(SEAMS_AT_ONCE);
            *seams = run.pool.install(|| pieces.map(sites_of).collect());
        }
        let (sites, side) = (seams.pop_front().unwrap_or_default(), longest.min(piece.len as usize));
        joiner.join(&sites, 0..side, side, |products| {
            products.iter_mut().for_each(|product| product.start += piece.len - side as u32);
            output.take(batch, products)
        })
    }
}

impl<T: Send> Reducer<Vec<Match>> for Report<'_, T> {
    fn take(&mut self, batch: &Batch, found: Vec<Match>) -> Result<()> {
        for sites in found.chunk_by(|a, b| a.piece == b.piece) {
            self.finish_pieces(batch, sites[0].piece as usize)?;
            self.sites.extend(sites);
            // Joining sorts the sites in hand, so it waits until half of them can be forgotten.
            let (latest, longest) = (sites[sites.len() - 1].start as usize, self.joiner.options.max_length);
            if latest > self.done + 2 * longest {
                self.join_before(batch, latest - longest)?;
            }
        }
        Ok(())
    }

    fn end_batch(&mut self, batch: &Batch) -> Result<()> {
        self.finish_pieces(batch, batch.pieces.len())?;
        self.piece = 0;
        let (output, options) = (&mut self.output, self.joiner.options);
        output.flush(batch)?;
        let state = &mut output.state;
        if options.circular {
            state.head = Heads { batch, carried: &state.head }.to_carry(options.max_length);
        }
        (state.position, state.products, state.in_record) = (batch.end, output.products, output.in_record.clone());
        state.counts.settle();
        output.results.settle();
        if output.results.is_due() { output.save() } else { Ok(()) }
    }
}
