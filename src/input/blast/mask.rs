//! Which records, and which of their titles, an alias file lets through.

use super::defline::Defline;
use crate::input::title::without_version;
use std::collections::HashSet;

/// A title must meet every condition that is present.
#[derive(Default)]
pub struct Mask {
    /// From 1 over all volumes of the alias, and both included.
    pub first_oid: Option<u64>,
    pub last_oid: Option<u64>,
    /// A bit for each OID, the highest of a byte first.
    pub oid_bits: Option<Vec<u8>>,
    /// From 1.
    pub membership: Option<u64>,
    pub gis: Option<HashSet<u64>>,
    pub taxa: Option<HashSet<u64>>,
    /// In upper case.
    pub ids: Option<HashSet<Vec<u8>>>,
}

impl Mask {
    pub fn admits_record(&self, oid: usize, earlier: usize) -> bool {
        (self.first_oid.unwrap_or(0)..=self.last_oid.unwrap_or(u64::MAX)).contains(&((earlier + oid) as u64 + 1))
            && self.oid_bits.as_ref().is_none_or(|bits| bits.get(oid / 8).is_some_and(|byte| byte << (oid % 8) >= 128))
    }

    pub fn admits_title(&self, defline: &Defline) -> bool {
        let is_member =
            |bit: u64| defline.memberships.get(bit as usize / 32).is_some_and(|word| word >> (bit % 32) & 1 == 1);
        let is_listed = |listed: &HashSet<Vec<u8>>| {
            defline.ids.iter().any(|id| {
                let (mut accession, mut long) = (Vec::new(), Vec::new());
                id.push_accession(&mut accession);
                id.push_long(&mut long);
                [&accession, without_version(&accession), &long]
                    .iter()
                    .any(|id| listed.contains(&id.to_ascii_uppercase()))
            })
        };
        self.membership.and_then(|bit| bit.checked_sub(1)).is_none_or(is_member)
            && (self.gis.as_ref())
                .is_none_or(|gis| defline.ids.iter().any(|id| id.gi().is_some_and(|gi| gis.contains(&(gi as u64)))))
            && self.taxa.as_ref().is_none_or(|taxa| defline.taxa.iter().any(|&taxon| taxa.contains(&taxon.into())))
            && self.ids.as_ref().is_none_or(is_listed)
    }
}

/// The first word of each line that is no comment.
fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = text.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    lines.filter_map(|line| line.split(u8::is_ascii_whitespace).next()).filter(|word| !matches!(word, [] | [b'#', ..]))
}

/// A list of GIs or taxa: text, or a mark, a count and the numbers.
pub fn read_numbers(bytes: &[u8]) -> Option<HashSet<u64>> {
    let Some(binary) = bytes.strip_prefix(&[0xff; 4]) else {
        return words(bytes).map(|word| str::from_utf8(word).ok()?.parse().ok()).collect();
    };
    let ([count, numbers @ ..], []) = binary.as_chunks() else { return None };
    let is_whole = u32::from_be_bytes(*count) as usize == numbers.len();
    is_whole.then(|| numbers.iter().map(|number| u32::from_be_bytes(*number).into()).collect())
}

/// A list of IDs: text, or what `blastdb_aliastool -seqid_file_in` writes.
pub fn read_ids(bytes: &[u8]) -> Option<HashSet<Vec<u8>>> {
    let Some(mut rest) = bytes.strip_prefix(&[0]) else {
        return Some(words(bytes).map(|word| word.strip_prefix(b">").unwrap_or(word).to_ascii_uppercase()).collect());
    };
    let number = |rest: &mut &[u8], bytes| {
        Some(rest.split_off(..bytes)?.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte)))
    };
    let skip_text = |rest: &mut &[u8], bytes| number(rest, bytes).and_then(|len| rest.split_off(..len).map(drop));
    let (size, count) = (number(&mut rest, 8)?, number(&mut rest, 8)?);
    // The list's title and date, and the size, date and volumes of a database if it was made for one.
    skip_text(&mut rest, 4)?;
    skip_text(&mut rest, 1)?;
    if number(&mut rest, 8)? > 0 {
        skip_text(&mut rest, 1)?;
        skip_text(&mut rest, 4)?;
    }
    let mut ids = HashSet::new();
    for _ in 0..count {
        let len = number(&mut rest, 1).filter(|&len| len < 0xff).or_else(|| number(&mut rest, 4))?;
        ids.insert(rest.split_off(..len)?.to_ascii_uppercase());
    }
    (size == bytes.len()).then_some(ids)
}

/// The highest OID, and then the bits.
pub fn read_oid_bits(bytes: &[u8]) -> Option<Vec<u8>> {
    let (highest, bits) = bytes.split_first_chunk()?;
    (bits.len() >= (u32::from_be_bytes(*highest) as usize).div_ceil(8)).then(|| bits.into())
}
