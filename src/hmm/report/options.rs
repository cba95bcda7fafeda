//! The options about what is printed, and where.

use crate::error::{Error, Result};
use crate::hmm::program::Program;
use crate::options::{Heading, OutputFile};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// HMMER's main output
    #[default]
    Text,
    /// Its table of targets
    Tblout,
    /// Its table of domains
    Domtblout,
    /// The alignment of the included domains, as from -A
    Stockholm,
    /// That alignment in A3M
    A3m,
    /// A JSON object for each domain
    Jsonl,
}

impl Format {
    pub fn check(self, program: Program) -> Result<()> {
        if program == Program::Hmmscan && matches!(self, Self::Stockholm | Self::A3m) {
            return Err(Error::Usage(
                "hmmscan makes no multiple alignment, since its hits are of different models".into(),
            ));
        }
        Ok(())
    }
}

fn mark_as_printed(schema: &mut schemars::Schema) {
    let properties = schema.get_mut("properties").and_then(|all| all.as_object_mut());
    properties.into_iter().flat_map(|all| all.values_mut()).for_each(|property| property["x-printed"] = true.into());
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = Heading("Output"), transform = mark_as_printed)]
pub struct Layout {
    /// Show accessions rather than names in the main output
    pub acc: bool,
    /// Leave the alignments out of the main output
    pub noali: bool,
    /// Do not limit the width of lines
    #[schemars(extend("x-conflicts" = ["textw"]))]
    pub notextw: bool,
    /// The width of lines in the main output
    #[schemars(range(min = 120))]
    pub textw: u32,
}

impl Default for Layout {
    fn default() -> Self {
        Self { acc: false, noali: false, notextw: false, textw: 120 }
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = Heading("Output"), transform = mark_as_printed)]
pub struct SideFiles {
    /// Write a table of targets to this file
    pub tblout: Option<OutputFile>,
    /// Write a table of domains to this file
    pub domtblout: Option<OutputFile>,
    /// Write the alignment of the included domains to this file, in Stockholm
    #[serde(rename = "A")]
    #[schemars(extend("x-short" = "A", "x-for" = "hmmsearch phmmer jackhmmer"))]
    pub stockholm: Option<OutputFile>,
    /// Write that alignment to this file, in A3M
    #[schemars(extend("x-for" = "hmmsearch phmmer jackhmmer"))]
    pub a3m: Option<OutputFile>,
    /// Write the model of each round N to PREFIX-N.hmm
    #[schemars(extend("x-value" = "PREFIX", "x-for" = "jackhmmer"))]
    pub chkhmm: Option<OutputFile>,
    /// Write the alignment after each round N to PREFIX-N.sto
    #[schemars(extend("x-value" = "PREFIX", "x-for" = "jackhmmer"))]
    pub chkali: Option<OutputFile>,
}

/// What a file holds. Rounds count from 0.
#[derive(Clone, Copy)]
pub enum Content {
    Results(Format),
    ModelOfRound(usize),
    AlignmentOfRound(usize),
}

impl SideFiles {
    /// Each file that may be written, with its flag.
    pub fn list(&self, rounds: usize) -> Vec<(&'static str, PathBuf, Content)> {
        let whole = [
            ("--tblout", &self.tblout, Format::Tblout),
            ("--domtblout", &self.domtblout, Format::Domtblout),
            ("-A", &self.stockholm, Format::Stockholm),
            ("--a3m", &self.a3m, Format::A3m),
        ];
        let whole = whole.map(|(flag, path, format)| Some((flag, path.clone()?.0, Content::Results(format))));
        let of_round = |round: usize| {
            let models = ("--chkhmm", &self.chkhmm, "hmm", Content::ModelOfRound(round));
            [models, ("--chkali", &self.chkali, "sto", Content::AlignmentOfRound(round))].map(
                |(flag, prefix, ending, content)| {
                    let mut path = prefix.clone()?.0.into_os_string();
                    path.push(format!("-{}.{ending}", round + 1));
                    Some((flag, path.into(), content))
                },
            )
        };
        whole.into_iter().chain((0..rounds).flat_map(of_round)).flatten().collect()
    }
}
