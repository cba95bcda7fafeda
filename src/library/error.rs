//! The error that programs see. It hides the inner one, which may change.

use crate::error::Error as Inner;

/// Why a job was refused or failed. Its text is the command line's message.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(pub(super) Inner);

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The settings cannot work.
    Usage,
    /// The content of an input is wrong.
    Input,
    /// A file cannot be read or written.
    Io,
    /// The GPU is missing, full or faulty.
    Device,
    /// [`Control::cancel`](super::Control::cancel) was called.
    Cancelled,
}

impl Error {
    /// What the error is about.
    pub fn kind(&self) -> ErrorKind {
        match self.0 {
            Inner::Usage(_) => ErrorKind::Usage,
            Inner::Input(_) => ErrorKind::Input,
            Inner::Io { .. } => ErrorKind::Io,
            Inner::Device(_) | Inner::DeviceMemory | Inner::Check(_) => ErrorKind::Device,
            Inner::Stopped | Inner::AlreadyDone => ErrorKind::Cancelled,
        }
    }
}
