//! The options about taxa, which every job with a database takes.

use super::files::LocalFile;
use super::keys::Heading;
use crate::error::{Error, Result};
use crate::input::{Files, Selection, Stamp, Subtrees, TaxonMap, Taxonomy};
use crate::stop::Stop;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

const VARIABLE: &str = "SEQSWEEP_TAXONOMY";

/// Which records of the database a job sees, and what their taxa are.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[schemars(transform = Heading("Taxa"))]
#[non_exhaustive]
pub struct TaxonOptions {
    /// Use only the records of these taxa and of all below them, such as 2,2157
    #[schemars(extend("x-value" = "IDS", "x-commas" = true))]
    pub taxids: Vec<u32>,
    /// Leave out the records of these taxa and of all below them
    #[schemars(extend("x-value" = "IDS", "x-commas" = true))]
    pub exclude_taxids: Vec<u32>,
    /// NCBI's taxdump, as a folder or as taxdump.tar.gz (default: $SEQSWEEP_TAXONOMY)
    #[schemars(extend("x-value" = "PATH", "x-local" = true))]
    pub taxonomy: Option<LocalFile>,
    /// The taxon of each ID: NCBI's accession2taxid, or two columns
    #[schemars(extend("x-local" = true))]
    pub taxon_map: Option<LocalFile>,
}

/// A taxonomy's place and state, and whether its names were read.
type Loaded = (PathBuf, Option<Stamp>, bool, Arc<Taxonomy>);

impl TaxonOptions {
    fn filters(&self) -> bool {
        !self.taxids.is_empty() || !self.exclude_taxids.is_empty()
    }

    /// Whether the database is seen otherwise than it is stored.
    pub(crate) fn selects(&self) -> bool {
        self.filters() || self.taxon_map.is_some()
    }

    /// `user` is what needs it, for the message. The last one is kept for the next job.
    pub(crate) fn read_taxonomy(&self, user: &str, with_names: bool) -> Result<Arc<Taxonomy>> {
        static LAST: Mutex<Option<Loaded>> = Mutex::new(None);
        let usual = || std::env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = self.taxonomy.as_deref().map(PathBuf::from).or_else(usual).ok_or_else(|| {
            Error::Usage(format!("{user} needs NCBI's taxonomy; name its taxdump with --taxonomy or in {VARIABLE}"))
        })?;
        let stamp = path.join("nodes.dmp").metadata().or_else(|_| path.metadata()).map(Stamp::from).ok();
        let mut last = LAST.lock().expect("no panic under this lock");
        match &*last {
            Some((known, state, has_names, taxonomy))
                if (known, *state) == (&path, stamp) && *has_names >= with_names =>
            {
                Ok(taxonomy.clone())
            }
            _ => {
                let taxonomy = Arc::new(Taxonomy::read(&path, with_names)?);
                *last = Some((path, stamp, with_names, taxonomy.clone()));
                Ok(taxonomy)
            }
        }
    }

    /// The same files, with only the records that pass.
    pub(crate) fn select(&self, files: Files, stop: &Stop) -> Result<Files> {
        if !self.selects() {
            return Ok(files);
        }
        let subtrees = self.filters().then(|| self.subtrees()).transpose()?;
        let map = self.taxon_map.as_deref().map(|path| TaxonMap::read(path, stop)).transpose()?;
        files.selecting(Selection { map, subtrees })
    }

    fn subtrees(&self) -> Result<Subtrees> {
        let taxonomy = self.read_taxonomy("a filter by taxon takes in all taxa below it, so it", false)?;
        let current = |taxa: &[u32]| {
            let unknown = |taxon| {
                Error::Usage(format!("the taxonomy has no taxon {taxon}; if it is new, download the taxdump again"))
            };
            taxa.iter().map(|&taxon| taxonomy.current(taxon).ok_or_else(|| unknown(taxon))).collect::<Result<Vec<_>>>()
        };
        Ok(Subtrees::new(&taxonomy, &current(&self.taxids)?, &current(&self.exclude_taxids)?))
    }
}
