//! Sequence files that act as one.

use super::file::InputFile;
use super::parse::parse;
use super::sequences::{Sequence, Sequences};
use super::slices::Slicing;
use super::source::Source;
use super::tidy::{Form, forms};
use super::{Flaws, Mark, Shard, Stream, Stretches};
use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::stop::Stop;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

/// A clone is another handle to the same files.
#[derive(Clone)]
pub struct Files {
    paths: Arc<[PathBuf]>,
    pub(super) sources: Arc<[Source]>,
    pub(super) form: Form,
    pub(super) keeps_case: bool,
    known_type: Option<SequenceType>,
    /// For decompression.
    threads: Arc<AtomicUsize>,
    /// Set when a stream reaches the end.
    pub(super) end: Arc<OnceLock<Mark>>,
    pub(super) shard: Arc<OnceLock<Shard>>,
    stretches: Arc<Mutex<Stretches>>,
}

impl Files {
    pub fn of(inputs: &[InputFile]) -> Result<Self> {
        let (threads, slicing) = (Arc::<AtomicUsize>::default(), Slicing::default());
        let source = |input: &InputFile| match input {
            InputFile::Path(path) => Source::open(path, slicing, threads.clone()),
            InputFile::Text { name, content } => Ok(Source::of_text(name, content.clone(), slicing, threads.clone())),
        };
        let names: Vec<_> = inputs.iter().map(|input| input.name().into()).collect();
        Ok(Self::new(&names, inputs.iter().map(source).collect::<Result<_>>()?, threads))
    }

    /// `-` is standard input.
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        Self::open_with(paths, Slicing::default())
    }

    pub(super) fn open_with(paths: &[PathBuf], slicing: Slicing) -> Result<Self> {
        let threads = Arc::<AtomicUsize>::default();
        let sources = paths.iter().map(|path| Source::open(path, slicing, threads.clone())).collect::<Result<_>>()?;
        Ok(Self::new(paths, sources, threads))
    }

    /// The content of a file that is already in memory. `name` is for messages.
    pub fn of_text(name: &Path, text: Vec<u8>) -> Self {
        Self::of_text_with(name, text, Slicing::default())
    }

    pub(super) fn of_text_with(name: &Path, text: Vec<u8>, slicing: Slicing) -> Self {
        let threads = Arc::<AtomicUsize>::default();
        Self::new(&[name.into()], [Source::of_text(name, text.into(), slicing, threads.clone())].into(), threads)
    }

    fn new(paths: &[PathBuf], sources: Arc<[Source]>, threads: Arc<AtomicUsize>) -> Self {
        let form = forms().pop().expect("the scalar form runs anywhere");
        Self {
            paths: paths.into(),
            sources,
            form,
            keeps_case: false,
            known_type: None,
            threads,
            end: Arc::default(),
            shard: Arc::default(),
            stretches: Arc::default(),
        }
    }

    /// Gives each file the name that results call it by.
    pub fn named(self, names: &[PathBuf]) -> Self {
        Self { paths: names.into(), ..self }
    }

    /// Streams then add [`super::LOWER_CASE`] to the codes of lower-case letters.
    pub fn keeping_case(self) -> Self {
        Self { keeps_case: true, ..self }
    }

    /// Spares [`Self::guess_type`] the look at files that it has seen before.
    pub fn guessed_as(self, sequence_type: SequenceType) -> Self {
        Self { known_type: Some(sequence_type), ..self }
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// Where those that are files lie, whatever results call them.
    pub fn places(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().filter(|source| source.is_file()).map(|source| &*source.path)
    }

    /// Bytes on disk, if known. Progress is measured in these.
    pub fn bytes(&self) -> Option<u64> {
        self.sources.iter().map(Source::bytes).sum()
    }

    /// An upper bound on the residues, if one is known without reading.
    pub fn most_residues(&self) -> Option<u64> {
        self.bytes().filter(|_| self.sources.iter().all(Source::is_plain))
    }

    /// What was skipped or dropped, once the files have been read to their end.
    pub fn flaws(&self) -> Option<Flaws> {
        self.end.get().map(|end| end.flaws)
    }

    /// How many records there were, empty ones included, once the files have been read to their end.
    pub fn records(&self) -> Option<u64> {
        self.end.get().map(|end| end.records)
    }

    /// From now on, streams give only this shard's records, and number them from 0.
    pub fn restrict_to(&self, shard: Shard) {
        self.shard.get_or_init(|| shard);
    }

    pub(super) fn unrestricted(&self) -> Self {
        Self::new(&self.paths, self.sources.clone(), self.threads.clone())
    }

    /// Those that a shard has met. A resumed shard puts back the ones that its earlier runs met.
    pub fn stretches(&self) -> MutexGuard<'_, Stretches> {
        self.stretches.lock().expect("no panic under this lock")
    }

    pub fn check_unchanged(&self) -> Result<()> {
        self.sources.iter().try_for_each(Source::check_unchanged)
    }

    /// What a later run can recognise these files by, whatever their names. `None` if one of them is a pipe.
    pub fn identity(&self) -> Result<Option<impl serde::Serialize + use<>>> {
        self.sources.iter().map(Source::identity).collect::<Result<Option<Vec<_>>>>()
    }

    /// Makes pipes fit for several passes, by copying their text to temporary files. Call it before the first pass.
    pub fn spool(&self, threads: usize, stop: &Stop) -> Result<()> {
        self.threads.store(threads, Relaxed);
        self.sources.iter().try_for_each(|source| source.spool(stop))
    }

    /// Writes one file's content as plain FASTA, and gives its size. Gives up with `None` after `most` bytes.
    pub fn copy_text(
        &self,
        file: usize,
        target: &mut File,
        most: usize,
        threads: usize,
        stop: &Stop,
    ) -> Result<Option<usize>> {
        self.threads.store(threads, Relaxed);
        let (source, mut size) = (&self.sources[file], 0);
        for slice in source.slices(0)? {
            stop.check()?;
            let written = slice.and_then(|slice| slice.read(|text| target.write_all(text).map(|()| text.len())));
            size += written.map_err(|cause| source.explain(cause))?.map_err(Error::io("copy", &source.path))?;
            if size > most {
                return Ok(None);
            }
        }
        source.check_unchanged().map(|()| Some(size))
    }

    /// Guesses from a fixed prefix of the residues, which a later [`Files::stream`] still delivers.
    pub fn guess_type(&self) -> Result<SequenceType> {
        /// The prefix, in residues. Each record counts as one more, so that empty ones end it too.
        const PREFIX: usize = 1 << 20;
        /// So that one long, odd record does not outvote the rest.
        const FROM_EACH_RECORD: usize = 10_000;
        if let Some(known) = self.known_type {
            return Ok(known);
        }
        let (mut sample, mut left, mut taken, mut faulty) = (Vec::new(), PREFIX, 0, false);
        for source in self.sources.iter() {
            source.preview(|slice| {
                let parsed = slice.read(|text| parse(text, slice.inside, self.form, false, Vec::new()));
                let parsed = parsed.map_err(|cause| source.explain(cause))?;
                for (place, record) in parsed.records.iter().enumerate() {
                    if place > 0 || !parsed.continues {
                        (left, taken) = (left.saturating_sub(1), 0);
                    }
                    let len = left.min(record.len as usize);
                    let share = len.min(FROM_EACH_RECORD - taken);
                    sample.extend(parsed.codes(record.range()).take(share));
                    (left, taken) = (left - len, taken + share);
                }
                faulty = parsed.fault.is_some();
                Ok(left > 0 && !faulty)
            })?;
            if left == 0 || faulty {
                break;
            }
        }
        if faulty {
            // Only a stream knows the line.
            let mut stream = self.stream(Mark::default(), 1)?;
            while stream.next(&Stop::default())?.is_some() {}
        }
        if sample.is_empty() && left > 0 {
            return Err(self.without_residues());
        }
        Ok(SequenceType::guess(sample))
    }

    pub fn without_residues(&self) -> Error {
        let names: Vec<_> = self.sources.iter().map(|source| source.path.display().to_string()).collect();
        Error::Input(format!("{} holds only headers, and no residues", names.join(", ")))
    }

    /// Starts parsing the text from `from` on, with up to this many threads.
    pub fn stream(&self, from: Mark, threads: usize) -> Result<Stream> {
        self.threads.store(threads, Relaxed);
        Stream::start(self.clone(), from, threads)
    }

    /// Whole records in order, without the empty ones. For queries, patterns and pairs.
    pub fn sequences(&self, stop: &Stop) -> Result<impl Iterator<Item = Result<Sequence>> + Send + use<>> {
        Ok(Sequences::new(self.stream(Mark::default(), 1)?, stop.clone()))
    }
}
