//! What a process's only job leaves for the exit to free. The driver is slow to free things one by one, and holds up
//! the batches that are still under way meanwhile.

use super::room::{Room, Rooms};
use super::{Backend, Run};
use crossbeam_channel::Receiver;
use std::mem::ManuallyDrop;
use std::sync::Mutex;

/// The GPUs, and the pinned rooms of the latest scan.
type Kept = (Backend, Receiver<Room>);

#[derive(Default)]
pub(super) struct Leftovers(ManuallyDrop<Mutex<Option<Kept>>>);

impl Run {
    /// Only for a run that the process ends with.
    pub fn leave_gpus_to_exit(&mut self) {
        self.leftovers = self.settings.gpu_memory.is_none().then(Leftovers::default);
    }

    /// Frees the rooms of the scan before.
    pub(super) fn keep_if_left_to_exit(&self, rooms: &Rooms) {
        if let (Some(Leftovers(kept)), Some(backend @ Backend::Gpu(gpus))) = (&self.leftovers, self.opened_backend()) {
            gpus.iter().for_each(|gpu| gpu.keep_spares());
            *kept.lock().expect("no panic under this lock") = Some((backend.clone(), rooms.returned.clone()));
        }
    }
}
