//! The memory of a batch, which many threads fill at once.

use super::{Layout, Piece};
use crate::bio::alphabet::WORD;
use crate::device::HostBuffer;
use crate::error::Result;
use crossbeam_channel::{Receiver, Sender, bounded};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub struct Room {
    pub text: HostBuffer,
    pub pieces: Vec<Piece>,
    pub word_starts: Vec<u32>,
}

/// A room with all its portions written, and the time that they took together.
pub type Filled = (Room, Duration);

/// Hands out a room in portions, from front to back.
pub struct Filling {
    shared: Arc<Shared>,
    bytes_left: Range<usize>,
    pieces_left: Range<usize>,
    filled: Receiver<Filled>,
}

pub struct Portion {
    shared: Arc<Shared>,
    bytes: Range<usize>,
    pieces: Range<usize>,
}

/// Until this is dropped, the room's memory is reached only through these pointers, and only by portions.
struct Shared {
    room: Option<Room>,
    text: *mut u8,
    pieces: *mut Piece,
    word_starts: *mut u32,
    pieces_given: AtomicUsize,
    portions_unwritten: AtomicUsize,
    nanoseconds: AtomicU64,
    filled: Sender<Filled>,
}

// SAFETY: the pointers lead into `room`, which may go to any thread.
unsafe impl Send for Shared {}
// SAFETY: no two portions overlap.
unsafe impl Sync for Shared {}

impl Room {
    pub fn new(layout: &Layout) -> Result<Self> {
        Ok(Self { text: HostBuffer::new(layout.capacity())?, pieces: Vec::new(), word_starts: Vec::new() })
    }

    pub fn begin_filling(mut self, most_pieces: usize) -> Filling {
        self.pieces.clear();
        self.pieces.reserve_exact(most_pieces);
        self.word_starts.clear();
        self.word_starts.reserve_exact(most_pieces + 1);
        let (bytes_left, (sender, filled)) = (0..self.text.len(), bounded(1));
        let shared = Shared {
            text: self.text.as_mut_ptr(),
            pieces: self.pieces.as_mut_ptr(),
            word_starts: self.word_starts.as_mut_ptr(),
            room: Some(self),
            pieces_given: 0.into(),
            portions_unwritten: 0.into(),
            nanoseconds: 0.into(),
            filled: sender,
        };
        Filling { shared: Arc::new(shared), bytes_left, pieces_left: 0..most_pieces, filled }
    }
}

impl Filling {
    pub fn portion(&mut self, bytes: usize, pieces: usize) -> Portion {
        let take = |left: &mut Range<usize>, len: usize| {
            assert!(len <= left.len(), "a batch outgrew its room");
            left.start += len;
            left.start - len..left.start
        };
        let (bytes, pieces) = (take(&mut self.bytes_left, bytes), take(&mut self.pieces_left, pieces));
        self.shared.pieces_given.store(pieces.end, Relaxed);
        self.shared.portions_unwritten.fetch_add(1, Relaxed);
        Portion { shared: self.shared.clone(), bytes, pieces }
    }

    /// The room arrives when its last portion is written, and never if one is dropped unwritten.
    pub fn close(self) -> Receiver<Filled> {
        self.filled
    }
}

impl Portion {
    pub fn write(self, write_text: impl FnOnce(&mut [u8]), pieces: impl Iterator<Item = Piece>) {
        let (shared, mut places, started) = (&*self.shared, self.pieces, Instant::now());
        // SAFETY: the range lies in the text, and belongs to this portion alone.
        write_text(unsafe { std::slice::from_raw_parts_mut(shared.text.add(self.bytes.start), self.bytes.len()) });
        let (to_pieces, to_starts) = (shared.pieces, shared.word_starts);
        pieces.for_each(|piece| {
            let place = places.next().expect("the portion has a place for each piece");
            // SAFETY: the place lies within both capacities, and belongs to this portion alone.
            unsafe {
                to_pieces.add(place).write(piece);
                to_starts.add(place).write(piece.start / WORD as u32);
            }
        });
        assert!(places.is_empty(), "the portion has a piece for each place");
        shared.nanoseconds.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
        shared.portions_unwritten.fetch_sub(1, Relaxed);
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let Some(mut room) = self.room.take().filter(|_| *self.portions_unwritten.get_mut() == 0) else { return };
        let len = *self.pieces_given.get_mut();
        // SAFETY: the portions cover these places, and each has written all of its own.
        unsafe {
            room.pieces.set_len(len);
            room.word_starts.set_len(len);
        }
        // The scan may have stopped, and then nobody waits for it.
        let _ = self.filled.send((room, Duration::from_nanos(*self.nanoseconds.get_mut())));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::Batch;

    fn filling() -> Filling {
        Room::new(&Layout { batch: 64, first_batch: 64, piece: 64, overlap: None }).unwrap().begin_filling(8)
    }

    #[test]
    fn portions_written_in_any_order_lie_in_the_order_they_were_given() {
        let wanted = Batch::of_records(&[vec![1; 4], vec![2; 8], vec![3; 4]]).unwrap();
        let mut filling = filling();
        let portions: Vec<_> =
            wanted.pieces.iter().map(|piece| (filling.portion(piece.len as usize, 1), piece)).collect();
        let filled = filling.close();
        for (portion, piece) in portions.into_iter().rev() {
            assert!(filled.is_empty());
            portion.write(|text| text.copy_from_slice(wanted.residues(piece)), [*piece].into_iter());
        }
        let (room, _) = filled.recv().unwrap();
        assert_eq!((&room.text[..16], &room.word_starts[..]), (wanted.text(), &[0, 1, 3][..]));
        assert!(room.pieces.iter().map(|piece| piece.record).eq(0..3));
    }

    #[test]
    fn a_room_with_a_hole_never_arrives() {
        let mut filling = filling();
        drop(filling.portion(4, 0));
        filling.portion(4, 0).write(|text| text.fill(1), std::iter::empty());
        assert!(filling.close().recv().is_err());
    }

    #[test]
    #[should_panic(expected = "outgrew")]
    fn no_portion_reaches_past_the_room() {
        filling().portion(4, 9);
    }
}
