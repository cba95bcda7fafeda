//! A thread that parses slices, and later copies them to where the packer wants them.
//!
//! Copying from another core's cache, or from memory, would add half to the cost of reading a database.

use super::parsed::{Chore, Parsed};
use super::slices::{Rules, Slice};
use crossbeam_channel::{Receiver, Sender, select_biased, unbounded};
use std::io;
use std::sync::Arc;

/// More would not stay in the cache.
const MOST_SPARES: usize = 4;

pub(super) type Work = (Slice, Sender<io::Result<Parsed>>);

/// Ends when no slice is wanted any more, and all that it parsed are dropped.
pub(super) fn produce(slices: Receiver<Work>, rules: Rules) {
    let (to_self, chores) = unbounded::<Chore>();
    let mut spares = Vec::new();
    loop {
        select_biased! {
            recv(chores) -> chore => {
                let (parsed, work) = chore.expect("this thread holds a sender");
                work(&parsed);
                spares.extend(Arc::into_inner(parsed).filter(|_| spares.len() < MOST_SPARES).map(|done| done.letters));
            }
            recv(slices) -> work => {
                let Ok((slice, done)) = work else { break };
                let spare = spares.pop().unwrap_or_default();
                let (parsed, producer) = (slice.parse(&rules, spare), Some(to_self.clone()));
                if done.send(parsed.map(|parsed| Parsed { producer, ..parsed })).is_err() {
                    break;
                }
            }
        }
    }
    drop((slices, to_self, spares));
    chores.iter().for_each(|(parsed, work)| work(&parsed));
}
