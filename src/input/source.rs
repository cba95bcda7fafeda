//! One input: a file, a pipe or text in memory.

use super::blast::{self, BlastDatabase};
use super::decompress::{Packing, Reader, decompress, inflate_in_parallel, peek, read_error};
use super::fastq::AsFasta;
use super::flat_file::FlatAsFasta;
use super::format::{Format, HEAD, recognise};
use super::identity::{Identity, Recognition, identity};
use super::mapping::Mapping;
use super::shard::{Shard, Share, record_start};
use super::slices::{Slice, SliceSupply, Slices, Slicing, Supply, Text};
use super::stamp::Stamp;
use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::stop::Stop;
use std::fs::{File, Metadata};
use std::io::{self, BufReader, Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

pub struct Source {
    pub path: PathBuf,
    kind: Kind,
    options: ReadOptions,
}

/// What all sources of one list have in common.
#[derive(Clone, Default)]
pub struct ReadOptions {
    pub slicing: Slicing,
    /// For decompression. It is 0 until a stream starts.
    pub threads: Arc<AtomicUsize>,
    /// Queries may be a sequence with no header.
    pub may_be_bare: bool,
}

enum Kind {
    /// Opened anew for each pass, so any number of files can act as one.
    File {
        stamp: Stamp,
        packing: Option<Packing>,
        /// Plain FASTA can be entered anywhere.
        is_plain_fasta: bool,
    },
    Pipe(Mutex<Pipe>),
    Text(Arc<[u8]>),
    Blast(BlastDatabase),
}

enum Pipe {
    StandardInput,
    Unopened,
    /// Looked at, with the slices seen put back.
    Open(SliceSupply),
    /// Its text, in a temporary file that has no name.
    Spooled(File),
    Spent,
}

/// Opens a file, a pipe or `-` for reading.
pub fn open_raw(path: &Path) -> Result<Reader> {
    if path == Path::new("-") {
        return claim_standard_input().map(|()| Box::new(io::stdin()) as Reader);
    }
    inspect(path)?;
    Ok(Box::new(File::open(path).map_err(Error::io("open", path))?))
}

fn claim_standard_input() -> Result<()> {
    static CLAIMED: AtomicBool = AtomicBool::new(false);
    if CLAIMED.swap(true, Relaxed) {
        return Err(Error::Usage("`-` is given twice, but standard input can be read only once".into()));
    }
    Ok(())
}

/// Refuses what a name alone gives away.
fn inspect(path: &Path) -> Result<Metadata> {
    let refuse = |rest: &str| Err(Error::Input(format!("{} {rest}", path.display())));
    let beside = |ending: &str| Path::new(&format!("{}.{ending}", path.display())).exists();
    match path.metadata() {
        Ok(found) if found.is_dir() => refuse("is a folder; name the files in it, such as FOLDER/*.fasta"),
        Ok(found) => Ok(found),
        Err(_) if beside("dmnd") => refuse("names a DIAMOND database; export its sequences with `diamond getseq`"),
        Err(cause) => Err(Error::io("open", path)(cause)),
    }
}

impl Source {
    /// Refuses now what can be refused without decompressing or waiting, rather than hours into a scan.
    pub fn open(path: &Path, options: ReadOptions) -> Result<Self> {
        if let names @ [_, ..] = &blast::find(path)?[..] {
            return Ok(Self { path: path.into(), kind: Kind::Blast(BlastDatabase::open(names)?), options });
        }
        let pipe = |state| Self { path: path.into(), kind: Kind::Pipe(Mutex::new(state)), options };
        if path == Path::new("-") {
            claim_standard_input()?;
            return Ok(Self { path: "standard input".into(), ..pipe(Pipe::StandardInput) });
        }
        let (found, source) = (inspect(path)?, pipe(Pipe::Unopened));
        if !found.is_file() {
            return Ok(source);
        }
        let head = |len| peek(open_raw(path)?, len).map(|(head, _)| head).map_err(read_error(path));
        let start = head(8)?;
        let packing = Packing::of(&start);
        let is_plain_fasta =
            packing.is_none() && (start.starts_with(b">") || source.recognise(&head(HEAD)?)?.0 == Format::Fasta);
        Ok(Self { kind: Kind::File { stamp: found.into(), packing, is_plain_fasta }, ..source })
    }

    pub fn of_text(path: &Path, text: Arc<[u8]>, options: ReadOptions) -> Self {
        Self { path: path.into(), kind: Kind::Text(text), options }
    }

    pub fn bytes(&self) -> Option<u64> {
        match &self.kind {
            Kind::File { stamp, .. } => Some(stamp.len),
            Kind::Text(text) => Some(text.len() as u64),
            Kind::Blast(database) => Some(database.text_size()),
            Kind::Pipe(_) => None,
        }
    }

    /// Whether it is known to be no smaller than its text.
    pub fn is_plain(&self) -> bool {
        match &self.kind {
            Kind::File { packing, .. } => packing.is_none(),
            Kind::Text(text) => Packing::of(text).is_none(),
            Kind::Blast(_) => true,
            Kind::Pipe(_) => false,
        }
    }

    /// The files that it reads.
    pub fn places(&self) -> Vec<&Path> {
        match &self.kind {
            Kind::File { .. } => vec![&self.path],
            Kind::Blast(database) => database.files().collect(),
            Kind::Pipe(_) | Kind::Text(_) => Vec::new(),
        }
    }

    pub fn stated_type(&self) -> Option<SequenceType> {
        if let Kind::Blast(database) = &self.kind { Some(database.sequence_type) } else { None }
    }

    pub fn is_pipe(&self) -> bool {
        matches!(self.kind, Kind::Pipe(_))
    }

    pub fn is_archive(&self) -> bool {
        matches!(self.kind, Kind::File { packing: Some(packing), .. } if packing != Packing::Utf16)
    }

    pub fn check_unchanged(&self) -> Result<()> {
        let changed = match &self.kind {
            Kind::File { stamp, .. } if self.path.metadata().map(Stamp::from).ok() != Some(*stamp) => Some(&*self.path),
            Kind::Blast(database) => database.changed_file(),
            _ => None,
        };
        let Some(path) = changed.map(Path::display) else { return Ok(()) };
        Err(Error::Input(format!("{path} changed while it was being read; run again when nothing writes to it")))
    }

    /// `None` for a pipe.
    pub fn identity(&self, recognition: Recognition) -> Result<Option<Identity>> {
        match &self.kind {
            Kind::Pipe(_) => Ok(None),
            Kind::Blast(database) => database.identity().map(Some).map_err(|cause| self.explain(cause)),
            Kind::Text(text) => Ok(Some((text.len() as u64, (0, 0), crc32fast::hash(text)))),
            Kind::File { stamp, .. } => {
                let file = File::open(&self.path).map_err(Error::io("open", &self.path))?;
                identity(&file, stamp, recognition).map(Some).map_err(|cause| self.explain(cause))
            }
        }
    }

    /// A change to the file is the likelier cause of any failure to read it.
    pub fn explain(&self, cause: io::Error) -> Error {
        self.check_unchanged().err().unwrap_or_else(|| read_error(&self.path)(cause))
    }

    /// The text from `offset` on, which is 0 or the start of a record.
    pub fn slices(&self, offset: u64) -> Result<SliceSupply> {
        let opened = match &self.kind {
            Kind::Blast(database) => Ok(self.spans(database, offset, [0, 1])),
            Kind::Text(text) => self.streamed(Box::new(Cursor::new(text.clone())), offset),
            Kind::File { .. } => {
                self.check_unchanged()?;
                File::open(&self.path).and_then(|file| self.mapped_if_possible(file, offset))
            }
            Kind::Pipe(pipe) => {
                let state = std::mem::replace(&mut *lock(pipe), Pipe::Spent);
                match state {
                    Pipe::Open(slices) => Ok(slices),
                    Pipe::StandardInput => self.streamed(Box::new(io::stdin()), offset),
                    Pipe::Unopened => File::open(&self.path).and_then(|pipe| self.streamed(Box::new(pipe), offset)),
                    Pipe::Spooled(file) => {
                        let copy = file.try_clone();
                        *lock(pipe) = Pipe::Spooled(file);
                        copy.and_then(|file| self.mapped_if_possible(file, offset))
                    }
                    Pipe::Spent => Err(io::Error::other("a pipe can be read only once")),
                }
            }
        };
        opened.map_err(|cause| self.explain(cause))
    }

    /// The shard's share of [`Self::slices`]. `file` is this file's place among the others.
    pub fn share(&self, offset: u64, shard: Shard, file: u32) -> Result<SliceSupply> {
        let (first, shards) = (shard.first_stretch(file), u64::from(shard.count));
        if let Kind::Blast(database) = &self.kind {
            return Ok(self.spans(database, offset, [first, shards]));
        }
        let Kind::File { stamp, is_plain_fasta: true, .. } = self.kind else {
            return Ok(Box::new(Share::new(self.slices(offset)?, self.options.slicing.stretch, first, Some(shards))));
        };
        let size = stamp.len.div_ceil(shards);
        let (start, end) = (first * size, stamp.len.min((first + 1) * size));
        let mapping = (offset < start).then(|| Mapping::new(&File::open(&self.path).ok()?).ok()).flatten();
        let search = |text: &[u8]| record_start(&text[..text.len().min(end as usize)], start as usize, false);
        let offset =
            match mapping.map(|mapping| mapping.read(search)).transpose().map_err(|cause| self.explain(cause))? {
                Some(Some(found)) => found as u64,
                Some(None) => return Ok(Box::new(std::iter::empty())),
                None => offset,
            };
        // Progress runs from nothing to the whole file.
        let scaled =
            move |slice: Slice| Slice { on_disk: stamp.len.min(slice.end.saturating_sub(start) * shards), ..slice };
        Ok(Box::new(Share::new(self.slices(offset)?, size, first, None).map(move |slice| slice.map(scaled))))
    }

    /// Shows slices from the start for as long as `look` asks for more. They are delivered again later.
    pub fn preview(&self, mut look: impl FnMut(&Slice) -> Result<bool>) -> Result<()> {
        let (mut slices, mut seen) = (self.slices(0)?, Vec::new());
        let spent_pipe = match &self.kind {
            Kind::Pipe(pipe) if matches!(*lock(pipe), Pipe::Spent) => Some(pipe),
            _ => None,
        };
        for slice in slices.by_ref() {
            let slice = slice.map_err(|cause| self.explain(cause))?;
            let wants_more = look(&slice)?;
            seen.extend(spent_pipe.map(|_| Ok(slice)));
            if !wants_more {
                break;
            }
        }
        if let Some(pipe) = spent_pipe {
            *lock(pipe) = Pipe::Open(Box::new(seen.into_iter().chain(slices)));
        }
        Ok(())
    }

    /// Copies a pipe's text to a temporary file, so that it can be read more than once.
    pub fn spool(&self, stop: &Stop) -> Result<()> {
        let Kind::Pipe(pipe) = &self.kind else { return Ok(()) };
        if matches!(*lock(pipe), Pipe::Spooled(_)) {
            return Ok(());
        }
        let mut file = tempfile::tempfile().map_err(Error::scratch)?;
        for slice in self.slices(0)? {
            stop.check()?;
            let written = slice.and_then(|slice| slice.read(|text| file.write_all(text)));
            written.map_err(|cause| self.explain(cause))?.map_err(Error::scratch)?;
        }
        *lock(pipe) = Pipe::Spooled(file);
        Ok(())
    }

    fn recognise(&self, head: &[u8]) -> Result<(Format, usize)> {
        recognise(head, self.options.may_be_bare)
            .map_err(|rest| Error::Input(format!("{} {rest}", self.path.display())))
    }

    /// Some file systems cannot map, and some schedulers limit the address space.
    fn mapped_if_possible(&self, mut file: File, offset: u64) -> io::Result<SliceSupply> {
        if let Ok(mapping) = Mapping::new(&file)
            && let Ok((Format::Fasta, first_header)) = mapping.read(|text| recognise(text, false))?
        {
            let supply = Supply::Mapped(Arc::new(mapping));
            return Ok(Box::new(Slices::new(supply, self.options.slicing, first_header as u64, offset)));
        }
        let (threads, on_disk) = (self.options.threads.load(Relaxed), Arc::<AtomicU64>::default());
        if matches!(self.kind, Kind::File { packing: Some(Packing::Gzip), .. })
            && let Some(text) = inflate_in_parallel(&file, &self.path, threads, on_disk.clone())?
        {
            return self.sliced(text, on_disk, offset);
        }
        io::Seek::rewind(&mut file)?;
        self.streamed(Box::new(file), offset)
    }

    fn streamed(&self, raw: Reader, offset: u64) -> io::Result<SliceSupply> {
        let on_disk = Arc::new(AtomicU64::new(0));
        let counted = Box::new(Counted(raw, on_disk.clone()));
        self.sliced(decompress(counted, &self.path)?, on_disk, offset)
    }

    fn sliced(&self, text: Reader, on_disk: Arc<AtomicU64>, offset: u64) -> io::Result<SliceSupply> {
        let (head, text) = peek(text, HEAD)?;
        let (format, mut first_header) = self.recognise(&head).map_err(io::Error::other)?;
        let mut reader: Reader = match format {
            Format::Fasta => text,
            Format::Fastq => Box::new(AsFasta::new(text, self.path.clone())),
            Format::Bare => Box::new(b">\n".chain(text)),
            Format::Flat => {
                let (head, fasta) = peek(Box::new(FlatAsFasta::new(BufReader::new(text), self.path.clone())), HEAD)?;
                first_header = self.recognise(&head).map_err(io::Error::other)?.1;
                fasta
            }
        };
        io::copy(&mut reader.by_ref().take(offset), &mut io::sink())?;
        let supply = Supply::Streamed { reader, ahead: Vec::new(), on_disk };
        Ok(Box::new(Slices::new(supply, self.options.slicing, first_header as u64, offset)))
    }

    /// `share` has the number of one share, and the number of all.
    fn spans(&self, database: &BlastDatabase, from: u64, share: [u64; 2]) -> SliceSupply {
        let size = database.text_size() as f64;
        Box::new(database.spans(from, share, self.options.slicing.bytes).map(move |placed| {
            placed.map(|placed| Slice {
                text: Text::Blast(placed.span),
                inside: None,
                unfinished: false,
                start: placed.records.start,
                end: placed.records.end,
                stretch: share[0],
                on_disk: (placed.share_done * size) as u64,
            })
        }))
    }
}

fn lock(pipe: &Mutex<Pipe>) -> MutexGuard<'_, Pipe> {
    pipe.lock().expect("no panic under this lock")
}

struct Counted(Reader, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out).inspect(|&len| _ = self.1.fetch_add(len as u64, Relaxed))
    }
}
