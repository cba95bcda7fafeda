//! Sequence files that act as one.

use super::file::InputFile;
use super::guess::guess_type;
use super::identity::Recognition;
use super::mark::{EmptyRecord, Flaws, Mark};
use super::sequences::Sequences;
use super::shard::{Shard, Stretches};
use super::slices::Slicing;
use super::source::Source;
use super::sources::Sources;
use super::stream::Stream;
use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::stop::Stop;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, MutexGuard};

/// A clone is another handle to the same files.
#[derive(Clone)]
pub struct Files {
    paths: Arc<[PathBuf]>,
    pub(super) sources: Sources,
    known_type: Option<SequenceType>,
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
        Self { paths: paths.into(), sources: Sources::new(sources, threads), known_type: None }
    }

    /// Gives each file the name that results call it by.
    pub fn named(self, names: &[PathBuf]) -> Self {
        Self { paths: names.into(), ..self }
    }

    /// Streams then add [`super::LOWER_CASE`] to the codes of lower-case letters.
    pub fn keeping_case(self) -> Self {
        Self { sources: Sources { keeps_case: true, ..self.sources }, ..self }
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
        self.sources.list.iter().filter(|source| source.is_file()).map(|source| &*source.path)
    }

    /// Bytes on disk, if known. Progress is measured in these.
    pub fn bytes(&self) -> Option<u64> {
        self.sources.list.iter().map(Source::bytes).sum()
    }

    /// An upper bound on the residues, if one is known without reading.
    pub fn most_residues(&self) -> Option<u64> {
        self.bytes().filter(|_| self.sources.list.iter().all(Source::is_plain))
    }

    /// What was skipped or dropped, once the files have been read to their end.
    pub fn flaws(&self) -> Option<Flaws> {
        self.sources.learnt.end.get().map(|end| end.flaws)
    }

    /// The first record without residues that this process has met.
    pub fn first_empty(&self) -> Option<EmptyRecord> {
        self.sources.learnt.first_empty.get().cloned()
    }

    /// How many records there were, empty ones included, once the files have been read to their end.
    pub fn records(&self) -> Option<u64> {
        self.sources.learnt.end.get().map(|end| end.records)
    }

    /// From now on, streams give only this shard's records, and number them from 0.
    pub fn restrict_to(&self, shard: Shard) {
        self.sources.learnt.shard.get_or_init(|| shard);
    }

    /// Those that a shard has met. A resumed shard puts back the ones that its earlier runs met.
    pub fn stretches(&self) -> MutexGuard<'_, Stretches> {
        self.sources.stretches()
    }

    pub fn check_unchanged(&self) -> Result<()> {
        self.sources.check_unchanged()
    }

    /// What a later run can recognise these files by, whatever their names. `None` if one of them is a pipe.
    pub fn identity(&self, recognition: Recognition) -> Result<Option<impl serde::Serialize + use<>>> {
        self.sources.list.iter().map(|source| source.identity(recognition)).collect::<Result<Option<Vec<_>>>>()
    }

    /// Makes pipes fit for several passes, by copying their text to temporary files. Call it before the first pass.
    pub fn spool(&self, threads: usize, stop: &Stop) -> Result<()> {
        self.sources.threads.store(threads, Relaxed);
        self.sources.list.iter().try_for_each(|source| source.spool(stop))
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
        self.sources.threads.store(threads, Relaxed);
        let (source, mut size) = (&self.sources.list[file], 0);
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

    /// Guesses from the first residues, and refuses files of different types.
    pub fn guess_type(&self) -> Result<SequenceType> {
        self.known_type.map_or_else(|| guess_type(&self.sources), Ok)
    }

    pub fn without_residues(&self) -> Error {
        self.sources.without_residues()
    }

    /// Starts parsing the text from `from` on, with up to this many threads.
    pub fn stream(&self, from: Mark, threads: usize) -> Result<Stream> {
        Stream::start(self.sources.clone(), from, threads)
    }

    /// Whole records in order, without the empty ones. For queries, patterns and pairs.
    pub fn sequences(&self, stop: &Stop) -> Result<Sequences> {
        Ok(Sequences::new(self.stream(Mark::default(), 1)?, stop.clone()))
    }
}
