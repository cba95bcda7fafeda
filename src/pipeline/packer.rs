//! The packer stage: parsed slices in, plans of batches out. It touches no residue.

use super::batch::Origin;
use super::filler::{Fragment, Plan, Series};
use super::{Batch, Layout, Piece, Position, Run};
use crate::bio::alphabet::WORD;
use crate::error::{Error, Result};
use crate::input::{Mark, Parsed, ParsedRecord, Stream};
use crate::stop::Stop;
use crossbeam_channel::Sender;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A record that spans slices or pieces.
struct LongRecord {
    index: u64,
    mark: Mark,
    origin: Origin,
    title: (u32, u32),
    /// What later pieces still need, each with its offset in the record.
    fragments: VecDeque<(u64, Fragment)>,
    len: u64,
    done: u64,
}

pub struct Packer<'a> {
    layout: Layout,
    stop: &'a Stop,
    run: &'a Run,
    plans: &'a Sender<Result<Plan>>,
    /// Everything before this is in a delivered batch or in the one being planned.
    at: Position,
    bytes_done: u64,
    target: usize,
    len: usize,
    title_bytes: usize,
    pieces: usize,
    series: Vec<Series>,
    origins: Vec<Origin>,
    copies: Vec<Fragment>,
}

impl<'a> Packer<'a> {
    pub fn new(run: &'a Run, layout: Layout, from: Position, stop: &'a Stop, plans: &'a Sender<Result<Plan>>) -> Self {
        let target = layout.first_batch.min(layout.batch);
        let (bytes_done, len, title_bytes, pieces, series, origins, copies) = Default::default();
        Self {
            layout,
            stop,
            run,
            plans,
            at: from,
            bytes_done,
            target,
            len,
            title_bytes,
            pieces,
            series,
            origins,
            copies,
        }
    }

    /// Packs the whole stream, which starts at the mark of the position given to `new`.
    pub fn pack(mut self, stream: &mut Stream) -> Result<()> {
        let mut mark = self.at.mark;
        let mut long: Option<LongRecord> = None;
        while let Some(parsed) = self.run.stats.time("wait_for_input", || stream.next(self.stop))? {
            let parsed = Arc::new(parsed);
            let origin = Origin { file: parsed.start.file, titles: parsed.titles.clone() };
            if !parsed.continues {
                mark = parsed.start;
            }
            let first = parsed.start.records - u64::from(parsed.continues);
            let share = 1.0 / parsed.records.len() as f32;
            let finished = parsed.records.len().saturating_sub(parsed.unfinished.into());
            let mut next = 0;
            while let Some(record) = parsed.records.get(next) {
                let place = next;
                next += 1;
                let index = first + place as u64;
                let last = place < finished;
                if index < self.at.record {
                    continue;
                }
                // One slice may be many batches.
                let bytes = parsed.bytes_done.saturating_sub(parsed.start.bytes);
                self.bytes_done = parsed.start.bytes + (bytes as f32 * share * place as f32) as u64;
                if long.is_none() && last && self.at.done == 0 && record.len as usize <= self.layout.piece {
                    if record.len > 0 {
                        self.add_whole(&parsed, &origin, record, index, mark)?;
                        next += self.add_followers(&parsed, next..finished);
                    }
                    continue;
                }
                let (title, done) = (record.title, self.at.done);
                let begin = || LongRecord {
                    index,
                    mark,
                    origin: origin.clone(),
                    title,
                    fragments: VecDeque::new(),
                    len: 0,
                    done,
                };
                let mut open = long.take().unwrap_or_else(begin);
                open.fragments
                    .push_back((open.len, Fragment { parsed: parsed.clone(), range: record.range(), padding: 0 }));
                open.len += u64::from(record.len);
                self.cut(&mut open, last)?;
                long = (!last).then_some(open);
            }
            self.bytes_done = parsed.bytes_done;
        }
        self.flush()
    }

    fn add_whole(
        &mut self,
        parsed: &Arc<Parsed>,
        origin: &Origin,
        record: &ParsedRecord,
        index: u64,
        mark: Mark,
    ) -> Result<()> {
        let piece = Piece {
            start: 0,
            len: record.len,
            record: index,
            offset: 0,
            repeated: 0,
            last: true,
            origin: 0,
            title: record.title,
        };
        self.place(piece, origin, mark)?;
        let range = record.start as usize..record.range().end.next_multiple_of(WORD);
        match self.copies.last_mut() {
            Some(copy) if Arc::ptr_eq(&copy.parsed, parsed) && copy.range.end == range.start && copy.padding == 0 => {
                copy.range.end = range.end
            }
            _ => self.copies.push(Fragment { parsed: parsed.clone(), range, padding: 0 }),
        }
        Ok(())
    }

    /// Adds records that follow the whole one just added, as long as they need no decision, and gives their number.
    /// Nearly all records pass through here, on one thread, so the filler is left to make their pieces.
    fn add_followers(&mut self, parsed: &Arc<Parsed>, places: Range<usize>) -> usize {
        let copy = self.copies.last_mut().expect("one was just added");
        let (from, room) = (copy.range.end, self.target.saturating_sub(self.len));
        let records = &parsed.records[places.clone()];
        let end_of = |record: &ParsedRecord| record.range().end.next_multiple_of(WORD) - from;
        let is_plain = |record: &&ParsedRecord| (1..=self.layout.piece).contains(&(record.len as usize));
        let fitting = records.iter().take(self.layout.most_pieces() - self.pieces);
        let count = fitting.take_while(|record| is_plain(record) && end_of(record) <= room).count();
        let records = &records[..count];
        let series = self.series.last_mut().expect("one was just added");
        series.followers = Some((parsed.clone(), places.start..places.start + count));
        let bytes = records.last().map_or(0, end_of);
        (copy.range.end, self.len, self.pieces) = (from + bytes, self.len + bytes, self.pieces + count);
        self.at.record += count as u64;
        self.at.totals.records += count as u64;
        self.at.totals.residues += records.iter().map(|record| u64::from(record.len)).sum::<u64>();
        count
    }

    /// Adds every piece whose extent is known by now.
    fn cut(&mut self, open: &mut LongRecord, finished: bool) -> Result<()> {
        let longest = self.layout.piece as u64;
        loop {
            let offset = open.done.saturating_sub(self.layout.overlap.unwrap_or(0) as u64);
            while open.fragments.front().is_some_and(|(at, fragment)| at + fragment.range.len() as u64 <= offset) {
                open.fragments.pop_front();
            }
            let last = open.len <= offset + longest;
            if open.done >= open.len || (last && !finished) {
                return Ok(());
            }
            if !last && self.layout.overlap.is_none() {
                let number = open.index + 1;
                return Err(Error::Input(format!(
                    "record {number} is longer than {longest} residues, the limit with these settings"
                )));
            }
            let end = open.len.min(offset + longest);
            let (len, repeated) = ((end - offset) as u32, (open.done - offset) as u32);
            let piece =
                Piece { start: 0, len, record: open.index, offset, repeated, last, origin: 0, title: open.title };
            self.place(piece, &open.origin, open.mark)?;
            for (at, fragment) in open.fragments.iter().take_while(|(at, _)| *at < end) {
                let within =
                    |place: u64| fragment.range.start + (place.saturating_sub(*at) as usize).min(fragment.range.len());
                self.copies.push(Fragment {
                    parsed: fragment.parsed.clone(),
                    range: within(offset)..within(end),
                    padding: 0,
                });
            }
            self.copies.last_mut().expect("a piece has residues").padding = len.wrapping_neg() as usize % WORD;
            open.done = end;
        }
    }

    /// Gives the piece its place, in a new batch if this one is full. The caller adds the copies.
    #[inline]
    fn place(&mut self, piece: Piece, origin: &Origin, mark: Mark) -> Result<()> {
        let padded = (piece.len as usize).next_multiple_of(WORD);
        if self.len + padded > self.target || self.pieces == self.layout.most_pieces() {
            self.flush()?;
        }
        if !self.origins.last().is_some_and(|known| Arc::ptr_eq(&known.titles, &origin.titles)) {
            // A batch keeps its titles alive, and they may be far longer than its residues.
            if self.title_bytes > self.layout.capacity().max(16 << 20) {
                self.flush()?;
            }
            self.title_bytes += origin.titles.len();
            self.origins.push(origin.clone());
        }
        let first = Piece { start: self.len as u32, origin: self.origins.len() as u32 - 1, ..piece };
        self.series.push(Series { first, followers: None });
        self.pieces += 1;
        self.len += padded;
        self.at.mark = mark;
        self.at.record = piece.record + u64::from(piece.last);
        self.at.done = if piece.last { 0 } else { piece.offset + u64::from(piece.len) };
        self.at.totals.records += u64::from(piece.last);
        self.at.totals.residues += u64::from(piece.len - piece.repeated);
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        if self.pieces == 0 {
            return Ok(());
        }
        self.target = (self.target * 4).min(self.layout.batch);
        let batch = Batch {
            pieces: Vec::new(),
            end: self.at,
            bytes_done: self.bytes_done,
            origins: std::mem::take(&mut self.origins),
            len: std::mem::take(&mut self.len),
            buffer: None,
            pool: None,
            on_devices: Vec::new(),
            word_starts: OnceLock::new(),
        };
        (self.title_bytes, self.pieces) = (0, 0);
        let (series, copies) = (std::mem::take(&mut self.series), std::mem::take(&mut self.copies));
        self.plans.send(Ok(Plan { batch, series, copies })).map_err(|_| Error::Stopped)
    }
}
