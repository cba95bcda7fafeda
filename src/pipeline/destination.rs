//! Where results go. A file appears whole or not at all.

use super::run::signals;
use crate::error::{Error, Result};
use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Seek, Write};
use std::os::fd::{AsFd, AsRawFd, IntoRawFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

pub struct Destination {
    writer: BufWriter<Outlet>,
    /// What the file becomes on success. Until then it has no name, so not even SIGKILL leaves it behind.
    target: Option<PathBuf>,
}

struct Outlet {
    file: File,
    outlives_reader: bool,
}

impl Destination {
    /// `None` and `-` are standard output.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let is_standard = |path: &Path| path == Path::new("-") || path == Path::new("/dev/stdout");
        let (file, target) = match path.filter(|path| !is_standard(path)) {
            None => (io::stdout().as_fd().try_clone_to_owned().map_err(Error::writing)?.into(), None),
            Some(path) => match replaced_file(path)? {
                None => (File::options().append(true).open(path).map_err(Error::io("write", path))?, None),
                Some(target) => (unnamed_file(&target).map_err(Error::io("write", path))?, Some(target)),
            },
        };
        Ok(Self { writer: BufWriter::with_capacity(1 << 18, Outlet { file, outlives_reader: false }), target })
    }

    /// Once the reader of a pipe has gone, the rest is dropped without an error. For a run that has other files to write.
    pub(super) fn outliving_reader(mut self, outlives_reader: bool) -> Self {
        self.writer.get_mut().outlives_reader = outlives_reader;
        self
    }

    pub(super) fn is_terminal(&self) -> bool {
        self.writer.get_ref().file.is_terminal()
    }

    /// Makes a file's content last through a power cut.
    pub(super) fn sync(&mut self) -> Result<()> {
        self.writer
            .flush()
            .and_then(|()| self.target.as_ref().map_or(Ok(()), |_| self.writer.get_ref().file.sync_data()))
            .map_err(Error::writing)
    }

    pub fn publish(mut self) -> Result<()> {
        self.writer.flush().map_err(Error::writing)?;
        let Some(target) = &self.target else { return Ok(()) };
        let (_finish_first, draft) = (signals::postpone_exit(), draft_beside(target));
        let named = give_name(&mut self.writer.get_mut().file, &draft, target).map_err(Error::io("write", target));
        named.and_then(|()| replace(&draft, target)).inspect_err(|_| _ = fs::remove_file(&draft))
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

impl Write for Outlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.file.write(bytes) {
            Err(cause) if self.outlives_reader && cause.kind() == io::ErrorKind::BrokenPipe => Ok(bytes.len()),
            outcome => outcome,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// For a new file that holds what `target` will: nobody may read it who cannot read that.
pub(super) fn mode_like(target: &Path) -> u32 {
    target.metadata().map_or(0o666, |old| old.mode() & 0o666 | 0o600)
}

fn draft_beside(target: &Path) -> PathBuf {
    target.with_file_name(format!(".seqsweep-{:016x}", fastrand::u64(..)))
}

fn unnamed_file(target: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true).mode(mode_like(target));
    options.clone().custom_flags(libc::O_TMPFILE).open(folder_of(target)).or_else(|_| {
        // Network file systems make no file without a name.
        let (_finish_first, draft) = (signals::postpone_exit(), draft_beside(target));
        options.create_new(true).open(&draft).and_then(|file| fs::remove_file(&draft).map(|()| file))
    })
}

fn give_name(file: &mut File, name: &Path, target: &Path) -> io::Result<()> {
    let from = CString::new(format!("/proc/self/fd/{}", file.as_raw_fd()))?;
    let to = CString::new(name.as_os_str().as_encoded_bytes())?;
    close_a_copy(file)?;
    // SAFETY: both are C strings.
    if unsafe { libc::linkat(libc::AT_FDCWD, from.as_ptr(), libc::AT_FDCWD, to.as_ptr(), libc::AT_SYMLINK_FOLLOW) } == 0
    {
        return Ok(());
    }
    // A file that has lost its name cannot get another.
    let mut copy = File::options().write(true).create_new(true).mode(mode_like(target)).open(name)?;
    file.rewind()?;
    io::copy(file, &mut copy)?;
    close_a_copy(&copy)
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
