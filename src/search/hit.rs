//! A hit, and the form in which checkpoints store many of them.

use crate::bio::alphabet::STOP;
use crate::error::Result;
use crate::pipeline::{Batch, Piece};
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
    /// Where `residues` starts in the record.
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
}

impl Hit {
    pub fn rank(&self) -> (Reverse<i32>, u64) {
        (Reverse(self.score), self.subject.index)
    }
}

/// Hits with their queries, and each subject once.
#[derive(Default, Serialize, Deserialize)]
pub struct Bundle {
    subjects: Vec<Arc<Subject>>,
    /// Query, place among the subjects, score, and the subject's length.
    hits: Vec<(u32, u32, i32, u64)>,
}

impl Bundle {
    pub fn of<'a>(hits: impl Iterator<Item = (u32, &'a Hit)>) -> Self {
        let (mut bundle, mut places) = (Self::default(), HashMap::new());
        for (query, hit) in hits {
            let place = *places.entry(Arc::as_ptr(&hit.subject)).or_insert_with(|| {
                bundle.subjects.push(hit.subject.clone());
                bundle.subjects.len() as u32 - 1
            });
            bundle.hits.push((query, place, hit.score, hit.subject_len));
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
        let unpack = |(query, place, score, subject_len): (u32, u32, i32, u64)| {
            let subject = self.subjects.get(place as usize)?.clone();
            let is_sound = (query as usize) < queries && (1..i32::MAX).contains(&score) && subject_len > subject.offset;
            is_sound.then_some((query, Hit { score, subject_len, subject }))
        };
        self.hits.into_iter().map(unpack).collect()
    }
}
