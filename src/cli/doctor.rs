//! `seqsweep doctor`.

use crate::device::{Gpu, Simd};
use crate::error::{Error, Result};
use crate::pipeline::Backend;
use std::io::Write;

/// Runs one job's kernels against its scalar reference on cases drawn from a seed, and gives the number of comparisons.
type Check = fn(&Backend, &rayon::ThreadPool, u64) -> Result<u64>;

const CHECKS: &[(&str, Check)] = &[
    ("search", crate::search::check),
    ("fast", crate::search::check_fast),
    ("seeded", crate::search::check_seeded),
    ("repeats", crate::pairwise::check_suboptimal),
    ("locate", crate::locate::check),
    ("align", crate::pairwise::check),
    ("hmm", crate::hmm::check),
];

/// List the devices, and check every kernel against the scalar reference
#[derive(clap::Args)]
pub struct Flags {
    /// Which hardware to check; `auto` checks the CPU and any GPU
    #[arg(long, value_parser = ["auto", "gpu", "cpu"], default_value = "auto")]
    backend: String,
    /// Check only this job's kernels
    #[arg(long, value_parser = clap::builder::PossibleValuesParser::new(CHECKS.iter().map(|(job, _)| job)))]
    job: Option<String>,
    /// Seed of the test cases
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

impl Flags {
    pub fn run(self) -> Result<()> {
        let say = |line: String| writeln!(std::io::stdout(), "{line}").map_err(Error::writing);
        let mut backends = Vec::new();
        if self.backend != "gpu" {
            backends.extend(Simd::available().into_iter().map(|simd| (format!("CPU, {simd}"), Backend::Cpu(simd))));
        }
        match (self.backend != "cpu").then(Gpu::count) {
            Some(Ok(count)) => {
                for ordinal in 0..count {
                    let gpu = match Gpu::open(ordinal, None) {
                        Ok(gpu) => gpu,
                        Err(fault) => {
                            say(format!("Not used: {fault}"))?;
                            continue;
                        }
                    };
                    let (name, (major, minor), gibibytes) =
                        (&gpu.name, gpu.capability, gpu.memory as f64 / f64::from(1 << 30));
                    let description =
                        format!("GPU {ordinal}, {name}, compute capability {major}.{minor}, {gibibytes:.0} GiB");
                    backends.push((description, Backend::Gpu(vec![gpu])));
                }
            }
            Some(Err(cause)) if self.backend == "gpu" => {
                return Err(Error::Device(format!("cannot use a GPU: {cause}")));
            }
            Some(Err(cause)) => say(format!("No GPU: {cause}"))?,
            None => {}
        }
        if backends.is_empty() {
            return Err(Error::Device("none of the GPUs can be used".into()));
        }
        let pool = rayon::ThreadPoolBuilder::new().build().map_err(|cause| Error::Check(cause.to_string()))?;
        let mut failures = 0;
        for (description, backend) in backends {
            say(description)?;
            for (job, check) in CHECKS.iter().filter(|(job, _)| self.job.as_ref().is_none_or(|wanted| wanted == job)) {
                let outcome = check(&backend, &pool, self.seed).inspect_err(|_| failures += 1);
                say(outcome.map_or_else(
                    |error| format!("  {job}: FAILED: {error}"),
                    |count| format!("  {job}: ok, {count} comparisons"),
                ))?;
            }
        }
        if failures > 0 {
            Err(Error::Check(format!("{failures} checks failed; do not trust results from that hardware")))
        } else {
            Ok(())
        }
    }
}
