//! `seqsweep serve`. The keys of its file become flags.

use super::common::{LARGEST_BATCH, seconds, size, threads_or_all};
use super::config::{in_one_line, keys, nearest};
use super::request::Jobs;
use crate::error::{Error, Result};
use crate::input::read_text;
use crate::pipeline::{BackendChoice, Settings};
use crate::serve::{Config, serve};
use clap::{Args, FromArgMatches};
use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;
use toml::{Table, Value};

const LARGEST_FILE: usize = 1 << 20;
const SHORTEST_TOKEN: usize = 16;

/// Keep databases in memory, and take jobs over HTTP and from a web page
#[derive(Args)]
#[command(
    args_override_self = true,
    after_help = "Examples:
  seqsweep serve --config config/daemon.toml
  seqsweep serve --db uniref50=uniref50.fasta --state-dir state
  seqsweep search --server http://127.0.0.1:7878 -q queries.fa -d uniref50"
)]
pub struct Flags {
    /// Take settings from this TOML file; flags win over it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A database, and the name that clients know it by; may be given more than once
    #[arg(long, value_name = "NAME=FILE", value_parser = database)]
    db: Vec<(String, PathBuf)>,
    /// The address and port; any but a loopback address needs --token-file
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:7878")]
    listen: SocketAddr,
    /// The folder for jobs and results
    #[arg(long, value_name = "FOLDER", default_value = "state")]
    state_dir: PathBuf,
    /// A file with the bearer token that clients must send
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The largest request
    #[arg(long, value_name = "SIZE", default_value = "16M", value_parser = size)]
    max_body: usize,
    /// The largest result
    #[arg(long, value_name = "SIZE", default_value = "256M", value_parser = size)]
    max_result: usize,
    /// Most jobs that are waiting or running
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..))]
    max_queue: u32,
    /// Seconds for which a finished job is kept
    #[arg(long, value_name = "SECONDS", default_value = "604800", value_parser = seconds)]
    keep_results: Duration,
    /// Seconds that jobs get to finish after SIGTERM; the rest resume at the next start
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    drain: Duration,
    /// Seconds between a job's checkpoints
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    checkpoint_every: Duration,
    /// Quick jobs that run at once, beside one long job
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..))]
    quick_jobs: u8,
    /// Memory on each GPU for databases [default: half]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    resident_gpu: Option<usize>,
    /// Host memory for databases [default: half]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    resident_host: Option<usize>,
    /// Where to compute; `auto` takes the GPU if one is usable
    #[arg(long, value_enum, default_value = "auto")]
    backend: BackendChoice,
    /// GPUs to use, such as 0,1 [default: all]
    #[arg(long, value_delimiter = ',', value_name = "LIST", action = clap::ArgAction::Set)]
    devices: Vec<usize>,
    /// CPU threads for each job [default: all]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
    /// Residues in a batch, such as 64M [default: chosen for the hardware]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    batch_size: Option<usize>,
    /// Most memory to allocate on each GPU, for databases and jobs together
    #[arg(long, value_name = "SIZE", value_parser = size)]
    gpu_memory: Option<usize>,
}

fn database(text: &str) -> Result<(String, PathBuf), &'static str> {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let parts = text.split_once('=').filter(|(name, path)| is_name(name) && !path.is_empty());
    parts
        .map(|(name, path)| (name.into(), path.into()))
        .ok_or("expected NAME=FILE, with letters, digits, `.`, `_` and `-` in the name")
}

impl Flags {
    pub fn run(self) -> Result<()> {
        let flags = match &self.config {
            Some(path) => Self::with_file(path)?,
            None => self,
        };
        serve(flags.into_config()?, Box::new(Jobs::new()))
    }

    fn with_file(path: &Path) -> Result<Self> {
        let fault = |what: String| Error::Usage(format!("{}: {what}", path.display()));
        let command = Self::augment_args(clap::Command::new("serve")).no_binary_name(true);
        let text = read_text(path, LARGEST_FILE)?;
        let table: Table = String::from_utf8_lossy(&text).parse().map_err(|cause| fault(format!("{cause}")))?;
        let words = words(&table, path.parent().unwrap_or(Path::new("")), &command).map_err(fault)?;
        let matches = command.try_get_matches_from(words.into_iter().chain(std::env::args_os().skip(2)));
        matches.and_then(|matches| Self::from_arg_matches(&matches)).map_err(|cause| fault(in_one_line(&cause)))
    }

    fn into_config(self) -> Result<Config> {
        let token = self.token_file.as_deref().map(read_token).transpose()?;
        if token.is_none() && !self.listen.ip().is_loopback() {
            return Err(Error::Usage(format!("{} is open to other machines, so it needs --token-file", self.listen)));
        }
        if self.db.is_empty() {
            return Err(Error::Usage("name a database, with --db NAME=FILE or [databases.NAME] in --config".into()));
        }
        if self.batch_size.is_some_and(|size| size > LARGEST_BATCH) {
            return Err(Error::Usage("--batch-size can be 1G at most".into()));
        }
        let Self { backend, devices, batch_size, gpu_memory, checkpoint_every, .. } = self;
        let on_cpu = Settings::on_cpu(threads_or_all(self.threads));
        Ok(Config {
            settings: Settings { backend, devices, batch_size, gpu_memory, checkpoint_every, quiet: true, ..on_cpu },
            databases: self.db.into_iter().collect(),
            listen: self.listen,
            state_dir: self.state_dir,
            token,
            max_body: self.max_body,
            max_result: self.max_result.min(i64::MAX as usize),
            max_queue: self.max_queue as usize,
            keep_results: self.keep_results,
            drain: self.drain,
            quick_jobs: self.quick_jobs.into(),
            resident_gpu: self.resident_gpu,
            resident_host: self.resident_host,
        })
    }
}

/// Paths in the file start from its folder.
fn words(table: &Table, folder: &Path, command: &clap::Command) -> Result<Vec<OsString>, String> {
    let known = || keys(command).map(|(key, _)| key).filter(|key| key != "db").chain(["databases".into()]);
    let word = |start: String, path: &str| OsString::from_iter([start.into(), folder.join(path).into_os_string()]);
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let mut words = Vec::new();
    for (key, value) in table {
        match (key.as_str(), value) {
            _ if !known().any(|known| known == *key) => {
                let nearest = nearest(key, known()).unwrap_or_default();
                return Err(format!("unknown key `{key}`; the nearest valid name is `{nearest}`"));
            }
            ("databases", databases) => {
                for (name, entry) in databases.as_table().ok_or("write each database as [databases.NAME]")? {
                    let path =
                        entry.as_table().filter(|entry| entry.len() == 1).and_then(|entry| entry.get("path")?.as_str());
                    let path =
                        path.ok_or_else(|| format!("[databases.{name}] takes one key, `path`, with one file"))?;
                    words.push(word(format!("--db={name}="), path));
                }
            }
            ("state-dir" | "token-file", Value::String(path)) => words.push(word(format!("--{key}="), path)),
            (_, Value::Array(list)) => {
                words.push(format!("--{key}={}", list.iter().map(plain).collect::<Vec<_>>().join(",")).into());
            }
            _ => words.push(format!("--{key}={}", plain(value)).into()),
        }
    }
    Ok(words)
}

fn read_token(path: &Path) -> Result<String> {
    let token = String::from_utf8_lossy(&read_text(path, LARGEST_FILE)?).trim().to_owned();
    if token.len() < SHORTEST_TOKEN || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::Usage(format!(
            "{} must hold one token of at least {SHORTEST_TOKEN} ASCII characters; `openssl rand -hex 32` makes one",
            path.display()
        )));
    }
    Ok(token)
}
