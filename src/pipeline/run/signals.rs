//! SIGINT and SIGTERM: a run with a checkpoint gets a moment to save it, and no run leaves a temporary file.

use crate::error::{Error, Result};
use crate::stop::Stop;
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// After this, a run that is stuck in one long step ends with its last periodic checkpoint.
const GRACE: Duration = Duration::from_millis(1500);

static STOP: LazyLock<Stop> = LazyLock::new(Stop::default);
static RECEIVED: AtomicI32 = AtomicI32::new(0);
static WANTS_GRACE: AtomicBool = AtomicBool::new(false);
/// The process ends on a signal only under this lock.
static EXIT: Mutex<()> = Mutex::new(());

/// Calls `handle` on a thread of its own for each of these signals. They belong to the program, never to the library.
pub fn watch(wanted: &[i32], handle: impl FnMut(i32) + Send + 'static) -> Result<()> {
    let failed = |source| Error::Io { action: "cannot handle signals".into(), source };
    // Catching SIGXFSZ turns a limit on file size into a failed write, which is reported.
    let mut signals = signal_hook::iterator::Signals::new(wanted.iter().chain(&[SIGXFSZ])).map_err(failed)?;
    let watch = move || signals.forever().filter(|&signal| signal != SIGXFSZ).for_each(handle);
    std::thread::Builder::new().spawn(watch).map(drop).map_err(failed)
}

/// Makes SIGINT and SIGTERM raise [`stop`], and end the process.
pub fn install() -> Result<()> {
    watch(&[SIGINT, SIGTERM], |signal| {
        RECEIVED.store(signal, SeqCst);
        STOP.raise();
        if WANTS_GRACE.load(SeqCst) {
            std::thread::sleep(GRACE);
        }
        exit_if_received();
    })
}

/// Ends the process as the signal would have, so that shells and schedulers see why.
pub fn exit_if_received() {
    if let signal @ 1.. = RECEIVED.load(SeqCst) {
        let _others_have_finished = postpone_exit();
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
}

pub fn stop() -> Stop {
    STOP.child()
}

pub fn want_grace(wanted: bool) {
    WANTS_GRACE.store(wanted, SeqCst);
}

/// While this is held, no signal ends the process.
pub fn postpone_exit() -> MutexGuard<'static, ()> {
    EXIT.lock().unwrap_or_else(PoisonError::into_inner)
}
