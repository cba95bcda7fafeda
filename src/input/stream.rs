//! The producer stage: slices are parsed in parallel and handed on in order.

use super::mark::{EmptyRecord, Mark};
use super::parse::LONGEST_HEADER;
use super::parsed::{Fault, Parsed};
use super::producer::{Work, produce};
use super::sample::Sample;
use super::sources::Sources;
use crate::error::{Error, Result};
use crate::stop::Stop;
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use std::io;
use std::sync::atomic::Ordering::Relaxed;

/// Rounds, of a slice for each producer, that may be dealt ahead of the packer. More would leave the cache.
const ROUNDS_AHEAD: usize = 4;
const MOST_PRODUCERS: usize = 32;

/// A slice that some producer has been given.
struct Pending {
    file: u32,
    text: std::ops::Range<u64>,
    stretch: u64,
    bytes_done: u64,
    outcome: Receiver<io::Result<Parsed>>,
}

/// Cuts the files, in order, and hands the slices to the producers.
struct Dealer {
    in_order: Sender<Result<Option<Pending>>>,
    producers: Sender<Work>,
    rounds: Rounds<Receiver<()>>,
}

/// One end of the permits that bound the slices under way. Each is for a round, so the dealer is seldom woken.
struct Rounds<End> {
    permits: End,
    size: usize,
    slices: usize,
}

impl<End> Rounds<End> {
    /// Counts a slice, and gives the channel if it is the first of a round.
    fn at_start(&mut self) -> Option<&End> {
        self.slices += 1;
        (self.slices - 1).is_multiple_of(self.size).then_some(&self.permits)
    }
}

pub struct Stream {
    files: Sources,
    pending: Receiver<Result<Option<Pending>>>,
    rounds: Rounds<Sender<()>>,
    at: Mark,
    /// The name of the last record, and whether it has had no residues so far.
    open_record: (String, bool),
    open_is_excluded: bool,
}

impl Stream {
    /// The threads are detached, and end when the stream is dropped: one may be stuck reading a silent pipe.
    pub(super) fn start(files: Sources, at: Mark, threads: usize) -> Result<Self> {
        files.threads.store(threads, Relaxed);
        // The later stages need cores too: a producer that loses its own holds up every slice after it.
        let size = (threads - threads / 8).min(MOST_PRODUCERS);
        let ((in_order, pending), (producers, work)) = (unbounded(), unbounded());
        for work in std::iter::repeat_n(work, size) {
            let rules = files.rules.clone();
            spawn(move || produce(work, rules))?;
        }
        let (dealt, (given, taken)) = (files.clone(), unbounded());
        (0..ROUNDS_AHEAD).for_each(|_| _ = given.send(()));
        let mut dealer = Dealer { in_order, producers, rounds: Rounds { permits: taken, size, slices: 0 } };
        spawn(move || {
            let end = dealer.deal(&dealt, at).map(|()| None);
            _ = dealer.in_order.send(end);
        })?;
        let rounds = Rounds { permits: given, size, slices: 0 };
        Ok(Self { files, pending, rounds, at, open_record: Default::default(), open_is_excluded: false })
    }

    /// Not to be called again after the end or an error.
    pub fn next(&mut self, stop: &Stop) -> Result<Option<Parsed>> {
        let Some(Pending { file, text, stretch, bytes_done, outcome }) =
            stop.receive(&self.pending)?.ok_or(Error::Stopped)??
        else {
            self.files.check_unchanged()?;
            self.files.learnt.end.get_or_init(|| self.at);
            return Ok(None);
        };
        if let Some(permits) = self.rounds.at_start() {
            _ = permits.send(());
        }
        if file != self.at.file {
            self.at = Mark { file, offset: 0, lines: 0, earlier_records: self.at.records, ..self.at };
        }
        let source = &self.files.list[file as usize];
        let mut parsed = stop.receive(&outcome)?.ok_or(Error::Stopped)?.map_err(|cause| source.explain(cause))?;
        if self.files.learnt.shard.get().is_some() {
            self.files.stretches().entry((file, stretch)).or_insert(self.at.records);
        }
        self.at.offset = text.start;
        (parsed.start, parsed.bytes_done) = (self.at, bytes_done);
        (self.at.offset, self.at.bytes) = (text.end, bytes_done);
        self.count(&parsed);
        self.exclude(&mut parsed);
        let source = &self.files.list[file as usize];
        if source.is_pipe()
            && text.start == 0
            && self.files.learnt.clear_type.get().is_some_and(|(first, _)| *first < file as usize)
        {
            let mut sample = Sample::of_first(usize::MAX);
            sample.add(&parsed);
            self.files.agree_on_type(file as usize, sample.letters.clear_type())?;
        }
        match parsed.fault {
            Some(fault) if self.files.learnt.shard.get().is_some() => Err(self.find_in_whole_file(fault, stop)),
            Some(fault) => Err(self.describe(fault)),
            None => Ok(Some(parsed)),
        }
    }

    /// Reads to the end, for the sake of any error.
    pub(super) fn drain(mut self, stop: &Stop) -> Result<()> {
        while self.next(stop)?.is_some() {}
        Ok(())
    }

    pub(super) fn path(&self, file: u32) -> &std::path::Path {
        &self.files.list[file as usize].path
    }

    /// Records that a filter leaves out keep their numbers, as empty ones do. Only here is it known whose a slice's
    /// first residues are.
    fn exclude(&mut self, parsed: &mut Parsed) {
        if parsed.continues && self.open_is_excluded && parsed.excluded.first() != Some(&0) {
            parsed.excluded.insert(0, 0);
        }
        self.open_is_excluded = parsed.excluded.last().is_some_and(|last| last + 1 == parsed.records.len());
        if !parsed.excluded.is_empty() {
            parsed.excluded.iter().for_each(|&place| parsed.records[place].len = 0);
            parsed.count();
        }
    }

    fn count(&mut self, parsed: &Parsed) {
        let begun = parsed.records.len() - usize::from(parsed.continues);
        self.at.lines += parsed.lines;
        self.at.records += begun as u64;
        self.at.flaws.dropped_bytes += parsed.dropped;
        let (Some(first), Some(last)) = (parsed.records.first(), parsed.records.last()) else { return };

        // A record that spans slices is empty only if all its parts are, and is counted where it ends.
        let (title, open_is_empty) = &mut self.open_record;
        let first_had_residues = parsed.continues && first.len == 0 && !*open_is_empty;
        *open_is_empty = last.len == 0 && (begun > 0 || *open_is_empty);
        let undecided = parsed.unfinished && *open_is_empty;
        let empty = parsed.empty - u64::from(first_had_residues) - u64::from(undecided);
        self.at.flaws.empty_records += empty;
        if empty > 0 {
            self.files.learnt.first_empty.get_or_init(|| {
                let mut records = parsed.records.iter().enumerate().skip(first_had_residues.into());
                let (place, record) = records.find(|(_, record)| record.len == 0).expect("one was counted");
                let name = if place == 0 && parsed.continues { title.clone() } else { parsed.name(record) };
                EmptyRecord { place: (parsed.start.file, parsed.start.offset), name }
            });
        }
        if begun > 0 {
            *title = parsed.name(last);
        }
    }

    /// A shard knows neither the line nor the record, so it reads the file from its start.
    fn find_in_whole_file(&self, fault: Fault, stop: &Stop) -> Error {
        let whole = Sources { learnt: Default::default(), ..self.files.clone() };
        let stream = Self::start(whole, Mark { file: self.at.file, ..Mark::default() }, 4);
        stream.and_then(|stream| stream.drain(stop)).err().unwrap_or_else(|| self.describe(fault))
    }

    fn describe(&self, fault: Fault) -> Error {
        let source = &self.files.list[self.at.file as usize];
        let (path, line) = (source.path.display(), self.at.lines + 1);
        let (number, name) = (self.at.records - self.at.earlier_records, &self.open_record.0);
        let record = if number == 0 { "before the first record".into() } else { format!("record {number} ({name})") };
        let mut message = match fault {
            Fault::Stray(b'>') => format!(
                "{path}, line {line}, {record}: `>` in the middle of a line; if files were joined, put a newline between them"
            ),
            Fault::Stray(byte) => {
                format!("{path}, line {line}, {record}: `{}` is not a residue; remove it", byte.escape_ascii())
            }
            Fault::LongHeader => {
                format!("{path}, {record}: the header is over the limit of {} MiB; shorten it", LONGEST_HEADER >> 20)
            }
            Fault::NoHeader => format!("{path} has residues before its first header"),
        };
        if source.is_archive() {
            // A checksum at the archive's end would tell.
            message += " (or the archive is corrupt)";
        }
        source.check_unchanged().err().unwrap_or(Error::Input(message))
    }
}

impl Dealer {
    fn deal(&mut self, files: &Sources, from: Mark) -> Result<()> {
        let skipped = files.list.iter().take(from.file as usize);
        let mut before: u64 = skipped.filter_map(|source| source.bytes()).sum();
        for (file, source) in (0..).zip(files.list.iter()).skip(from.file as usize) {
            let mut bytes_done = before;
            let offset = if file == from.file { from.offset } else { 0 };
            for slice in files
                .learnt
                .shard
                .get()
                .map_or_else(|| source.slices(offset), |&shard| source.share(offset, shard, file))?
            {
                let slice = slice.map_err(|cause| source.explain(cause))?;
                if let Some(permits) = self.rounds.at_start() {
                    permits.recv().map_err(|_| Error::Stopped)?;
                }
                let (done, outcome) = bounded(1);
                bytes_done = before + slice.on_disk;
                let pending =
                    Pending { file, text: slice.start..slice.end, stretch: slice.stretch, bytes_done, outcome };
                self.in_order.send(Ok(Some(pending))).map_err(|_| Error::Stopped)?;
                self.producers.send((slice, done)).map_err(|_| Error::Stopped)?;
            }
            before = source.bytes().map_or(bytes_done, |bytes| before + bytes);
        }
        Ok(())
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) -> Result<()> {
    let spawned = std::thread::Builder::new().spawn(work);
    spawned.map(drop).map_err(|source| Error::Io { action: "cannot start threads".into(), source })
}
