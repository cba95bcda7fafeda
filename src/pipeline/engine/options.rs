//! The options about hardware.

use crate::device::InstructionSet;
use crate::options::{Heading, Size};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where jobs compute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum BackendChoice {
    /// The GPUs that work, unless the CPU is expected to finish sooner
    #[default]
    Auto,
    /// The GPUs, or an error
    Gpu,
    /// The CPU
    Cpu,
}

/// The hardware that jobs use. None of these options changes a result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[schemars(transform = Heading("Hardware"))]
#[non_exhaustive]
pub struct EngineOptions {
    /// Where to compute
    pub backend: BackendChoice,
    /// GPUs to use, such as 0,1 (default: all)
    #[schemars(extend("x-value" = "LIST", "x-commas" = true))]
    pub devices: Vec<usize>,
    /// CPU threads for each job (default: all)
    #[schemars(range(min = 1, max = 4096), extend("x-short" = "t"))]
    pub threads: Option<usize>,
    /// Vector instructions of the CPU back end (default: the best that this CPU has)
    pub simd: Option<InstructionSet>,
    /// Residues in a batch, such as 64M (default: chosen for the job)
    pub batch_size: Option<Size>,
    /// Most memory to allocate on each GPU, such as 2G
    pub gpu_memory: Option<Size>,
}
