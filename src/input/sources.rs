//! What the streams of some files share: how they are read, and what has been learnt of them.

use super::mark::{EmptyRecord, Mark};
use super::shard::{Shard, Stretches};
use super::slices::Rules;
use super::source::Source;
use super::tidy::Form;
use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

/// A clone is another handle to the same files.
#[derive(Clone)]
pub struct Sources {
    pub list: Arc<[Source]>,
    pub rules: Rules,
    /// For decompression.
    pub threads: Arc<AtomicUsize>,
    pub learnt: Arc<Learnt>,
}

#[derive(Default)]
pub struct Learnt {
    /// Set when a stream reaches the end.
    pub end: OnceLock<Mark>,
    pub first_empty: OnceLock<EmptyRecord>,
    /// The first file whose letters leave no doubt of their type, and that type.
    pub clear_type: OnceLock<(usize, SequenceType)>,
    pub shard: OnceLock<Shard>,
    stretches: Mutex<Stretches>,
}

/// Every form of the tidying that runs here, slowest first.
pub fn forms() -> Vec<Form> {
    let forms = std::iter::once(Form::SCALAR);
    #[cfg(target_arch = "x86_64")]
    let forms = forms.chain(super::tidy_vector::available());
    forms.collect()
}

impl Sources {
    pub fn new(list: Arc<[Source]>, threads: Arc<AtomicUsize>) -> Self {
        let form = forms().pop().expect("the scalar form runs anywhere");
        Self { list, rules: Rules { form, keeps_case: false, selection: None }, threads, learnt: Arc::default() }
    }

    pub fn stretches(&self) -> MutexGuard<'_, Stretches> {
        self.learnt.stretches.lock().expect("no panic under this lock")
    }

    pub fn check_unchanged(&self) -> Result<()> {
        self.list.iter().try_for_each(Source::check_unchanged)
    }

    pub fn without_residues(&self) -> Error {
        let names: Vec<_> = self.list.iter().map(|source| source.path.display().to_string()).collect();
        Error::Input(format!("{} holds only headers, and no residues", names.join(", ")))
    }

    /// Refuses a file that is clearly of another type than an earlier one.
    pub fn agree_on_type(&self, file: usize, clear_type: Option<SequenceType>) -> Result<()> {
        let Some(found) = clear_type else { return Ok(()) };
        let (first, known) = *self.learnt.clear_type.get_or_init(|| (file, found));
        if known == found {
            return Ok(());
        }
        let [first, path] = [first, file].map(|file| self.list[file].path.display());
        Err(Error::Input(format!(
            "{first} looks like {known}, but {path} looks like {found}, and files that are given together must be of \
             one type; give each its own run, or name the type with --query-type or --db-type"
        )))
    }
}
