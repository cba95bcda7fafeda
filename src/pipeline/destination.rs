//! Where results go. A file appears whole or not at all.

use super::run::signals;
use crate::error::{Error, Result};
use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::fd::{AsFd, IntoRawFd};
use std::path::{Path, PathBuf};

pub struct Destination {
    writer: BufWriter<File>,
    /// The file being written, and the name that it gets on success.
    rename: Option<(PathBuf, PathBuf)>,
}

impl Destination {
    /// `None` and `-` are standard output.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let is_standard = |path: &Path| path == Path::new("-") || path == Path::new("/dev/stdout");
        let (file, rename) = match path.filter(|path| !is_standard(path)) {
            None => (io::stdout().as_fd().try_clone_to_owned().map_err(Error::writing)?.into(), None),
            Some(path) => match replaced_file(path)? {
                None => (File::options().append(true).open(path).map_err(Error::io("write", path))?, None),
                Some(target) => {
                    let draft = target.with_file_name(format!(".seqsweep-{:016x}", fastrand::u64(..)));
                    let mut temporary_files = signals::postpone_exit();
                    let file = File::create_new(&draft).map_err(Error::io("write", path))?;
                    temporary_files.push(draft.clone());
                    (file, Some((draft, target)))
                }
            },
        };
        Ok(Self { writer: BufWriter::with_capacity(1 << 18, file), rename })
    }

    pub(super) fn is_terminal(&self) -> bool {
        self.writer.get_ref().is_terminal()
    }

    pub fn publish(mut self) -> Result<()> {
        self.writer.flush().map_err(Error::writing)?;
        let Some((draft, target)) = &self.rename else { return Ok(()) };
        close_a_copy(self.writer.get_ref()).map_err(Error::io("write", target))?;
        replace(draft, target)
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

impl Drop for Destination {
    fn drop(&mut self) {
        if let Some((draft, _)) = &self.rename {
            let _ = fs::remove_file(draft);
            signals::forget_temporary(draft);
        }
    }
}

/// The file that writing to `path` replaces, behind any link. `None` for a device or a pipe, which is written directly.
pub(super) fn replaced_file(path: &Path) -> Result<Option<PathBuf>> {
    if ["-", "/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start)) {
        return Ok(None);
    }
    let is_folder = || Error::io("write", path)(io::ErrorKind::IsADirectory.into());
    match path.metadata() {
        Ok(found) if found.is_dir() => Err(is_folder()),
        Ok(found) if found.is_file() => {
            // A rename would get past a file's protection.
            File::options()
                .append(true)
                .open(path)
                .and_then(|_| path.canonicalize())
                .map(Some)
                .map_err(Error::io("write", path))
        }
        Ok(_) => Ok(None),
        Err(_) if path.as_os_str().as_encoded_bytes().ends_with(b"/") => Err(is_folder()),
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(Error::io("write", path)(cause)),
        Err(_) => match path.read_link() {
            Ok(link) => replaced_file(&path.with_file_name(link)),
            Err(_) => {
                let folder = folder_of(path).canonicalize().map_err(Error::io("write", path))?;
                Ok(Some(folder.join(path.file_name().ok_or_else(is_folder)?)))
            }
        },
    }
}

/// The new file takes over the permissions of the old.
pub(super) fn replace(draft: &Path, target: &Path) -> Result<()> {
    if let Ok(old) = target.metadata() {
        let _ = fs::set_permissions(draft, old.permissions());
    }
    fs::rename(draft, target).map_err(Error::io("write", target))
}

pub(super) fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes a rename last through a power cut, where the file system can.
pub(super) fn sync_folder(path: &Path) {
    let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
}

/// NFS reports a full disk only when a file is closed, and dropping a `File` ignores that.
fn close_a_copy(file: &File) -> io::Result<()> {
    let descriptor = file.try_clone()?.into_raw_fd();
    // SAFETY: nothing else owns the descriptor.
    if unsafe { libc::close(descriptor) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
