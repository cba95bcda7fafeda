//! Cuts mapped text into slices that producers can parse on their own.

use super::Mark;
use memmap2::Mmap;
use std::ops::Range;
use std::sync::Arc;

const SLICE_BYTES: usize = 1 << 20;

pub struct Slice {
    pub file: u32,
    pub map: Arc<Mmap>,
    pub range: Range<usize>,
}

pub fn cut(maps: Vec<Arc<Mmap>>, from: Mark) -> impl Iterator<Item = Slice> + Send {
    (0..).zip(maps).skip(from.file as usize).flat_map(move |(file, map)| {
        let mut start = if file == from.file { from.offset as usize } else { 0 };
        std::iter::from_fn(move || {
            let nominal = (start + SLICE_BYTES).min(map.len());
            let end = memchr::memmem::find(&map[nominal..], b"\n>").map_or(map.len(), |at| nominal + at + 1);
            let range = std::mem::replace(&mut start, end)..end;
            (!range.is_empty()).then(|| Slice { file, map: map.clone(), range })
        })
    })
}
