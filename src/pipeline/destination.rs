//! Where results go. A file appears whole or not at all.

use crate::error::{Error, Result};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

pub struct Destination {
    writer: BufWriter<Box<dyn Write + Send>>,
    /// The file being written, and the name that it gets on success.
    rename: Option<(TempPath, PathBuf)>,
}

impl Destination {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let (writer, rename): (Box<dyn Write + Send>, _) = match path.filter(|path| *path != Path::new("-")) {
            None => (Box::new(io::stdout()), None),
            Some(path) if path.metadata().is_ok_and(|found| !found.is_file()) => {
                (Box::new(std::fs::File::create(path).map_err(Error::io("write", path))?), None)
            }
            Some(path) => {
                let folder = path.parent().unwrap_or(Path::new("."));
                let create = |name: &Path| std::fs::File::create_new(name);
                let temporary = tempfile::Builder::new().prefix(".seqsweep-").make_in(folder, create);
                let (file, temporary) = temporary.map_err(Error::io("write", path))?.into_parts();
                (Box::new(file), Some((temporary, path.to_owned())))
            }
        };
        Ok(Self { writer: BufWriter::with_capacity(1 << 18, writer), rename })
    }

    pub fn publish(mut self) -> Result<()> {
        self.writer.flush().map_err(Error::writing)?;
        self.rename.map_or(Ok(()), |(temporary, path)| {
            temporary.persist(&path).map_err(|failed| Error::io("write", &path)(failed.error))
        })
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
