//! The four commands, and how their flags differ from HMMER's.

use crate::error::{Error, Result};
use crate::options::Keys;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Program {
    #[default]
    Hmmsearch,
    Hmmscan,
    Phmmer,
    Jackhmmer,
}

const NOT_SUPPORTED: &str = "pfamtblout mxfile fast hand symfrac fragthresh wpb wgsc wblosum wnone wgiven wid eent eentexp \
    eclust enone eset ere esigma eid pnone plaplace EmL EmN EvL EvN EfL EfN Eft mpi stall daemon restrictdb_stkey \
    restrictdb_n ssifile";

impl Program {
    pub const fn name(self) -> &'static str {
        ["hmmsearch", "hmmscan", "phmmer", "jackhmmer"][self as usize]
    }

    pub const fn about(self) -> &'static str {
        match self {
            Self::Hmmsearch => "Search a protein database with profile HMMs or alignments",
            Self::Hmmscan => "Find the profile HMMs, such as Pfam's, that match each protein",
            Self::Phmmer => "Search a protein database with a profile HMM of each query",
            Self::Jackhmmer => "Search a protein database in rounds, each with a profile HMM of the last round's hits",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Hmmsearch, Self::Hmmscan, Self::Phmmer, Self::Jackhmmer].into_iter().find(|own| own.name() == name)
    }

    /// Those that have no note `x-for`, or are named in it.
    pub fn keys(self) -> Keys {
        let is_own = |names: &str| names.split(' ').any(|name| name == self.name());
        Keys::default().and::<super::Request>().only(|key| key.text("x-for").is_none_or(is_own))
    }

    /// The first lines of the help and of the main output. Pipelines and parsers read HMMER's version there.
    pub fn banner(self) -> String {
        let (name, about, version) = (self.name(), self.about(), env!("CARGO_PKG_VERSION"));
        format!(
            "# {name} :: {about}\n# HMMER 3.4 formats, written by seqsweep {version}; http://hmmer.org/ describes them"
        )
    }
}

/// Turns HMMER's `--cpu` into `--threads`, and refuses its flags that have no meaning here.
pub fn respell(words: &[OsString]) -> Result<Vec<OsString>> {
    let (mut words, mut ours) = (words.iter().cloned(), Vec::new());
    while let Some(word) = words.next() {
        let flag = word.to_str().and_then(|text| text.strip_prefix("--")).unwrap_or_default();
        match flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(OsString::from(value)))) {
            ("cpu", value) => {
                let count = value.or_else(|| words.next()).map(|count| if count == "0" { "1".into() } else { count });
                ours.extend(["--threads".into()].into_iter().chain(count));
            }
            (name, _) if NOT_SUPPORTED.split_whitespace().any(|known| known == name) => {
                return Err(Error::Usage(format!("HMMER's --{name} is not supported; leave it out")));
            }
            _ => ours.push(word),
        }
    }
    Ok(ours)
}
