//! Checks a search's options against its inputs, once, and settles every default.

use super::fast::Rule as Seeding;
use super::options::{Mode, SearchOptions};
use super::pass::Sweep;
use super::program::{Mask, Program, Reader};
use super::seeded::SeedRule;
use super::store::Keep;
use super::subject_masks::SubjectMasks;
use super::thresholds::Significance;
use crate::bio::alphabet::SequenceType;
use crate::bio::composition::Method;
use crate::bio::matrix::Matrix;
use crate::bio::nucleotide::{GeneticCode, Strands};
use crate::bio::profile::Profile;
use crate::bio::scoring::Scheme;
use crate::bio::weighting::Weighting;
use crate::error::{Error, Result};
use crate::input::Files;
use crate::options::{Limit, Size};
use crate::output::{Needs, Sources};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const USUAL_TOP: usize = 100;
const USUAL_EVALUE: f64 = 1e-3;

/// The options that change a search's speed and memory, and never its results.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Tuning {
    /// How scores are found; this changes the speed, never the results
    pub sweep: Sweep,
    /// Memory for hits; beyond it they wait on disk
    #[schemars(extend("x-local" = true))]
    pub hit_memory: Size,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { sweep: Sweep::Auto, hit_memory: Size(256 << 20) }
    }
}

/// What a hit must pass. Shares are percentages.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Filters {
    pub identity: f64,
    pub query_cover: f64,
    pub subject_cover: f64,
    pub no_self_hits: bool,
}

impl Filters {
    pub(super) fn need_alignment(&self) -> bool {
        self.identity > 0.0 || self.query_cover > 0.0 || self.subject_cover > 0.0
    }
}

/// A search that can run.
pub struct Search {
    pub options: SearchOptions,
    pub tuning: Tuning,
    /// Of the sink.
    pub needs: Needs,
    pub program: Program,
    pub reader: Reader,
    pub scheme: Scheme,
    /// The one query's scores, which the scheme's matrix is made from.
    pub profile: Option<Profile>,
    /// For composition. Only for proteins with statistics.
    pub correction: Option<Method>,
    pub subject_masks: SubjectMasks,
    pub evalue: f64,
    /// `usize::MAX` for all hits, here and in `max_hsps`.
    pub top: usize,
    pub max_hsps: usize,
    pub filters: Filters,
    /// For fast mode between proteins, which chooses pairs to score in full.
    pub seeding: Option<Seeding>,
    /// For fast mode with DNA, which extends seeds.
    pub seeded: Option<SeedRule>,
}

/// What a search's inputs turned out to be.
pub struct Kinds {
    pub query: SequenceType,
    pub database: SequenceType,
    pub profile: Option<Profile>,
}

impl Search {
    /// `scheme` is given by a merge, which must not read a matrix file again.
    pub fn new(
        options: SearchOptions,
        Kinds { query, database, profile }: Kinds,
        scheme: Option<Scheme>,
        tuning: Tuning,
        needs: Needs,
    ) -> Result<Self> {
        let SearchOptions { translate, gencode, strand, mask, .. } = options;
        let program = Program { query, database, gencode: translate.then_some(gencode), strand, mask };
        refuse_conflicts(&options, program, profile.is_some(), needs)?;
        let reader = Reader::new(program).ok_or_else(|| {
            let known: Vec<_> = GeneticCode::numbers().map(|number| number.to_string()).collect();
            Error::Usage(format!("invalid value '{gencode}' for --gencode: expected one of {}", known.join(", ")))
        })?;
        let kind = program.aligned_type();
        let mut scheme = scheme.map_or_else(|| options.scoring.resolve(kind), Ok)?;
        if let (Some(..f64::INFINITY), Scheme { name, scoring, statistics: None }) = (options.evalue, &scheme) {
            let (open, extend) = (scoring.gap_open, scoring.gap_extend);
            return Err(Error::Usage(format!(
                "-e needs E-values, and no statistics are known for {name} with gaps {open}/{extend}; use --min-score"
            )));
        }
        if let Some(profile) = &profile {
            scheme.scoring.matrix = Matrix::of_profile(&profile.rows);
        }
        let is_usually_fast = kind == SequenceType::Dna && SeedRule::suits(&scheme.scoring, kind);
        let mode = options.mode.unwrap_or(if is_usually_fast { Mode::Fast } else { Mode::Exact });
        let SearchOptions { preset, word_size, word_threshold, .. } = options;
        if mode == Mode::Exact && (preset, word_size, word_threshold) != (None, None, None) {
            return Err(Error::Usage("--preset, --word-size and --word-threshold need --mode fast".into()));
        }
        let (preset, scoring) = (preset.unwrap_or_default(), &scheme.scoring);
        let (mut seeding, seeded) = match mode {
            // A profile is one query, which a sweep serves better.
            _ if mode == Mode::Exact || profile.is_some() => (None, None),
            _ if program.has_dna() => (None, Some(SeedRule::new(preset, word_size, word_threshold, kind, scoring)?)),
            _ => (Some(Seeding::new(preset, word_size, word_threshold, &scoring.matrix)?), None),
        };

        let unless_dna = |count| if program.has_dna() { Limit::All } else { Limit::Count(count) };
        let top = options
            .top
            .unwrap_or(if options.max_subjects.is_some() { Limit::All } else { unless_dna(USUAL_TOP) })
            .count();
        let max_hsps = options.max_hsps.unwrap_or(unless_dna(1)).count();
        let method = [None, Some(Method::Scaling), Some(Method::Adjustment)]
            [usize::from(options.comp_based_stats.unwrap_or(2).min(2))];
        let correction = method.filter(|_| kind == SequenceType::Protein && scheme.statistics.is_some());
        seeding.iter_mut().for_each(|rule| rule.discounts_bias = correction.is_some());
        let evalue = options.evalue.unwrap_or(USUAL_EVALUE);
        let [identity, query_cover, subject_cover] =
            [options.id, options.query_cover, options.subject_cover].map(Option::unwrap_or_default);
        let filters = Filters { identity, query_cover, subject_cover, no_self_hits: options.no_self_hits };
        Ok(Self {
            options,
            tuning,
            needs,
            program,
            reader,
            scheme,
            profile,
            correction,
            subject_masks: SubjectMasks::new(),
            evalue,
            top,
            max_hsps,
            filters,
            seeding,
            seeded,
        })
    }

    pub fn sources<'a>(&'a self, subjects: Option<&'a Files>) -> Sources<'a> {
        Sources { subjects, taxa: &self.options.taxa, evalue: self.evalue, lca_within: self.options.lca_within }
    }

    /// One hit more than is printed tells whether the list was cut short. A better hit may cull any number of those
    /// that are held, and then lower ones move up.
    pub fn keep(&self) -> Keep {
        let most = if self.max_hsps == 1 { self.top.min(self.max_subjects()) } else { self.top };
        Keep {
            count: if self.options.cull.is_some() { usize::MAX } else { most.saturating_add(1) },
            ties: self.options.keep_ties,
        }
    }

    /// No later alignment of one query and one subject, by raw score, can be printed.
    pub fn most_alignments_of_pair(&self) -> usize {
        let scores_decide =
            self.correction.is_none() && self.program.mask == Mask::None && !self.filters.need_alignment();
        if scores_decide && !self.options.keep_ties { self.max_hsps.min(self.keep().count) } else { self.max_hsps }
    }

    /// What the correction may add to a raw score.
    pub fn most_gain(&self) -> i32 {
        self.correction.map_or(0, Method::most_gain)
    }

    /// Lengths say little of a gene in a genome, or of a profile.
    pub fn weighting(&self, query_len: usize, subject_len: u64) -> Weighting {
        let applies = self.correction == Some(Method::Adjustment) && !self.program.has_dna() && self.profile.is_none();
        let statistics = self.scheme.statistics.filter(|_| applies);
        statistics.map_or(Weighting::NONE, |own| Weighting::of_lengths(query_len as u64, subject_len, own.lambda))
    }

    pub fn max_subjects(&self) -> usize {
        self.options.max_subjects.map_or(usize::MAX, Limit::count)
    }

    /// Whether it takes more than a pair's score to know its hits and their ranks.
    pub fn examines(&self) -> bool {
        self.correction.is_some()
            || self.options.keep_ties
            || self.filters.no_self_hits
            || !self.has_one_plain_alignment()
    }

    /// Whether each hit is the best alignment of the query as it is, which nothing needs before it is printed.
    pub fn has_one_plain_alignment(&self) -> bool {
        !self.program.has_dna()
            && self.program.mask == Mask::None
            && self.max_hsps == 1
            && !self.filters.need_alignment()
            && self.options.cull.is_none()
    }

    /// The rule of fast mode between DNA sequences.
    pub fn seeded_bases(&self) -> Option<&SeedRule> {
        self.seeded.as_ref().filter(|rule| rule.kind == SequenceType::Dna)
    }

    /// Whether workers would get the same scores with the queries as their text.
    pub fn is_symmetric(&self) -> bool {
        self.profile.is_none()
            && self.seeding.is_none()
            && self.seeded.as_ref().is_none_or(|rule| rule.kind == SequenceType::Dna)
    }

    pub fn suggests_mask(&self) -> bool {
        self.program.mask == Mask::None
            && self.profile.is_none()
            && self.needs.alignment
            && self.seeded_bases().is_none()
    }

    pub fn significance(&self) -> Option<Significance> {
        let statistics = self.scheme.statistics.filter(|_| self.evalue.is_finite())?;
        let best_column = self.scheme.scoring.matrix.highest();
        Some(Significance {
            statistics,
            cutoff: self.evalue,
            best_column,
            fixed_letters: self.options.dbsize,
            unit: self.program.units()[1],
            most_gain: self.most_gain(),
        })
    }
}

fn refuse_conflicts(options: &SearchOptions, program: Program, has_profile: bool, needs: Needs) -> Result<()> {
    let Program { query, database, .. } = program;
    if query != database && !options.translate {
        return Err(Error::Input(format!(
            "the queries are {query} and the database is {database}; add --translate, or state the types with --query-type and --db-type"
        )));
    }
    let conflict = if options.translate && !program.has_dna() {
        "--translate needs DNA; if one side is, say so with --query-type or --db-type"
    } else if options.strand != Strands::Both && !program.has_dna() {
        "--strand needs DNA, and both sides are protein"
    } else if options.gencode != 1 && !options.translate {
        "--gencode needs --translate"
    } else if options.comp_based_stats > Some(0) && program.aligned_type() == SequenceType::Dna {
        "--comp-based-stats is for proteins, and both sides are DNA"
    } else if options.mask != Mask::None && has_profile {
        "--mask cannot hide a part of a --pssm"
    } else if needs.references && options.translate {
        "SAM cannot hold translated alignments; choose another --outfmt"
    } else {
        return Ok(());
    };
    Err(Error::Usage(conflict.into()))
}
