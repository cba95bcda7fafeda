//! The options that decide what a profile search finds. They have HMMER's names, meanings and defaults.

use crate::options::TaxonOptions;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const MOST_ROUNDS: u32 = 100;

/// Thresholds, filters and scoring. Each field is a flag: `dom_e` is `--domE`, and `rounds` is `-N`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ProfileOptions {
    /// Report targets up to this E-value
    #[serde(rename = "E")]
    #[schemars(range(min = 0), extend("x-short" = "E"))]
    pub e: f64,
    /// Report targets from this bit score on
    #[serde(rename = "T")]
    #[schemars(extend("x-short" = "T", "x-conflicts" = ["E"]))]
    pub t: Option<f64>,
    /// Report domains up to this conditional E-value
    #[serde(rename = "domE")]
    #[schemars(range(min = 0))]
    pub dom_e: f64,
    /// Report domains from this bit score on
    #[serde(rename = "domT")]
    #[schemars(extend("x-conflicts" = ["domE"]))]
    pub dom_t: Option<f64>,
    /// Include targets, as significant, up to this E-value (default: 0.01, and 0.001 for jackhmmer)
    #[serde(rename = "incE")]
    #[schemars(range(min = 0))]
    pub inc_e: Option<f64>,
    /// Include targets from this bit score on
    #[serde(rename = "incT")]
    #[schemars(extend("x-conflicts" = ["incE"]))]
    pub inc_t: Option<f64>,
    /// Include domains up to this conditional E-value (default: 0.01, and 0.001 for jackhmmer)
    #[serde(rename = "incdomE")]
    #[schemars(range(min = 0))]
    pub incdom_e: Option<f64>,
    /// Include domains from this bit score on
    #[serde(rename = "incdomT")]
    #[schemars(extend("x-conflicts" = ["incdomE"]))]
    pub incdom_t: Option<f64>,
    /// Take all thresholds from each model's gathering cut-offs
    #[schemars(extend("x-for" = "hmmsearch hmmscan", "x-conflicts" = others("cut_ga")))]
    pub cut_ga: bool,
    /// Take all thresholds from each model's noise cut-offs
    #[schemars(extend("x-for" = "hmmsearch hmmscan", "x-conflicts" = others("cut_nc")))]
    pub cut_nc: bool,
    /// Take all thresholds from each model's trusted cut-offs
    #[schemars(extend("x-for" = "hmmsearch hmmscan", "x-conflicts" = others("cut_tc")))]
    pub cut_tc: bool,
    /// Keep only each query's best N targets; 0 keeps all
    #[schemars(extend("x-for" = "hmmsearch phmmer jackhmmer"))]
    pub seq_limit: usize,
    /// Turn all filters off, which is much slower and a little more sensitive
    #[schemars(extend("x-conflicts" = ["F1", "F2", "F3"]))]
    pub max: bool,
    /// The P-value that passes the ungapped filter and the bias filter
    #[serde(rename = "F1")]
    #[schemars(range(min = 0))]
    pub f1: f64,
    /// The P-value that passes the Viterbi filter
    #[serde(rename = "F2")]
    #[schemars(range(min = 0))]
    pub f2: f64,
    /// The P-value that passes the Forward filter
    #[serde(rename = "F3")]
    #[schemars(range(min = 0))]
    pub f3: f64,
    /// Turn the filter for biased composition off
    pub nobias: bool,
    /// Do not correct scores for biased composition
    pub nonull2: bool,
    /// The number of targets, for E-values (default: as many as there are)
    #[serde(rename = "Z")]
    #[schemars(range(min = 1e-9), extend("x-short" = "Z", "x-expected" = "a number above 0"))]
    pub z: Option<f64>,
    /// The number of targets, for conditional E-values (default: as many as are reported)
    #[serde(rename = "domZ")]
    #[schemars(range(min = 1e-9), extend("x-expected" = "a number above 0"))]
    pub dom_z: Option<f64>,
    /// The seed for calibrating models and sampling alignments; 0 takes one at random
    pub seed: u32,
    /// The most rounds
    #[serde(rename = "N")]
    #[schemars(range(min = 1, max = MOST_ROUNDS), extend("x-short" = "N", "x-for" = "jackhmmer"))]
    pub rounds: u32,
    /// The built-in matrix that makes a model of a query
    #[schemars(extend("x-value" = "NAME", "x-for" = "phmmer jackhmmer"))]
    pub mx: String,
    /// The probability that a gap opens in a query's model
    #[schemars(range(min = 0, max = 0.499), extend("x-for" = "phmmer jackhmmer"))]
    pub popen: f64,
    /// The probability that such a gap goes on
    #[schemars(range(min = 0, max = 0.999), extend("x-for" = "phmmer jackhmmer"))]
    pub pextend: f64,
    /// The records of the database that are used.
    #[serde(flatten)]
    pub taxa: TaxonOptions,
}

/// The keys that set thresholds, apart from this one.
fn others(own: &str) -> Vec<&'static str> {
    let all = ["E", "T", "domE", "domT", "incE", "incT", "incdomE", "incdomT", "cut_ga", "cut_nc", "cut_tc"];
    all.into_iter().filter(|&key| key != own).collect()
}

impl Default for ProfileOptions {
    fn default() -> Self {
        Self {
            e: 10.0,
            t: None,
            dom_e: 10.0,
            dom_t: None,
            inc_e: None,
            inc_t: None,
            incdom_e: None,
            incdom_t: None,
            cut_ga: false,
            cut_nc: false,
            cut_tc: false,
            seq_limit: 0,
            max: false,
            f1: 0.02,
            f2: 1e-3,
            f3: 1e-5,
            nobias: false,
            nonull2: false,
            z: None,
            dom_z: None,
            seed: 42,
            rounds: 5,
            mx: "BLOSUM62".into(),
            popen: 0.02,
            pextend: 0.4,
            taxa: TaxonOptions::default(),
        }
    }
}

impl ProfileOptions {
    /// The place in a model's cut-offs of those that are in force, and their name.
    pub(super) fn cutoff(&self) -> Option<(usize, &'static str)> {
        let place = [self.cut_ga, self.cut_tc, self.cut_nc].iter().position(|&is_on| is_on)?;
        Some((place, super::model::CUTOFFS[place]))
    }

    /// The P-values of the three filters.
    pub(super) fn filters(&self) -> [f64; 3] {
        if self.max { [1.0; 3] } else { [self.f1, self.f2, self.f3].map(|share| share.min(1.0)) }
    }
}
