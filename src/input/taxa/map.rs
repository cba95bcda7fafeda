//! A table from IDs to taxa: NCBI's accession2taxid, or two columns.

use super::lines::for_each_line;
use crate::error::{Error, Result};
use crate::input::decompress::{decompress, read_error};
use crate::input::tidy::BOM;
use crate::input::title::{number, without_version};
use crate::stop::Stop;
use hashbrown::HashTable;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::Path;

/// Lines above the first pair that are taken for a title or a header.
const MOST_HEAD_LINES: u64 = 10;

#[derive(Default)]
pub struct TaxonMap {
    /// End to end: a taxon, the length of its ID, and the ID. NCBI's table has over a billion, so they are packed.
    entries: Vec<u8>,
    places: HashTable<usize>,
    hasher: RandomState,
}

fn id_at(entries: &[u8], place: usize) -> &[u8] {
    &entries[place + 5..][..entries[place + 4].into()]
}

fn taxon_at(entries: &[u8], place: usize) -> u32 {
    bytemuck::pod_read_unaligned(&entries[place..][..4])
}

/// Tabs part the fields if there are any. Otherwise commas, semicolons or blanks do.
fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let separators: &[u8] = if line.contains(&b'\t') { b"\t" } else { b",; " };
    let unquoted = line.split(|byte| separators.contains(byte)).map(|field| match field.trim_ascii() {
        [b'"', inside @ .., b'"'] => inside.trim_ascii(),
        bare => bare,
    });
    unquoted.filter(|field| !field.is_empty())
}

impl TaxonMap {
    pub fn read(path: &Path, stop: &Stop) -> Result<Self> {
        let file = File::open(path).map_err(Error::io("open", path))?;
        let (mut map, mut pairs, mut taxon_column, mut drops_versions) = (Self::default(), 0u64, 1, false);
        let take = |line, text: &[u8]| {
            stop.check().map_err(io::Error::other)?;
            let text = text.strip_prefix(BOM).unwrap_or(text);
            let wrong =
                |cause: &str| io::Error::other(Error::Input(format!("{}, line {line}: {cause}", path.display())));
            let mut all = fields(text);
            let Some(id) = all.next().filter(|id| !id.starts_with(b"#")) else { return Ok(()) };
            match all.nth(taxon_column - 1).and_then(number) {
                Some(taxon) => {
                    let id = if drops_versions { without_version(id) } else { id.strip_prefix(b">").unwrap_or(id) };
                    pairs += 1;
                    map.insert(id, taxon).map_err(wrong)
                }
                // NCBI's header, which comes again wherever its files were joined.
                None if id.starts_with(b"accession") => {
                    taxon_column = fields(text).position(|name| name == b"taxid").unwrap_or(1).max(1);
                    drops_versions = id == b"accession.version";
                    Ok(())
                }
                None if pairs == 0 && line <= MOST_HEAD_LINES => Ok(()),
                None => Err(wrong("expected an ID and then the number of its taxon")),
            }
        };
        decompress(Box::new(file), path).and_then(|text| for_each_line(text, take)).map_err(read_error(path))?;
        if pairs == 0 {
            return Err(Error::Input(format!(
                "{} has no line with an ID and then the number of its taxon",
                path.display()
            )));
        }
        Ok(map)
    }

    fn insert(&mut self, id: &[u8], taxon: u32) -> Result<(), &'static str> {
        let Self { entries, places, hasher } = self;
        let (len, hash) = (u8::try_from(id.len()).map_err(|_| "the ID is longer than 255 bytes")?, hasher.hash_one(id));
        // An ID may have several taxa.
        if places.find(hash, |&place| id_at(entries, place) == id && taxon_at(entries, place) == taxon).is_none() {
            places.insert_unique(hash, entries.len(), |&place| hasher.hash_one(id_at(entries, place)));
            entries.extend(taxon.to_ne_bytes().iter().chain(&[len]).chain(id));
        }
        Ok(())
    }

    /// Adds the taxa of the first form of the ID that is listed: whole, or a field between pipe signs, each also without
    /// its version.
    pub fn look_up(&self, id: &[u8], taxa: &mut Vec<u32>) {
        // Shorter fields name a database, as `sp` and `ref` do.
        let fields = id.split(|&byte| byte == b'|').filter(|field| (4..id.len()).contains(&field.len()));
        for form in [id].into_iter().chain(fields).flat_map(|form| [form, without_version(form)]) {
            let (before, found) = (taxa.len(), self.places.iter_hash(self.hasher.hash_one(form)));
            let found = found.filter(|&&place| id_at(&self.entries, place) == form);
            taxa.extend(found.map(|&place| taxon_at(&self.entries, place)).filter(|&taxon| taxon > 0));
            if taxa.len() > before {
                return taxa[before..].sort_unstable();
            }
        }
    }

    pub fn checksum(&self) -> u32 {
        crc32fast::hash(&self.entries)
    }
}
