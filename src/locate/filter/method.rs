//! Which filter a job asks for.

/// The value of `--filter`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Whichever is expected to be fastest for each pattern
    #[default]
    Auto,
    /// Wu-Manber, for every pattern that has seeds; with --edits, seeds likewise
    WuManber,
    /// Blocks at fixed strides, likewise; a GPU uses Wu-Manber instead
    Sampled,
    /// Bit planes, for every pattern; with --edits, Myers' bit vectors over all of the text
    Planes,
}
