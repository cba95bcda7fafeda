//! All volumes of a database, and the spans that they are read in.

use super::alias::Listing;
use super::name::Name;
use super::span::Span;
use super::volume::{FILES, MappedVolume, Volume};
use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::input::identity::{Identity, Recognition, identity};
use crate::input::stamp::Stamp;
use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct BlastDatabase {
    pub sequence_type: SequenceType,
    volumes: Vec<Arc<Volume>>,
    /// All that are read, as they were at the start.
    files: Vec<(PathBuf, Stamp)>,
}

/// A span with its place in the whole database.
pub struct PlacedSpan {
    pub span: Span,
    /// The numbers of its records over all volumes, masked ones included.
    pub records: Range<u64>,
    /// The finished share of those that were asked for.
    pub share_done: f64,
}

impl BlastDatabase {
    /// Checks all that can be checked without reading the records. There is at least one name.
    pub fn open(names: &[Name]) -> Result<Self> {
        let (mut listing, sequence_type) = (Listing::default(), names[0].sequence_type);
        for name in names {
            if name.sequence_type != sequence_type {
                let [first, other] = [&names[0], name].map(|name| name.stem.display());
                return Err(Error::Input(format!("the BLAST databases {first} and {other} are not of one type")));
            }
            listing.add(name, &Vec::new(), &[])?;
        }
        let paths = listing.volumes.iter().flat_map(|(name, _)| FILES.map(|ending| name.file(ending)));
        let stamped = |path: PathBuf| Ok((path.metadata().map_err(Error::io("open", &path))?.into(), path));
        let files =
            listing.files.into_iter().chain(paths).map(stamped).map(|found| found.map(|(stamp, path)| (path, stamp)));
        let files = files.collect::<Result<_>>()?;
        let volumes = listing.volumes.into_iter().map(|(name, routes)| Volume::open(name, routes));
        let mut volumes = volumes.collect::<Result<Vec<_>>>()?;
        count_earlier_records(&mut volumes);
        let volumes: Vec<_> = volumes.into_iter().map(Arc::new).collect();
        refuse_mixed_builds(&volumes)?;
        Ok(Self { sequence_type, volumes, files })
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|(path, _)| &**path)
    }

    pub fn changed_file(&self) -> Option<&Path> {
        self.files
            .iter()
            .find(|(path, stamp)| path.metadata().map(Stamp::from).ok() != Some(*stamp))
            .map(|(path, _)| &**path)
    }

    /// About the size that it would have as FASTA, and no less than its residues.
    pub fn text_size(&self) -> u64 {
        self.volumes.iter().map(|volume| volume.text_size()).sum()
    }

    /// A large one is known by its aliases and indexes, which hold its date and the place of every record.
    pub fn identity(&self) -> io::Result<Identity> {
        let count = self.files.len() - FILES.len() * self.volumes.len();
        let is_read =
            |place: usize| self.text_size() < 1 << 30 || place.saturating_sub(count).is_multiple_of(FILES.len());
        let mut checksum = crc32fast::Hasher::new();
        for (_, (path, stamp)) in self.files.iter().enumerate().filter(|(place, _)| is_read(*place)) {
            let (len, _, content) = identity(&File::open(path)?, stamp, Recognition::Current)?;
            checksum.update(&[&len.to_le_bytes()[..], &content.to_le_bytes()].concat());
        }
        Ok((self.text_size(), (0, 0), checksum.finalize()))
    }

    /// Spans of about `size` bytes of text, from record `from` on. Of `shares` of like size, they cover only `share`.
    pub fn spans(
        &self,
        from: u64,
        [share, shares]: [u64; 2],
        size: usize,
    ) -> impl Iterator<Item = io::Result<PlacedSpan>> + Send + use<> {
        let each = self.text_size().div_ceil(shares).max(1);
        let wanted = share * each..if share + 1 == shares { u64::MAX } else { (share + 1) * each };
        let (mut records_before, mut text_before) = (0, 0);
        self.volumes.clone().into_iter().flat_map(move |volume| {
            let (records, text) = (records_before, text_before);
            (records_before, text_before) = (records + volume.head.records as u64, text + volume.text_size());
            let is_wanted = from < records_before && wanted.start <= text_before && text < wanted.end;
            let wanted_here = wanted.start.saturating_sub(text)..wanted.end.saturating_sub(text);
            let mut cutter =
                is_wanted.then(|| Cutter::new(&volume, from.saturating_sub(records) as usize, wanted_here, size));
            let start = wanted.start;
            std::iter::from_fn(move || {
                let next = cutter.take()?.and_then(|mut open| open.next().inspect(|_| cutter = Some(Ok(open))));
                let place = |(span, done): (Span, u64)| PlacedSpan {
                    records: records + span.oids.start as u64..records + span.oids.end as u64,
                    share_done: ((text + done).saturating_sub(start) as f64 / each as f64).min(1.0),
                    span,
                };
                next.map(|next| next.map(place)).transpose()
            })
        })
    }
}

/// For ranges of OIDs. BLAST takes an alias's volumes in the order of their names.
fn count_earlier_records(volumes: &mut [Volume]) {
    let (mut sorted, mut counts) = (Vec::from_iter(volumes), HashMap::new());
    sorted.sort_by(|a, b| a.name.stem.cmp(&b.name.stem));
    for Volume { routes, head, .. } in sorted {
        routes
            .iter_mut()
            .flatten()
            .for_each(|(mask, earlier)| *earlier = counts.get(&Arc::as_ptr(mask)).copied().unwrap_or(0));
        counts.extend(routes.iter().flatten().map(|(mask, earlier)| (Arc::as_ptr(mask), earlier + head.records)));
    }
}

/// A download that went on while the database was replaced leaves volumes of both builds.
fn refuse_mixed_builds(volumes: &[Arc<Volume>]) -> Result<()> {
    let mut firsts = HashMap::new();
    for volume in volumes {
        let (Volume { name, head, .. }, Some(whole)) = (&**volume, volume.name.whole()) else { continue };
        // Volumes that were built one by one have their own titles, or in version 5 their own shared files.
        let family = head.build.as_ref().map_or(&head.title, |(shared, _)| shared);
        let first: &Volume = firsts.entry((whole.stem, family)).or_insert(volume);
        let number = name.stem.extension().and_then(|number| number.to_str()?.parse().ok());
        let is_misplaced = head.build.as_ref().is_some_and(|(_, place)| first.name != *name && Some(*place) != number);
        if (&first.head.date, &first.head.title) != (&head.date, &head.title) || is_misplaced {
            let [first, other] = [first, volume]
                .map(|volume| format!("{} ({})", volume.name.file("in").display(), volume.head.date.escape_ascii()));
            return Err(Error::Input(format!(
                "{other} is not of the same build as {first}; download all volumes again"
            )));
        }
    }
    Ok(())
}

/// Goes through one volume.
struct Cutter {
    mapped: Arc<MappedVolume>,
    oids: Range<usize>,
    /// Stored bytes of the first record that earlier spans have.
    bytes_done: usize,
    size: usize,
}

impl Cutter {
    /// Takes the records from `from` on that start within `text`.
    fn new(volume: &Arc<Volume>, from: usize, text: Range<u64>, size: usize) -> io::Result<Self> {
        let mapped = Arc::new(volume.map().map_err(io::Error::other)?);
        let oid_at = |index: &[u8], text| volume.oid_at(index, 0..volume.head.records, text);
        let oids = mapped.index.read(|index| oid_at(index, text.start).max(from)..oid_at(index, text.end))?;
        Ok(Self { mapped, oids, bytes_done: 0, size })
    }

    /// Also gives the volume's text up to the span's end.
    fn next(&mut self) -> io::Result<Option<(Span, u64)>> {
        let (mapped, first) = (self.mapped.clone(), self.oids.start);
        let volume = &*mapped.volume;
        if self.oids.is_empty() {
            return Ok(None);
        }
        let step = self.size.div_ceil(volume.residues_a_byte());
        let cut = |index: &[u8]| {
            let (extent, before) = (volume.extent(index, first)?, volume.text_before(index, first));
            let bytes = self.bytes_done..self.bytes_done + step;
            if extent.residues_end - extent.sequence.start > bytes.end {
                self.bytes_done = bytes.end;
                return Some((first..first + 1, bytes, before + (self.bytes_done * volume.residues_a_byte()) as u64));
            }
            // A record has a title, so it takes at least a byte.
            let candidates = first + 1..self.oids.end.min(first + self.size) + 1;
            let beyond = volume.oid_at(index, candidates, before + self.size as u64 + 1);
            let end = if bytes.start > 0 { first + 1 } else { (beyond - 1).max(first + 1) };
            (self.oids.start, self.bytes_done) = (end, 0);
            Some((first..end, bytes.start..usize::MAX, volume.text_before(index, end)))
        };
        let (oids, bytes, done) = mapped.index.read(cut)?.ok_or_else(|| volume.fault("in"))?;
        Ok(Some((Span { mapped: mapped.clone(), oids, bytes }, done)))
    }
}
