//! What a run's results depend on, so that a later run can tell whether it is doing the same work.

use super::second_pass::SecondPass;
use crate::error::{Error, Result};
use crate::input::{EmptyRecord, Files, Flaws, Recognition, Shard};
use crate::pipeline::overwriting::Protected;
use crate::pipeline::run::Run;
use crate::pipeline::stored::{Fingerprint, LaterOptions, encode};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A job with every setting and input that can change a byte of its results.
pub struct Task {
    pub(super) job: &'static str,
    settings: BTreeMap<String, u32>,
    pub(super) inputs: Vec<(&'static str, Files)>,
    pub(super) other_inputs: Vec<(&'static str, PathBuf)>,
    /// Files that the job itself writes besides its results, each with its flag.
    pub(super) outputs: Vec<(&'static str, PathBuf)>,
    /// The input that shards share out.
    pub(super) shared_out: Option<(&'static str, Files)>,
    /// For a merge, those of the shards' inputs.
    pub(super) earlier_flaws: Vec<(String, Flaws, Option<EmptyRecord>)>,
    pub(super) writes_as_it_goes: bool,
    pub(super) second_pass: Option<SecondPass>,
}

impl Task {
    pub fn new(job: &'static str) -> Self {
        Self {
            job,
            settings: BTreeMap::new(),
            inputs: Vec::new(),
            other_inputs: Vec::new(),
            outputs: Vec::new(),
            shared_out: None,
            earlier_flaws: Vec::new(),
            writes_as_it_goes: false,
            second_pass: None,
        }
        .setting("the job", job)
    }

    /// `name` is for messages: `--top`, `the patterns`. Names and values are part of the stored formats.
    pub fn setting(mut self, name: &str, value: impl Serialize) -> Self {
        self.settings.insert(name.into(), checksum(value));
        self
    }

    pub fn options(self, options: &LaterOptions) -> Self {
        options.0.iter().fold(self, |task, (key, value)| task.setting(&format!("--{key}"), value.to_string()))
    }

    /// For a rule that has changed since a release. A checkpoint from before that is worthless, so its run starts anew.
    pub fn rules(self, name: &str, revision: impl Serialize) -> Self {
        self.setting(&format!("{}{name}", Fingerprint::RULES), revision)
    }

    /// `role` is for messages: `the database`. What its files are warned of, and whether they changed during the run,
    /// is seen to when the results are published.
    pub fn input(mut self, role: &'static str, files: &Files) -> Self {
        self.inputs.push((role, files.clone()));
        self
    }

    /// An input of which a run with `--shard` sees only its share, with records numbered from 0 within that.
    pub fn shared_out(self, role: &'static str, files: &Files) -> Self {
        Self { shared_out: Some((role, files.clone())), ..self.input(role, files) }
    }

    pub fn of_merge(self) -> Self {
        Self { job: "merge", ..self }
    }

    /// A file that has been read whole, and whose content is among the settings. No output may overwrite it.
    pub fn also_reads(mut self, role: &'static str, path: &Path) -> Self {
        self.other_inputs.push((role, path.into()));
        self
    }

    /// Another file that the job may write, which must not be one of the others.
    pub fn output(mut self, flag: &'static str, path: Option<&Path>) -> Self {
        self.outputs.extend(path.map(|path| (flag, path.into())));
        self
    }

    /// Readers of standard output expect results before the end, which rules out `--checkpoint` without `-o`.
    pub fn writes_as_it_goes(self) -> Self {
        Self { writes_as_it_goes: true, ..self }
    }

    /// What the job writes is then a draft, which this turns into the output. A shard has no use for it.
    pub fn with_second_pass(self, second_pass: Option<SecondPass>) -> Self {
        Self { second_pass, ..self }
    }

    pub(super) fn check_unchanged(&self) -> Result<()> {
        self.inputs.iter().try_for_each(|(_, files)| files.check_unchanged())
    }

    /// Every file that is read, with its role.
    pub(super) fn files_read(&self, run: &Run) -> Vec<Protected> {
        let inputs = self.inputs.iter().flat_map(|(role, files)| files.places().map(|path| (*role, path)));
        let inputs = inputs.chain(self.other_inputs.iter().map(|(role, path)| (*role, &**path)));
        inputs.map(|(role, path)| (role.into(), path.into())).chain(run.other_inputs.clone()).collect()
    }

    /// `flag` is what needs them, for the message about a pipe.
    pub(super) fn identities(&self, flag: &str, recognition: Recognition) -> Result<BTreeMap<String, u32>> {
        let mut parts = BTreeMap::new();
        for (role, files) in &self.inputs {
            let identity = files.identity(recognition)?.ok_or_else(|| {
                Error::Usage(format!("{flag} cannot work while {role} comes from a pipe; save it to a file first"))
            })?;
            parts.insert((*role).into(), checksum(identity));
            parts.extend(files.selection_checksum().map(|taxa| (format!("the taxa of {role}"), checksum(taxa))));
        }
        Ok(parts)
    }

    /// Paths are left out, since each node may have its own copy of the files.
    pub(super) fn fingerprint_for_part(&self, recognition: Recognition) -> Result<Fingerprint> {
        Ok(Fingerprint(self.identities("--shard", recognition)?.into_iter().chain(self.settings.clone()).collect()))
    }

    /// The roles of the inputs that are not those of a part, in words.
    pub(super) fn changed_inputs(&self, part: &Fingerprint, recognition: Recognition) -> Result<Option<String>> {
        let mut now = part.clone();
        now.0.extend(self.identities("merge", recognition)?);
        Ok(now.difference(part))
    }

    pub(super) fn fingerprint_for_checkpoint(
        &self,
        shard: Option<Shard>,
        recognition: Recognition,
    ) -> Result<Fingerprint> {
        let mut parts = self.identities("--checkpoint", recognition)?;
        parts.extend(self.settings.clone());
        parts.extend(shard.map(|shard| ("--shard".into(), checksum(shard))));
        for (role, files) in &self.inputs {
            // Some formats print them.
            let names: Vec<_> = files.paths().iter().map(|path| path.as_os_str().as_encoded_bytes()).collect();
            parts.insert(format!("the path of {role}"), checksum(names));
        }
        Ok(Fingerprint(parts))
    }
}

fn checksum(value: impl Serialize) -> u32 {
    crc32fast::hash(&encode(&value))
}
