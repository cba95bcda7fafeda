//! Seeding on the CPU. The batch's words are sorted, so that one vector holds the windows of many equal words, and
//! each place that they hit is scored against all of them at once.

use super::rule::{BEFORE, WINDOW};
use super::survivors::{Survivors, is_seeded, row_len};
use super::table::Table;
use crate::bio::alphabet::PAD;
use crate::device::Simd;
use crate::device::vector::{self, Algorithm, Vector, Vectors};
use crate::error::Result;
use crate::pipeline::Batch;
use crate::stop::Stop;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Residues whose words are sorted together. More would fill the lanes little better.
const SHARE: u32 = 1 << 22;
const SITES_PER_TASK: usize = 1 << 12;
const MOST_LANES: usize = 64;

/// A word of the batch.
#[derive(Clone, Copy)]
struct Site {
    word: u32,
    piece: u32,
    at: u32,
}

#[derive(Clone, Copy)]
struct Seeder<'a> {
    table: &'a Table,
    batch: &'a Batch,
    /// Of each piece.
    handicaps: &'a [i32],
    seeded: &'a [AtomicU32],
    sites: &'a [Site],
    stop: &'a Stop,
}

/// `None` if every pair must be scored. Runs on the current pool.
pub fn survivors_on_cpu<'a>(table: &'a Table, batch: &Batch, simd: Simd, stop: &Stop) -> Result<Option<Survivors<'a>>> {
    let pieces: Vec<_> = (0..).zip(&batch.pieces).filter(|(_, piece)| is_seeded(piece)).collect();
    if pieces.is_empty() {
        return Ok(None);
    }
    let handicaps: Vec<_> = batch.pieces.iter().map(|piece| table.rule.handicap(piece.len as usize)).collect();
    let seeded: Vec<_> = (0..table.needs.len() * row_len(batch.pieces.len())).map(|_| AtomicU32::new(0)).collect();
    for share in pieces.chunk_by(|a, b| a.1.start / SHARE == b.1.start / SHARE) {
        let sites = share.par_iter().flat_map_iter(|&(index, piece)| {
            let hitting = table.words_of(batch.residues(piece)).filter(|&(word, _)| !table.places_of(word).is_empty());
            hitting.map(move |(word, at)| Site { word, piece: index, at })
        });
        let mut sites: Vec<_> = sites.collect();
        sites.par_sort_unstable_by_key(|site| site.word);
        sites.par_chunks(SITES_PER_TASK).with_max_len(1).try_for_each(|sites| {
            vector::dispatch(simd, Seeder { table, batch, handicaps: &handicaps, seeded: &seeded, sites, stop })
        })?;
    }
    Ok(Some(Survivors::new(table, batch, seeded.into_iter().map(AtomicU32::into_inner).collect())))
}

impl Algorithm for Seeder<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<Set: Vectors>(self) -> Result<()> {
        self.seed::<Set::I8>()
    }
}

impl Seeder<'_> {
    #[inline(always)]
    fn seed<V: Vector>(self) -> Result<()> {
        let table = self.table;
        let (floor, lift) = (V::splat(V::MIN), V::splat(-V::MIN - table.rule.window_score));
        let mut columns = [[PAD; MOST_LANES]; WINDOW];
        for equal in self.sites.chunk_by(|a, b| a.word == b.word) {
            for sites in equal.chunks(V::LANES) {
                self.stop.check()?;
                for (lane, site) in (0..MOST_LANES).zip(sites) {
                    columns.iter_mut().zip(self.window(site)).for_each(|(column, code)| column[lane] = code);
                }
                let in_use = u64::MAX >> (MOST_LANES - sites.len());
                for &place in table.places_of(sites[0].word) {
                    let query = &table.letters[place as usize - BEFORE..][..WINDOW];
                    // Scores count up from the least byte, so saturation restarts a stretch that falls below zero.
                    let (mut stretch, mut best) = (floor, floor);
                    for (&code, column) in query.iter().zip(&columns) {
                        stretch = stretch.saturating_add(V::of_codes(&table.scores[usize::from(code & 31)], column));
                        best = best.max(stretch);
                    }
                    let mut passing = !negative_lanes(best.saturating_add(lift)) & in_use;
                    while passing != 0 {
                        self.extend(place as usize, &sites[passing.trailing_zeros() as usize]);
                        passing &= passing - 1;
                    }
                }
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn negative_lanes<V: Vector>(bytes: V) -> u64 {
    // The product gathers the eight sign bits in its top byte.
    let signs = |word: u64| (u64::from_le(word) & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081) >> 56;
    bytemuck::cast_slice(std::slice::from_ref(&bytes)).iter().rfold(0, |lanes, &word| lanes << 8 | signs(word))
}

impl Seeder<'_> {
    fn record(&self, site: &Site) -> &[u8] {
        self.batch.residues(&self.batch.pieces[site.piece as usize])
    }

    #[inline(always)]
    fn window(&self, site: &Site) -> [u8; WINDOW] {
        let (record, first) = (self.record(site), (site.at as usize).wrapping_sub(BEFORE));
        match record.get(first..).and_then(<[u8]>::first_chunk) {
            Some(inside) => *inside,
            None => std::array::from_fn(|column| record.get(first.wrapping_add(column)).copied().unwrap_or(PAD)),
        }
    }

    #[inline(never)]
    fn extend(&self, place: usize, site: &Site) {
        let (table, query) = (self.table, self.table.owners[place] as usize);
        let word = &self.seeded[query * row_len(self.batch.pieces.len()) + site.piece as usize / 32];
        let bit = 1 << (site.piece % 32);
        let Some(need) = table.needs[query].filter(|_| word.load(Relaxed) & bit == 0) else { return };
        let needed = need + self.handicaps[site.piece as usize];
        let (before, after) = self.record(site).split_at(site.at as usize);
        let onwards = self.grow(0, needed, (place..).zip(after));
        if self.grow(onwards, needed, (0..place).rev().zip(before.iter().rev())) >= needed {
            word.fetch_or(bit, Relaxed);
        }
    }

    /// The best sum that these columns make of `best`, unless `needed` comes first.
    fn grow<'b>(&self, mut best: i32, needed: i32, columns: impl Iterator<Item = (usize, &'b u8)>) -> i32 {
        let mut sum = best;
        for (place, &b) in columns {
            let a = self.table.letters[place];
            if a == PAD || best >= needed || sum <= best - self.table.rule.drop {
                break;
            }
            sum += i32::from(self.table.scores[usize::from(a & 31)][usize::from(b & 31)]);
            sum -= i32::from(self.table.discounts[place]);
            best = best.max(sum);
        }
        best
    }
}
