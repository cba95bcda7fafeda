//! The flags that every job takes.

use super::driver;
use crate::device::Simd;
use crate::error::{Error, Result};
use crate::input::Shard;
use crate::pipeline::{BackendChoice, Caller, Host, Run, Settings};
use std::path::PathBuf;
use std::time::Duration;

pub const LARGEST_BATCH: usize = 1 << 30;

#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub struct CommonFlags {
    /// Write results to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Where to compute; `auto` takes the GPU if one is usable
    #[arg(long, value_enum, default_value = "auto")]
    backend: BackendChoice,
    /// GPUs to use, such as 0,1 [default: all]
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    devices: Vec<usize>,
    /// CPU threads [default: all]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
    /// Vector instructions of the CPU back end [default: the best that this CPU has]
    #[arg(long, value_enum)]
    simd: Option<Simd>,
    /// Residues in a batch, such as 64M [default: chosen for the job]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    batch_size: Option<usize>,
    /// Most memory to allocate on each GPU, such as 2G
    #[arg(long, value_name = "SIZE", value_parser = size)]
    gpu_memory: Option<usize>,
    /// Save the state to this file, from which the same command resumes
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Seconds between saves; SIGINT and SIGTERM save too
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    checkpoint_every: Duration,
    /// Do only this share of the job, counted from 1, and write a part for `merge` to -o
    #[arg(long, value_name = "I/N", requires = "out")]
    shard: Option<Shard>,
    /// Write counts and timings to this file, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Print only warnings and errors
    #[arg(long)]
    quiet: bool,
    /// Have this `seqsweep serve` do the job; -d then names one of its databases
    #[arg(long, value_name = "URL", conflicts_with_all = ["checkpoint", "shard", "stats"])]
    server: Option<String>,
    #[arg(skip)]
    pub host: Option<Host>,
    #[arg(skip)]
    pub caller: Option<Caller>,
}

impl CommonFlags {
    pub fn into_run(self) -> Result<Run> {
        if let Some(host) = self.host {
            return Run::hosted(host);
        }
        let simd = self.simd.unwrap_or_else(Simd::best);
        if !Simd::available().contains(&simd) {
            return Err(Error::Usage(format!("this CPU has no {simd}; leave --simd out")));
        }
        if self.batch_size.is_some_and(|size| size > LARGEST_BATCH) {
            return Err(Error::Usage("--batch-size can be 1G at most".into()));
        }
        let Self {
            out,
            backend,
            devices,
            batch_size,
            gpu_memory,
            checkpoint,
            checkpoint_every,
            shard,
            stats,
            quiet,
            ..
        } = self;
        if self.caller.is_none() && backend != BackendChoice::Cpu {
            driver::start_early();
        }
        let threads = threads_or_all(self.threads);
        let settings = Settings {
            out,
            backend,
            devices,
            simd,
            threads,
            batch_size,
            gpu_memory,
            checkpoint,
            checkpoint_every,
            shard,
            stats,
            quiet,
        };
        match self.caller {
            Some(caller) => Run::for_caller(settings, caller),
            None => Run::new(settings),
        }
    }
}

pub fn threads_or_all(threads: Option<u16>) -> usize {
    threads.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from)
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("expected a number of seconds, such as 30 or 0.5")
}

/// A positive count with an optional K, M or G, each a power of 1,024.
pub fn size(text: &str) -> Result<usize, String> {
    let upper = text.to_ascii_uppercase();
    let (number, unit) = upper.split_at(upper.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(upper.len()));
    let shift = match unit {
        "" => Some(0),
        "K" | "KB" | "KIB" => Some(10),
        "M" | "MB" | "MIB" => Some(20),
        "G" | "GB" | "GIB" => Some(30),
        _ => None,
    };
    let size =
        number.trim().parse::<f64>().ok().zip(shift).map(|(number, shift)| (number * f64::from(1 << shift)) as usize);
    size.filter(|&size| size > 0).ok_or_else(|| "expected a positive size such as 500K, 64M or 2G".into())
}
