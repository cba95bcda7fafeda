//! The memory of a batch, which many threads fill at once.

use super::{Layout, Piece};
use crate::bio::alphabet::WORD;
use crate::device::HostBuffer;
use crate::error::{Error, Result};
use crate::memory::{prefetch_place, touch_pages};
use crate::stop::Stop;
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The list of pieces has left the cache since its last use.
const PIECES_AHEAD: usize = 32;

pub struct Room {
    pub text: HostBuffer,
    pub pieces: Vec<Piece>,
    pub word_starts: Vec<u32>,
}

/// The rooms of a scan, which are allocated as they are first needed.
pub struct Rooms {
    pub layout: Layout,
    pub give_back: Sender<Room>,
    pub returned: Receiver<Room>,
    unallocated: usize,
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

impl Rooms {
    /// No more than `most` exist at a time. They include those of `ready` that suit the layout.
    pub fn new(layout: Layout, most: usize, ready: Vec<Room>) -> Self {
        let (give_back, returned) = unbounded();
        for room in ready.into_iter().filter(|room| room.text.len() == layout.capacity()).take(most) {
            give_back.send(room).expect("the receiver is here");
        }
        Self { layout, give_back, unallocated: most - returned.len(), returned }
    }

    pub fn begin_batch(&mut self, stop: &Stop) -> Result<Filling> {
        let room = if self.returned.is_empty() && self.unallocated > 0 {
            self.unallocated -= 1;
            Room::new(&self.layout)?
        } else {
            stop.receive(&self.returned)?.ok_or(Error::Stopped)?
        };
        Ok(room.begin_filling(self.layout.most_pieces()))
    }
}

impl Room {
    fn new(layout: &Layout) -> Result<Self> {
        Ok(Self { text: HostBuffer::new(layout.capacity())?, pieces: Vec::new(), word_starts: Vec::new() })
    }

    /// With the pages that usual records fill already in place.
    pub fn with_pages(layout: &Layout) -> Result<Self> {
        let mut room = Self::new(layout)?;
        touch_pages(&mut room.text, 0);
        room.pieces.reserve_exact(layout.most_pieces());
        touch_pages(&mut room.pieces.spare_capacity_mut()[..layout.most_pieces() / 4], MaybeUninit::zeroed());
        Ok(room)
    }

    fn begin_filling(mut self, most_pieces: usize) -> Filling {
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
            prefetch_place(to_pieces.wrapping_add(place + PIECES_AHEAD));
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

    const LAYOUT: Layout = Layout { batch: 64, first_batch: 64, piece: 64, overlap: None };

    fn filling() -> Filling {
        Room::new(&LAYOUT).unwrap().begin_filling(8)
    }

    #[test]
    fn ready_rooms_count_towards_the_limit_and_those_of_another_size_are_dropped() {
        let waiting_and_unallocated = |batches: &[usize]| {
            let ready = batches.iter().map(|&batch| Room::with_pages(&Layout { batch, ..LAYOUT }).unwrap());
            let rooms = Rooms::new(LAYOUT, 3, ready.collect());
            (rooms.returned.len(), rooms.unallocated)
        };
        assert_eq!(waiting_and_unallocated(&[64, 128, 64]), (2, 1));
        assert_eq!(waiting_and_unallocated(&[64; 5]), (3, 0));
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
