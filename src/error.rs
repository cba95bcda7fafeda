//! The one error type. Its text is the whole message that a user sees.

use std::{io, path::Path};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Settings that cannot work, whatever the data.
    #[error("{0}")]
    Usage(String),
    /// A file whose content is wrong.
    #[error("{0}")]
    Input(String),
    #[error("{action}: {source}")]
    Io { action: String, source: io::Error },
    #[error("{0}")]
    Device(String),
    /// Kept apart from `Device` because smaller batches may still fit.
    #[error("out of GPU memory; free some, raise --gpu-memory, or use --backend cpu")]
    DeviceMemory,
    /// A kernel disagrees with the scalar reference.
    #[error("{0}")]
    Check(String),
    #[error("stopped before the end")]
    Stopped,
    /// Ends a shard that an earlier run has finished. It is no failure.
    #[error("the work is already done")]
    AlreadyDone,
}

impl Error {
    /// For `map_err`: `Error::io("read", path)` says "cannot read PATH: cause".
    pub fn io<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Self + 'a {
        move |source| Self::Io { action: format!("cannot {verb} {}", path.display()), source }
    }

    /// For `map_err` on writes of results.
    pub fn writing(source: io::Error) -> Self {
        Self::Io { action: "cannot write the results".into(), source }
    }

    /// For `map_err` on temporary files.
    pub fn scratch(source: io::Error) -> Self {
        let action =
            format!("cannot use a temporary file in {} (TMPDIR names the folder)", std::env::temp_dir().display());
        Self::Io { action, source }
    }

    /// Whether the reader of our output went away, as `head` does.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Io { source, .. } if source.kind() == io::ErrorKind::BrokenPipe)
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Usage(_) => 2,
            _ => 1,
        }
    }
}
