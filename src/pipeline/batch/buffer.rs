//! The memory of a batch, which many threads fill at once.

use super::{Layout, Piece};
use crate::bio::alphabet::WORD;
use crate::device::HostBuffer;
use crate::error::{Error, Result};
use crate::memory::prefetch_place;
use crate::stop::Stop;
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The list of pieces has left the cache since its last use.
const PIECES_AHEAD: usize = 32;

pub struct BatchBuffer {
    pub text: HostBuffer,
    pub pieces: Vec<Piece>,
    pub word_starts: Vec<u32>,
}

/// The buffers of a scan, which are allocated as they are first needed.
pub struct BufferPool {
    pub layout: Layout,
    pub give_back: Sender<BatchBuffer>,
    returned: Receiver<BatchBuffer>,
    unallocated: usize,
}

/// A buffer with all its regions written, and the time that they took together.
pub type Filled = (BatchBuffer, Duration);

/// Hands out a buffer in regions, from front to back.
pub struct OpenBuffer {
    shared: Arc<Shared>,
    bytes_left: Range<usize>,
    pieces_left: Range<usize>,
    filled: Receiver<Filled>,
}

pub struct Region {
    shared: Arc<Shared>,
    bytes: Range<usize>,
    pieces: Range<usize>,
}

/// Until this is dropped, the buffer's memory is reached only through these pointers, and only by regions.
struct Shared {
    buffer: Option<BatchBuffer>,
    text: *mut u8,
    pieces: *mut Piece,
    word_starts: *mut u32,
    pieces_given: AtomicUsize,
    regions_unwritten: AtomicUsize,
    nanoseconds: AtomicU64,
    filled: Sender<Filled>,
}

// SAFETY: the pointers lead into `buffer`, which may go to any thread.
unsafe impl Send for Shared {}
// SAFETY: no two regions overlap.
unsafe impl Sync for Shared {}

impl BufferPool {
    /// No more than `most` exist at a time.
    pub fn new(layout: Layout, most: usize) -> Self {
        let (give_back, returned) = unbounded();
        Self { layout, give_back, unallocated: most, returned }
    }

    pub fn begin_batch(&mut self, stop: &Stop) -> Result<OpenBuffer> {
        let buffer = if self.returned.is_empty() && self.unallocated > 0 {
            self.unallocated -= 1;
            BatchBuffer::new(&self.layout)?
        } else {
            stop.receive(&self.returned)?.ok_or(Error::Stopped)?
        };
        Ok(buffer.open(self.layout.most_pieces()))
    }
}

impl BatchBuffer {
    fn new(layout: &Layout) -> Result<Self> {
        Ok(Self { text: HostBuffer::new(layout.capacity())?, pieces: Vec::new(), word_starts: Vec::new() })
    }

    fn open(mut self, most_pieces: usize) -> OpenBuffer {
        self.pieces.clear();
        self.pieces.reserve_exact(most_pieces);
        self.word_starts.clear();
        self.word_starts.reserve_exact(most_pieces + 1);
        let (bytes_left, (sender, filled)) = (0..self.text.len(), bounded(1));
        let shared = Shared {
            text: self.text.as_mut_ptr(),
            pieces: self.pieces.as_mut_ptr(),
            word_starts: self.word_starts.as_mut_ptr(),
            buffer: Some(self),
            pieces_given: 0.into(),
            regions_unwritten: 0.into(),
            nanoseconds: 0.into(),
            filled: sender,
        };
        OpenBuffer { shared: Arc::new(shared), bytes_left, pieces_left: 0..most_pieces, filled }
    }
}

impl OpenBuffer {
    pub fn region(&mut self, bytes: usize, pieces: usize) -> Region {
        let take = |left: &mut Range<usize>, len: usize| {
            assert!(len <= left.len(), "a batch outgrew its buffer");
            left.start += len;
            left.start - len..left.start
        };
        let (bytes, pieces) = (take(&mut self.bytes_left, bytes), take(&mut self.pieces_left, pieces));
        self.shared.pieces_given.store(pieces.end, Relaxed);
        self.shared.regions_unwritten.fetch_add(1, Relaxed);
        Region { shared: self.shared.clone(), bytes, pieces }
    }

    /// The buffer arrives when its last region is written, and never if one is dropped unwritten.
    pub fn close(self) -> Receiver<Filled> {
        self.filled
    }
}

impl Region {
    pub fn write(self, write_text: impl FnOnce(&mut [u8]), pieces: impl Iterator<Item = Piece>) {
        let (shared, mut places, started) = (&*self.shared, self.pieces, Instant::now());
        // SAFETY: the range lies in the text, and belongs to this region alone.
        write_text(unsafe { std::slice::from_raw_parts_mut(shared.text.add(self.bytes.start), self.bytes.len()) });
        let (to_pieces, to_starts) = (shared.pieces, shared.word_starts);
        pieces.for_each(|piece| {
            let place = places.next().expect("the region has a place for each piece");
            prefetch_place(to_pieces.wrapping_add(place + PIECES_AHEAD));
            // SAFETY: the place lies within both capacities, and belongs to this region alone.
            unsafe {
                to_pieces.add(place).write(piece);
                to_starts.add(place).write(piece.start / WORD as u32);
            }
        });
        assert!(places.is_empty(), "the region has a piece for each place");
        shared.nanoseconds.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
        shared.regions_unwritten.fetch_sub(1, Relaxed);
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let Some(mut buffer) = self.buffer.take().filter(|_| *self.regions_unwritten.get_mut() == 0) else { return };
        let len = *self.pieces_given.get_mut();
        // SAFETY: the regions cover these places, and each has written all of its own.
        unsafe {
            buffer.pieces.set_len(len);
            buffer.word_starts.set_len(len);
        }
        // The scan may have stopped, and then nobody waits for it.
        let _ = self.filled.send((buffer, Duration::from_nanos(*self.nanoseconds.get_mut())));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::Batch;

    const LAYOUT: Layout = Layout { batch: 64, first_batch: 64, piece: 64, overlap: None };

    fn open() -> OpenBuffer {
        BatchBuffer::new(&LAYOUT).unwrap().open(8)
    }

    #[test]
    fn regions_written_in_any_order_lie_in_the_order_they_were_given() {
        let wanted = Batch::of_records(&[vec![1; 4], vec![2; 8], vec![3; 4]]).unwrap();
        let mut open = open();
        let regions: Vec<_> = wanted.pieces.iter().map(|piece| (open.region(piece.len as usize, 1), piece)).collect();
        let filled = open.close();
        for (region, piece) in regions.into_iter().rev() {
            assert!(filled.is_empty());
            region.write(|text| text.copy_from_slice(wanted.residues(piece)), [*piece].into_iter());
        }
        let (buffer, _) = filled.recv().unwrap();
        assert_eq!((&buffer.text[..16], &buffer.word_starts[..]), (wanted.text(), &[0, 1, 3][..]));
        assert!(buffer.pieces.iter().map(|piece| piece.record).eq(0..3));
    }

    #[test]
    fn a_buffer_with_a_hole_never_arrives() {
        let mut open = open();
        drop(open.region(4, 0));
        open.region(4, 0).write(|text| text.fill(1), std::iter::empty());
        assert!(open.close().recv().is_err());
    }

    #[test]
    #[should_panic(expected = "outgrew")]
    fn no_region_reaches_past_the_buffer() {
        open().region(4, 9);
    }
}
