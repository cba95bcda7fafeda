//! A hit, and the form in which checkpoints store many of them.

use crate::bio::alphabet::STOP;
use crate::bio::composition::{MOST_GAIN, PARTS};
use crate::bio::nucleotide::ReadingFrame;
use crate::error::Result;
use crate::pairwise::Alignment;
use crate::pipeline::{Batch, Piece};
use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

/// A copy of a piece, which outlives its batch. Queries that hit the same piece share it.
#[derive(Serialize, Deserialize)]
pub struct Subject {
    pub index: u64,
    pub file: u32,
    #[serde(with = "serde_bytes")]
    pub title: Box<[u8]>,
    /// Where `residues` starts in the record, or in the hit's reading frame of it.
    pub offset: u64,
    /// Empty if no alignment will be printed.
    #[serde(with = "serde_bytes")]
    pub residues: Box<[u8]>,
}

impl Subject {
    pub fn copy(batch: &Batch, piece: &Piece, with_residues: bool) -> Self {
        let residues = if with_residues { batch.residues(piece).into() } else { Box::default() };
        Self {
            index: piece.record,
            file: batch.file(piece),
            title: batch.title(piece).into(),
            offset: piece.offset,
            residues,
        }
    }

    pub fn bytes(&self) -> usize {
        const ALLOCATIONS: usize = 48;
        size_of::<Self>() + ALLOCATIONS + self.title.len() + self.residues.len()
    }

    /// Whether one that was read from a file can be printed.
    fn is_sound(&self, files: usize) -> bool {
        (self.file as usize) < files
            && self.index.max(self.offset) < 1 << 62
            && self.residues.iter().fold(true, |sound, code| sound & (1..=STOP).contains(code))
    }
}

#[derive(Clone)]
pub struct Hit {
    pub score: i32,
    /// The length of the whole record.
    pub subject_len: u64,
    pub subject: Arc<Subject>,
    /// Absent in a search of plain proteins with no filter and no correction.
    pub detail: Option<Box<Detail>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Detail {
    /// The corrected score in [`PARTS`], which hits rank by.
    pub corrected: i64,
    /// Of the query and of the subject.
    pub frames: [ReadingFrame; 2],
    /// If it was needed during the scan. The subject then holds only the aligned residues.
    pub alignment: Option<Alignment>,
    /// The aligned stretch on the query's forward strand.
    pub query: [u32; 2],
}

impl Detail {
    pub fn plain(score: i32, frames: [ReadingFrame; 2]) -> Self {
        Self { corrected: i64::from(score) * i64::from(PARTS), frames, alignment: None, query: [0; 2] }
    }
}

/// What ranking and listing need of a hit.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Brief {
    pub corrected: i64,
    pub record: u64,
    /// Orders the hits of one pair: by their frames, and then as the rule for ties does.
    order: u64,
    pub subject_len: u64,
    pub query: [u32; 2],
}

pub type Rank = (Reverse<i64>, u64, u64, [u32; 2]);

impl Brief {
    pub fn rank(&self) -> Rank {
        (Reverse(self.corrected), self.record, self.order, self.query)
    }

    /// The score that the statistics go by.
    pub fn points(&self) -> f64 {
        self.corrected as f64 / f64::from(PARTS)
    }
}

impl Hit {
    pub fn frames(&self) -> [ReadingFrame; 2] {
        self.detail.as_ref().map(|detail| detail.frames).unwrap_or_default()
    }

    pub fn alignment(&self) -> Option<&Alignment> {
        self.detail.as_ref()?.alignment.as_ref()
    }

    #[inline]
    pub fn brief(&self) -> Brief {
        let (corrected, record) = (i64::from(self.score) * i64::from(PARTS), self.subject.index);
        let plain = Brief { corrected, record, order: 0, subject_len: self.subject_len, query: [0; 2] };
        self.detail.as_deref().map_or(plain, |Detail { corrected, frames, alignment, query }| {
            let [first, second] =
                frames.map(|frame| 4 * u64::from(frame.reverse) + u64::from(frame.phase.unwrap_or(0)));
            let ends = alignment
                .as_ref()
                .map_or(0, |path| (path.subject.end as u64) << 24 | path.query.end as u64 & 0xff_ffff);
            Brief { corrected: *corrected, order: first << 61 | second << 58 | ends, query: *query, ..plain }
        })
    }

    pub fn rank(&self) -> Rank {
        self.brief().rank()
    }

    pub fn detail_bytes(&self) -> usize {
        self.detail.as_ref().map_or(0, |_| size_of::<Detail>())
            + self.alignment().map_or(0, |path| size_of_val(&path.ops[..]))
    }

    /// Whether one that was read from a file can be ranked, and printed with a query that it fits.
    fn is_sound(&self) -> bool {
        let held = self.subject.offset as usize..self.subject.offset as usize + self.subject.residues.len();
        (1..i32::MAX).contains(&self.score)
            && (0..=(i64::from(self.score) + i64::from(MOST_GAIN)) * i64::from(PARTS)).contains(&self.brief().corrected)
            && (self.subject.offset + 1..1 << 62).contains(&self.subject_len)
            && self.frames().iter().all(|frame| frame.phase < Some(3))
            && self.alignment().is_none_or(|path| path.is_sound() && path.subject == held)
    }
}

/// Hits with their queries, and each subject once.
#[derive(Default, Serialize, Deserialize)]
pub struct Bundle {
    subjects: Vec<Arc<Subject>>,
    hits: Vec<Bundled>,
}

/// Query, place among the subjects, score, the subject's length, and the detail.
type Bundled = (u32, u32, i32, u64, Option<Box<Detail>>);

impl Bundle {
    pub fn of<'a>(hits: impl Iterator<Item = (u32, &'a Hit)>) -> Self {
        let (mut bundle, mut places) = (Self::default(), HashMap::new());
        for (query, hit) in hits {
            let place = *places.entry(Arc::as_ptr(&hit.subject)).or_insert_with(|| {
                bundle.subjects.push(hit.subject.clone());
                bundle.subjects.len() as u32 - 1
            });
            bundle.hits.push((query, place, hit.score, hit.subject_len, hit.detail.clone()));
        }
        bundle
    }

    /// For one that was just read, and so is alone in holding its subjects.
    pub fn renumber(&mut self, new: impl Fn(u64) -> Result<u64>) -> Result<()> {
        let mut subjects = self.subjects.iter_mut().map(|subject| Arc::get_mut(subject).expect("no other holder"));
        subjects.try_for_each(|subject| new(subject.index).map(|index| subject.index = index))
    }

    /// `None` if it does not fit a search of that many queries and database files.
    pub fn unpack(self, queries: usize, files: usize) -> Option<Vec<(u32, Hit)>> {
        self.subjects.iter().all(|subject| subject.is_sound(files)).then_some(())?;
        let unpack = |(query, place, score, subject_len, detail): Bundled| {
            let hit = Hit { score, subject_len, subject: self.subjects.get(place as usize)?.clone(), detail };
            ((query as usize) < queries && hit.is_sound()).then_some((query, hit))
        };
        self.hits.into_iter().map(unpack).collect()
    }
}
