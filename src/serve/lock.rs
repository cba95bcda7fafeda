//! Keeps a second server out of a state folder.

use crate::error::{Error, Result};
use rustix::process::{Pid, getpid, test_kill_process};
use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// Where the file system has no locks, as Lustre's often has not, the file names the host and process that hold it.
pub struct FolderLock {
    file: File,
    pub has_file_locks: bool,
}

impl FolderLock {
    pub fn take(folder: &Path) -> Result<Self> {
        let path = &folder.join("lock");
        let file = File::options().read(true).append(true).create(true).mode(0o600).open(path);
        let mut file = file.map_err(Error::io("write in", folder))?;
        let in_use = |more: &str| {
            Error::Input(format!("another server is using {}; give each its own --state-dir{more}", folder.display()))
        };
        match file.try_lock() {
            Ok(()) => return Ok(Self { file, has_file_locks: true }),
            Err(TryLockError::WouldBlock) => return Err(in_use("")),
            Err(TryLockError::Error(_)) => {}
        }
        let (host, mut holder) = (rustix::system::uname().nodename().to_string_lossy().into_owned(), String::new());
        file.read_to_string(&mut holder).map_err(Error::io("read", path))?;
        if let Some((its_host, process)) = holder.trim().split_once(' ')
            && (its_host != host || is_another_process(process))
        {
            return Err(in_use(&format!(", or remove {} if process {process} on {its_host} is gone", path.display())));
        }
        let claim = format!("{host} {}\n", std::process::id());
        file.set_len(0).and_then(|()| file.write_all(claim.as_bytes())).map_err(Error::io("write", path))?;
        file.sync_data().map_err(Error::io("write", path))?;
        Ok(Self { file, has_file_locks: false })
    }

    /// The next server may then start on any host.
    pub fn release(&self) {
        let _ = self.file.set_len(0);
    }
}

fn is_another_process(number: &str) -> bool {
    number.parse().ok().and_then(Pid::from_raw).is_some_and(|pid| pid != getpid() && test_kill_process(pid).is_ok())
}
