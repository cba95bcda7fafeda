//! Sequence files that act as one.

use super::blast;
use super::file::InputFile;
use super::guess::{guess_type, has_taxa};
use super::identity::{KnownIdentity, Recognition};
use super::mark::{EmptyRecord, Flaws, Mark};
use super::sequences::Sequences;
use super::shard::{Shard, Stretches};
use super::source::{ReadOptions, Source};
use super::sources::Sources;
use super::stamp::Stamp;
use super::stream::Stream;
use super::taxa::Selection;
use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::stop::Stop;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, MutexGuard};

/// A clone is another handle to the same files.
#[derive(Clone)]
pub struct Files {
    paths: Arc<[PathBuf]>,
    pub(super) sources: Sources,
    known_type: Option<SequenceType>,
    known_identity: KnownIdentity,
}

impl Files {
    /// A BLAST database that several of its own files stand for, as after `nr.*`, is taken once.
    pub fn of(inputs: &[InputFile]) -> Result<Self> {
        Self::with(inputs, ReadOptions::default())
    }

    /// As [`Self::of`], but a file may also be one sequence with no header.
    pub fn of_queries(inputs: &[InputFile]) -> Result<Self> {
        Self::with(inputs, ReadOptions { may_be_bare: true, ..ReadOptions::default() })
    }

    /// For files that an earlier run has read. `-` is standard input.
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        Self::of_queries(&paths.iter().cloned().map(InputFile::Path).collect::<Vec<_>>())
    }

    /// The content of a file that is already in memory. `name` is for messages.
    pub fn of_text(name: &Path, text: Vec<u8>) -> Self {
        Self::of(&[InputFile::Text { name: name.into(), content: text.into() }]).expect("text needs no opening")
    }

    pub(super) fn with(inputs: &[InputFile], options: ReadOptions) -> Result<Self> {
        let (mut paths, mut list, mut databases) = (Vec::new(), Vec::new(), Vec::new());
        for input in inputs {
            let names = input.path().filter(|path| path.is_file()).map(blast::find).transpose()?.unwrap_or_default();
            if names.iter().any(|name| databases.contains(name)) {
                continue;
            }
            databases.extend(names);
            paths.push(input.name().into());
            list.push(match input {
                InputFile::Path(path) => Source::open(path, options.clone())?,
                InputFile::Text { name, content } => Source::of_text(name, content.clone(), options.clone()),
            });
        }
        Ok(Self {
            paths: paths.into(),
            sources: Sources::new(list.into(), options.threads),
            known_type: None,
            known_identity: Arc::default(),
        })
    }

    pub fn is_blast_database(path: &Path) -> bool {
        blast::find(path).is_ok_and(|names| !names.is_empty())
    }

    /// Streams then give only the records that pass, with their taxa. Refuses to filter files that have no taxa.
    pub fn selecting(mut self, selection: Selection) -> Result<Self> {
        if selection.subtrees.is_some() && !has_taxa(&self.sources, &selection)? {
            let advice = match selection.map {
                Some(_) => "none of its IDs is in the --taxon-map",
                None => "its titles have no OX= or TaxID=, so give a --taxon-map",
            };
            return Err(Error::Input(format!("{} has no taxa to filter by: {advice}", self.paths[0].display())));
        }
        self.sources.rules.selection = Some(selection.into());
        Ok(self)
    }

    /// Differs between selections that could give different records or taxa.
    pub fn selection_checksum(&self) -> Option<impl serde::Serialize + use<>> {
        self.sources.rules.selection.as_ref().map(|selection| selection.checksum())
    }

    /// Gives each file the name that results call it by.
    pub fn named(self, names: &[PathBuf]) -> Self {
        Self { paths: names.into(), ..self }
    }

    /// Streams then add [`super::LOWER_CASE`] to the codes of lower-case letters.
    pub fn keeping_case(mut self) -> Self {
        self.sources.rules.keeps_case = true;
        self
    }

    /// Spares [`Self::guess_type`] the look at files that it has seen before.
    pub fn guessed_as(self, sequence_type: SequenceType) -> Self {
        Self { known_type: Some(sequence_type), ..self }
    }

    /// For files that never change: spares [`Self::identity`] its reading after the first handle that shares `known`.
    pub fn sharing_identity(self, known: KnownIdentity) -> Self {
        Self { known_identity: known, ..self }
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// Where those that are files lie, whatever results call them.
    pub fn places(&self) -> impl Iterator<Item = &Path> {
        self.sources.list.iter().flat_map(Source::places)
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

    /// Changes when any of the files is written to or replaced. `None` if one is a pipe, or is gone.
    pub fn stamps(&self) -> Option<Vec<Stamp>> {
        let stamps: Option<Vec<_>> = self.places().map(|path| path.metadata().map(Stamp::from).ok()).collect();
        stamps.filter(|_| !self.sources.list.iter().any(Source::is_pipe))
    }

    pub fn check_unchanged(&self) -> Result<()> {
        self.sources.check_unchanged()
    }

    /// What a later run can recognise these files by, whatever their names. `None` if one of them is a pipe.
    pub fn identity(&self, recognition: Recognition) -> Result<Option<impl serde::Serialize + use<>>> {
        let known = (recognition == Recognition::Current).then_some(&self.known_identity);
        if let Some(identity) = known.and_then(|known| known.get()) {
            return Ok(identity.clone());
        }
        let read = self.sources.list.iter().map(|source| source.identity(recognition));
        read.collect::<Result<Option<Vec<_>>>>()
            .inspect(|read| known.iter().for_each(|known| _ = known.set(read.clone())))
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
