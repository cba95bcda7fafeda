//! Decodes some records of a volume into the form that parsed text has.

use super::defline::Defline;
use super::volume::{Extent, MappedVolume};
use crate::bio::alphabet::{STOP, WORD, code, decode};
use crate::device::Simd;
use crate::device::vector::{Algorithm, Vector, Vectors, dispatch};
use crate::input::parsed::{Parsed, ParsedRecord, UNENCODED_PAD};
use crate::input::taxa::Selection;
use crate::input::title::TitleWriter;
use std::io;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

/// NCBI's codes for amino acids and for ambiguous bases. The first of each is a gap, which no search can use.
const AMINO_ACIDS: &[u8; 28] = b"XABCDEFGHIKLMNPQRSTVWXYZU*OJ";
const AMBIGUOUS_BASES: &[u8; 16] = b"NACMGRSVTWYHKDBN";
/// Pads a protein until it is translated.
const RAW_PAD: u8 = 31;

static FOUR_BASES: LazyLock<[[u8; 4]; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| [6, 4, 2, 0].map(|shift| b"ACGT"[byte >> shift & 3])));
static SIMD: LazyLock<Simd> = LazyLock::new(Simd::best);

/// Whole records, or a stretch of a long one.
#[derive(Clone)]
pub struct Span {
    pub mapped: Arc<MappedVolume>,
    pub oids: Range<usize>,
    /// Of each record's residues as they are stored, the bytes that belong to this span.
    pub bytes: Range<usize>,
}

impl Span {
    /// The letters overwrite `spare`.
    pub fn decode(&self, selection: Option<&Selection>, spare: Vec<u8>) -> io::Result<Parsed> {
        let MappedVolume { volume, index, titles, sequences } = &*self.mapped;
        let extents = |index: &[u8]| self.oids.clone().map(|oid| volume.extent(index, oid)).collect::<Option<Vec<_>>>();
        let mut extents = index.read(extents)?.ok_or_else(|| volume.fault("in"))?;
        self.release_earlier_pages(&extents);
        let mut parsed = Parsed { letters: spare, ..Parsed::default() };
        parsed.letters.clear();
        titles.read(|titles| self.read_titles(titles, &mut extents, &mut parsed))?.ok_or_else(|| volume.fault("hr"))?;
        parsed.continues = self.bytes.start > 0 && !extents.is_empty();
        parsed.unfinished = extents.last().is_some_and(|last| last.residues_end - last.sequence.start > self.bytes.end);
        if let Some(selection) = selection {
            parsed.select(selection, 0);
        }
        sequences.read(|all| self.read_sequences(all, &extents, &mut parsed))?.ok_or_else(|| volume.fault("sq"))?;
        parsed.count();
        Ok(parsed)
    }

    fn release_earlier_pages(&self, extents: &[Extent]) {
        let MappedVolume { volume, index, titles, sequences } = &*self.mapped;
        let (Some(first), Some(last)) = (extents.first(), extents.last()) else { return };
        let end = last.sequence.start.saturating_add(self.bytes.end).min(last.sequence.end);
        sequences.release_behind(first.sequence.start + self.bytes.start..end);
        titles.release_behind(first.title.start..last.title.end);
        for table in 0..2 + usize::from(volume.is_dna()) {
            index.release_behind(
                volume.place_in_index(table, self.oids.start)..volume.place_in_index(table, self.oids.end),
            );
        }
    }

    /// Lists the records that the aliases let through, and leaves the others out of `extents`.
    fn read_titles(&self, all: &[u8], extents: &mut Vec<Extent>, parsed: &mut Parsed) -> Option<()> {
        let routes = &self.mapped.volume.routes;
        let is_masked = !routes.iter().any(Vec::is_empty);
        let mut out = Vec::with_capacity(extents.last()?.title.end.saturating_sub(extents[0].title.start).min(1 << 20));
        let (mut defline, mut writer, mut oids, mut is_sound) =
            (Defline::default(), TitleWriter::default(), self.oids.clone(), true);
        parsed.records.reserve(extents.len());
        extents.retain(|extent| {
            let (oid, start) = (oids.next().unwrap_or_default(), out.len() as u32);
            let open_routes =
                || routes.iter().filter(|route| route.iter().all(|(mask, earlier)| mask.admits_record(oid, *earlier)));
            if is_masked && open_routes().next().is_none() {
                return false;
            }
            let take = |defline: &Defline| {
                if !is_masked || open_routes().any(|route| route.iter().all(|(mask, _)| mask.admits_title(defline))) {
                    defline.write(&mut writer, &mut out);
                }
            };
            is_sound &= all.get(extent.title.clone()).and_then(|bytes| defline.each_in(bytes, take)).is_some();
            let is_kept = writer.finish(&mut out);
            parsed.records.extend(is_kept.then_some(ParsedRecord {
                start: 0,
                len: 0,
                title: (start, out.len() as u32),
            }));
            is_kept
        });
        if out.len() < out.capacity() / 8 {
            out.shrink_to_fit();
        }
        parsed.titles = Arc::new(out);
        is_sound.then_some(())
    }

    fn read_sequences(&self, all: &[u8], extents: &[Extent], parsed: &mut Parsed) -> Option<()> {
        let (is_dna, letters) = (self.mapped.volume.is_dna(), &mut parsed.letters);
        let mut excluded = parsed.excluded.iter().peekable();
        for (place, (record, extent)) in parsed.records.iter_mut().zip(extents).enumerate() {
            let start = letters.len();
            if excluded.next_if_eq(&&place).is_some() {
                // Its sequence is never fetched from the disk. The length only says that it is not empty.
                (record.start, record.len) = (start as u32, 1);
                continue;
            }
            let (stored, after) =
                all.get(extent.sequence.clone())?.split_at(extent.residues_end - extent.sequence.start);
            let wanted = self.bytes.start..self.bytes.end.min(stored.len());
            if is_dna {
                push_bases(letters, stored, wanted, after)?;
            } else {
                letters.extend_from_slice(stored.get(wanted).filter(|_| after == [0])?);
            }
            (record.start, record.len) = (start as u32, (letters.len() - start) as u32);
            letters.extend_from_slice(&[if is_dna { UNENCODED_PAD } else { RAW_PAD }; WORD]);
            letters.truncate(record.padded_end());
        }
        let padding = letters.len() + parsed.excluded.len()
            - parsed.records.iter().map(|record| record.len as usize).sum::<usize>();
        (is_dna || dispatch(*SIMD, Translation(letters)) == padding).then_some(())
    }

    /// The same records as FASTA. Text from one span after another makes up the whole database.
    pub fn as_fasta(&self) -> io::Result<Vec<u8>> {
        let (parsed, mut text) = (self.decode(None, Vec::new())?, Vec::new());
        for record in &parsed.records {
            if !parsed.continues {
                let title = parsed.titles[record.title_range()].iter();
                text.push(b'>');
                text.extend(title.map(|&byte| if byte == b'\n' || byte == b'\r' { b' ' } else { byte }));
                text.push(b'\n');
            }
            text.extend(parsed.codes(record.range()).map(decode).chain([b'\n']));
        }
        Ok(text)
    }
}

/// Four bases a byte. The low bits of the last byte say how many it holds.
fn push_bases(letters: &mut Vec<u8>, stored: &[u8], wanted: Range<usize>, ambiguous: &[u8]) -> Option<()> {
    let (start, table) = (letters.len(), &*FOUR_BASES);
    let len = 4 * (stored.len() - 1) + usize::from(stored.last()? & 3);
    let bases = 4 * wanted.start..len.min(4 * wanted.end);
    letters.resize(start + 4 * wanted.len(), 0);
    let targets = letters[start..].as_chunks_mut().0.iter_mut();
    targets.zip(stored.get(wanted)?).for_each(|(target, &byte)| *target = table[usize::from(byte)]);
    letters.truncate(start + bases.len());

    let (words, []) = ambiguous.as_chunks() else { return None };
    let Some((count, runs)) = words.split_first() else { return Some(()) };
    // A run is a code, its length less 1, and its place. The top bit of the count says that each takes two words.
    let (count, word) = (u32::from_be_bytes(*count) as usize, |bytes: &[u8; 4]| u32::from_be_bytes(*bytes) as usize);
    for run in runs.get(..count & !(1 << 31))?.chunks(1 + (count >> 31)) {
        let (more, at) = match run {
            [first, second] => (word(first) >> 16 & 0xfff, word(second)),
            _ => (word(&run[0]) >> 24 & 0xf, word(&run[0]) & 0xff_ffff),
        };
        let within = |place: usize| start + place.clamp(bases.start, bases.end) - bases.start;
        (at + more < len).then_some(())?;
        letters[within(at)..within(at + more + 1)].fill(AMBIGUOUS_BASES[word(&run[0]) >> 28]);
    }
    Some(())
}

/// Turns NCBI's amino acids into letters in place, and counts the bytes that are none.
struct Translation<'a>(&'a mut [u8]);

impl Algorithm for Translation<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<Set: Vectors>(self) -> usize {
        let letter = |raw: usize| AMINO_ACIDS.get(raw).map_or(UNENCODED_PAD, |&letter| UNENCODED_PAD | code(letter));
        let table: [i8; 32] = std::array::from_fn(|raw| letter(raw) as i8);
        let mut others = 0;
        // Short enough that a byte can hold the count, which then vectorises.
        for stretch in self.0.chunks_mut(192) {
            others += usize::from(stretch.iter().map(|&raw| u8::from(raw > STOP)).fold(0, u8::wrapping_add));
            let mut vectors = stretch.chunks_exact_mut(Set::I8::LANES);
            for raw in &mut vectors {
                let letters = Set::I8::of_codes(&table, raw);
                raw.copy_from_slice(bytemuck::bytes_of(&letters));
            }
            vectors.into_remainder().iter_mut().for_each(|raw| *raw = letter((*raw).into()));
        }
        others
    }
}
