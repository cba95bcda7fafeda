//! The server's settings.

use crate::error::{Error, Result};
use crate::input::read_text;
use crate::options::{OutputFile, Seconds, Size, text_value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

const LARGEST_TOKEN_FILE: usize = 1 << 20;
const SHORTEST_TOKEN: usize = 16;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct ServeOptions {
    /// A database, and the name that clients know it by; may be given more than once
    pub db: Vec<NamedDatabase>,
    /// The address and port; any but a loopback address needs --token-file
    #[schemars(extend("x-value" = "IP:PORT"))]
    pub listen: SocketAddr,
    /// The folder for jobs and results
    #[schemars(extend("x-value" = "FOLDER"))]
    pub state_dir: OutputFile,
    /// A file with the bearer token that clients must send; without one, only your own account is admitted
    pub token_file: Option<OutputFile>,
    /// The largest request
    pub max_body: Size,
    /// The largest result
    pub max_result: Size,
    /// Most jobs that are waiting or running
    #[schemars(range(min = 1))]
    pub max_queue: usize,
    /// Seconds for which a finished job is kept
    pub keep_results: Seconds,
    /// Seconds that jobs get to finish after SIGTERM; the rest resume at the next start
    pub drain: Seconds,
    /// Seconds between a job's checkpoints
    pub checkpoint_every: Seconds,
    /// Quick jobs that run at once, beside one long job
    #[schemars(range(min = 1, max = 255))]
    pub quick_jobs: usize,
    /// Memory on each GPU for databases (default: half)
    pub resident_gpu: Option<Size>,
    /// Host memory for databases (default: half)
    pub resident_host: Option<Size>,
}

impl Default for ServeOptions {
    fn default() -> Self {
        let seconds = |count| Seconds(Duration::from_secs(count));
        Self {
            db: Vec::new(),
            listen: ([127, 0, 0, 1], 7878).into(),
            state_dir: "state".into(),
            token_file: None,
            max_body: Size(16 << 20),
            max_result: Size(256 << 20),
            max_queue: 256,
            keep_results: seconds(7 * 24 * 3600),
            drain: seconds(10),
            checkpoint_every: seconds(30),
            quick_jobs: 4,
            resident_gpu: None,
            resident_host: None,
        }
    }
}

impl ServeOptions {
    /// Refuses settings that cannot work, and gives the token.
    pub(super) fn check(&self) -> Result<Option<String>> {
        let token = self.token_file.as_deref().map(read_token).transpose()?;
        if token.is_none() && !self.listen.ip().is_loopback() {
            return Err(Error::Usage(format!("{} is open to other machines, so it needs --token-file", self.listen)));
        }
        if self.db.is_empty() {
            return Err(Error::Usage("name a database, with --db NAME=FILE or [databases.NAME] in --config".into()));
        }
        Ok(token)
    }
}

fn read_token(path: &Path) -> Result<String> {
    let token = String::from_utf8_lossy(&read_text(path, LARGEST_TOKEN_FILE)?).trim().to_owned();
    if token.len() < SHORTEST_TOKEN || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::Usage(format!(
            "{} must hold one token of at least {SHORTEST_TOKEN} ASCII characters; `openssl rand -hex 32` makes one",
            path.display()
        )));
    }
    Ok(token)
}

pub struct NamedDatabase {
    pub name: String,
    pub path: PathBuf,
}

impl NamedDatabase {
    pub fn new(name: &str, path: PathBuf) -> Result<Self, &'static str> {
        let is_name = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        let database = (is_name && !path.as_os_str().is_empty()).then(|| Self { name: name.into(), path });
        database.ok_or("expected NAME=FILE, with letters, digits, `.`, `_` and `-` in the name")
    }
}

impl std::str::FromStr for NamedDatabase {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, path) = text.split_once('=').unwrap_or_default();
        Self::new(name, path.into())
    }
}

impl std::fmt::Display for NamedDatabase {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}={}", self.name, self.path.display())
    }
}

text_value!(NamedDatabase, "NAME=FILE");
