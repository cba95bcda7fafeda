//! A database that is loaded once and serves many jobs.

use super::memory::usable_memory;
use super::packed::{Packed, Residency};
use super::scanned::Database;
use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::input::{Files, Flaws, InputFile, KnownIdentity};
use crate::pipeline::batch::Totals;
use crate::pipeline::engine::Engine;
use crate::pipeline::run::Run;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const THIS_PROCESS: &str = "/proc/self";

/// If it fits its budget, it has its own copy of the text, and so outlasts any change to its files.
pub struct ResidentDatabase {
    /// The copies, or else the files themselves.
    inputs: Vec<InputFile>,
    /// What results call the files.
    pub names: Vec<PathBuf>,
    /// Files without a name, which live as long as they are open.
    copies: Vec<File>,
    identity_of_copies: KnownIdentity,
    packed: Option<Arc<Packed>>,
    pub sequence_type: SequenceType,
    pub totals: Totals,
    pub flaws: Flaws,
    pub size: Residency,
}

impl ResidentDatabase {
    /// Half of the host's memory, and half of the smallest GPU's. The engine is open.
    pub fn usual_budget(engine: &Engine) -> Residency {
        let cards = engine.backend().into_iter().flat_map(|backend| backend.gpus()).map(|gpu| gpu.memory).min();
        let gpu = cards.map_or(0, |memory| memory.min(engine.gpu_memory.unwrap_or(usize::MAX)));
        Residency { host: usable_memory() / 2, gpu: gpu / 2 }
    }

    /// `folder` takes the copy of a protein database's text.
    pub fn load(originals: &[InputFile], budget: Residency, folder: &Path, run: &Run) -> Result<Self> {
        let original = Files::of(originals)?;
        let sequence_type = original.guess_type()?;
        // Proteins are scanned from their batches, so their text can stay on disk. Long DNA is cut anew for each job.
        let in_memory = sequence_type == SequenceType::Dna;
        let new_file = || if in_memory { file_in_memory() } else { tempfile::tempfile_in(folder) };
        let (copies, bytes) = copy_text(originals, &original, budget.host, new_file, run)?.unwrap_or_default();
        let (text_bytes, is_copied) = (if in_memory { bytes } else { 0 }, !copies.is_empty());
        let inputs = if is_copied { copies.iter().map(path_to).collect() } else { originals.to_vec() };
        let files = if is_copied { Files::of(&inputs)? } else { original };
        let budget = Residency { host: if is_copied { budget.host - text_bytes } else { 0 }, ..budget };
        let name_originals = |message: String| {
            (inputs.iter().zip(originals).rev()).fold(message, |message, (copy, original)| {
                message.replace(&*copy.name().to_string_lossy(), &original.name().to_string_lossy())
            })
        };
        let (totals, packed) = Packed::read(&files, batch_size(run)?, budget, run).map_err(|error| match error {
            Error::Input(message) => Error::Input(name_originals(message)),
            other => other,
        })?;
        // Left to the system, this would be written half a minute later, and hold up the syncs of a server's store.
        copies.iter().try_for_each(File::sync_data).map_err(Error::io("write in", folder))?;
        let size = packed.as_ref().map(|packed| packed.size).unwrap_or_default();
        Ok(Self {
            inputs,
            names: originals.iter().map(|input| input.name().into()).collect(),
            copies,
            identity_of_copies: Arc::default(),
            packed: packed.map(Arc::new),
            sequence_type,
            totals,
            flaws: files.flaws().unwrap_or_default(),
            size: Residency { host: size.host + text_bytes, ..size },
        })
    }

    /// Paths by which a child process can read the text, as long as this lives.
    pub fn shared_files(&self) -> Vec<InputFile> {
        let process = Path::new(THIS_PROCESS).canonicalize().unwrap_or_default();
        let shared =
            |input: &InputFile| Some(InputFile::Path(process.join(input.path()?.strip_prefix(THIS_PROCESS).ok()?)));
        self.inputs.iter().map(|input| shared(input).unwrap_or_else(|| input.clone())).collect()
    }

    /// For one job, which must end before this is dropped.
    pub fn open(&self) -> Result<Database> {
        let files = Files::of(&self.inputs)?.named(&self.names).guessed_as(self.sequence_type);
        let files =
            if self.copies.is_empty() { files } else { files.sharing_identity(self.identity_of_copies.clone()) };
        Ok(Database::resident(files, self.packed.clone()))
    }
}

/// Larger batches spread more evenly over a GPU, and each of a job's workers needs ten times their size.
fn batch_size(run: &Run) -> Result<usize> {
    let for_gpus = run.backend()?.gpus().iter().map(|gpu| (gpu.memory / 256).clamp(64 << 20, 256 << 20)).min();
    Ok(run.engine.batch_size.or(for_gpus).unwrap_or(4 << 20))
}

/// Each file as plain FASTA, and their bytes together. `None` if those are more than `most`.
fn copy_text(
    inputs: &[InputFile],
    files: &Files,
    most: usize,
    new_file: impl Fn() -> io::Result<File>,
    run: &Run,
) -> Result<Option<(Vec<File>, usize)>> {
    if files.most_residues().is_some_and(|bytes| bytes > most as u64) {
        return Ok(None);
    }
    let (mut copies, mut bytes) = (Vec::new(), 0);
    for (place, input) in inputs.iter().enumerate() {
        let mut copy = new_file().map_err(Error::io("copy", input.name()))?;
        let Some(len) = files.copy_text(place, &mut copy, most - bytes, run.engine.threads, &run.stop)? else {
            return Ok(None);
        };
        // Checkpoints know a database by its size, its ends and this time.
        if let Some(modified) = input.path().and_then(|path| path.metadata().ok()?.modified().ok()) {
            copy.set_modified(modified).map_err(Error::io("copy", input.name()))?;
        }
        copies.push(copy);
        bytes += len;
    }
    Ok(Some((copies, bytes)))
}

fn path_to(file: &File) -> InputFile {
    InputFile::Path(format!("{THIS_PROCESS}/fd/{}", file.as_raw_fd()).into())
}

fn file_in_memory() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("seqsweep", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}
