//! The packer stage: gives each record its place in a batch. It touches no residue.

use super::buffer::BufferPool;
use super::records::Origin;
use super::writer::{BatchWriter, Fragment, Planned, Series};
use super::{Batch, Layout, Piece, Position};
use crate::bio::alphabet::WORD;
use crate::error::{Error, Result};
use crate::input::{Mark, Parsed, ParsedRecord, Stream};
use crate::pipeline::run::Stats;
use crate::stop::Stop;
use crossbeam_channel::{Sender, bounded};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// Starts the packer on a stream that begins at `from`. No more than `buffers` batches exist at a time.
pub fn pack<'scope>(
    scope: &'scope std::thread::Scope<'scope, '_>,
    (mut stream, from): (Stream, Position),
    (layout, buffers): (Layout, usize),
    stats: &'scope Stats,
    stop: &'scope Stop,
) -> impl Iterator<Item = Result<Batch>> {
    let (sender, planned) = bounded(1);
    scope.spawn(move || {
        if let Err(error) = Packer::new(stats, BufferPool::new(layout, buffers), from, stop, &sender).pack(&mut stream)
        {
            let _ = sender.send(Err(error));
        }
    });
    planned.into_iter().map(|planned| planned?.wait(stats, stop))
}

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

struct Packer<'a> {
    layout: Layout,
    stop: &'a Stop,
    stats: &'a Stats,
    batches: &'a Sender<Result<Planned>>,
    writer: BatchWriter<'a>,
    /// Everything before this is in a delivered batch or in the one being planned.
    at: Position,
    bytes_done: u64,
    target: usize,
    len: usize,
    title_bytes: usize,
    pieces: usize,
    origins: Vec<Origin>,
}

impl<'a> Packer<'a> {
    fn new(
        stats: &'a Stats,
        buffers: BufferPool,
        from: Position,
        stop: &'a Stop,
        batches: &'a Sender<Result<Planned>>,
    ) -> Self {
        let layout = buffers.layout;
        let (writer, target) = (BatchWriter::new(buffers, stop), layout.first_batch.min(layout.batch));
        let (bytes_done, len, title_bytes, pieces, origins) = Default::default();
        Self { layout, stop, stats, batches, writer, at: from, bytes_done, target, len, title_bytes, pieces, origins }
    }

    /// Packs the whole stream, which starts at the mark of the position given to `new`.
    fn pack(mut self, stream: &mut Stream) -> Result<()> {
        let mut mark = self.at.mark;
        let mut long: Option<LongRecord> = None;
        while let Some(parsed) = self.stats.time("wait_for_input", || stream.next(self.stop))? {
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
                        next += self.add_whole(&parsed, &origin, place..finished, index, mark)?;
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
                if record.len > 0 {
                    let fragment = Fragment { parsed: parsed.clone(), range: record.range(), padding: 0 };
                    open.fragments.push_back((open.len, fragment));
                }
                open.len += u64::from(record.len);
                self.cut(&mut open, last)?;
                long = (!last).then_some(open);
            }
            self.bytes_done = parsed.bytes_done;
            // The producer can use the slice's memory again only if it is the last to let go.
            drop(parsed);
            self.writer.dispatch()?;
        }
        self.flush(true)
    }

    /// Adds the first of these records, and those after it for as long as they need no decision. Gives their number.
    fn add_whole(
        &mut self,
        parsed: &Arc<Parsed>,
        origin: &Origin,
        places: Range<usize>,
        record: u64,
        mark: Mark,
    ) -> Result<usize> {
        let head @ ParsedRecord { len, title, .. } = parsed.records[places.start];
        let piece = Piece { start: 0, len, record, offset: 0, repeated: 0, last: true, origin: 0, title };
        let first = self.place(piece, origin, mark)?;

        // Nearly all records pass through here, on one thread, so it looks at as few of them as it can.
        let (next, furthest) = (places.start + 1, head.padded_end() + self.target.saturating_sub(self.len));
        let candidates = &parsed.records[next..places.end.min(next + self.layout.most_pieces() - self.pieces)];
        let fitting = match candidates.last() {
            Some(last) if last.padded_end() <= furthest => candidates.len(),
            _ => candidates.partition_point(|record| record.padded_end() <= furthest),
        };
        let count = parsed.count_ordinary(next..next + fitting, self.layout.piece);
        let (followers, end) = (next..next + count, parsed.records[places.start + count].padded_end());
        (self.len, self.pieces) = (self.len + end - head.padded_end(), self.pieces + count);
        self.at.record += count as u64;
        self.at.totals.records += count as u64;
        self.at.totals.residues += parsed.residues_of(followers.clone());
        self.writer.copy(Fragment { parsed: parsed.clone(), range: head.start as usize..end, padding: 0 })?;
        self.writer.list(Series { first, followers });
        Ok(count)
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
            let first = self.place(piece, &open.origin, open.mark)?;
            let mut fragments = open.fragments.iter().take_while(|(at, _)| *at < end).peekable();
            while let Some((at, Fragment { parsed, range, .. })) = fragments.next() {
                let within = |place: u64| range.start + (place.saturating_sub(*at) as usize).min(range.len());
                let padding = if fragments.peek().is_none() { len.wrapping_neg() as usize % WORD } else { 0 };
                self.writer.copy(Fragment { parsed: parsed.clone(), range: within(offset)..within(end), padding })?;
            }
            self.writer.list(Series { first, followers: 0..0 });
            open.done = end;
        }
    }

    /// Gives the piece its place, in a new batch if this one is full. The caller has it copied and listed.
    #[inline]
    fn place(&mut self, piece: Piece, origin: &Origin, mark: Mark) -> Result<Piece> {
        let padded = (piece.len as usize).next_multiple_of(WORD);
        if self.len + padded > self.target || self.pieces == self.layout.most_pieces() {
            self.flush(false)?;
        }
        if !self.origins.last().is_some_and(|known| Arc::ptr_eq(&known.titles, &origin.titles)) {
            // A batch keeps its titles alive, and they may be far longer than its residues.
            if self.title_bytes > self.layout.capacity().max(16 << 20) {
                self.flush(false)?;
            }
            self.title_bytes += origin.titles.len();
            self.origins.push(origin.clone());
        }
        let placed = Piece { start: self.len as u32, origin: self.origins.len() as u32 - 1, ..piece };
        self.pieces += 1;
        self.len += padded;
        self.at.mark = mark;
        self.at.record = piece.record + u64::from(piece.last);
        self.at.done = if piece.last { 0 } else { piece.offset + u64::from(piece.len) };
        self.at.totals.records += u64::from(piece.last);
        self.at.totals.residues += u64::from(piece.len - piece.repeated);
        Ok(placed)
    }

    fn flush(&mut self, ends_input: bool) -> Result<()> {
        if self.pieces == 0 {
            return Ok(());
        }
        self.target = (self.target * 4).min(self.layout.batch);
        let origins = std::mem::take(&mut self.origins);
        let batch = self.writer.end_batch(self.len, origins, self.at, self.bytes_done, ends_input)?;
        (self.len, self.title_bytes, self.pieces) = (0, 0, 0);
        self.batches.send(Ok(batch)).map_err(|_| Error::Stopped)
    }
}
