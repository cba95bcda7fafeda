//! `serve`: a daemon that keeps databases resident and jobs durable.
//!
//! ```text
//! guard ─► http ─► queue ─► runner ─► the pipeline, on one of the databases
//!                    └─ store ─┘
//! ```

mod client;
mod databases;
mod guard;
mod http;
mod metrics;
mod openapi;
mod queue;
mod refusal;
mod runner;
mod store;

pub use client::Client;

use crate::error::{Error, Result};
use crate::pipeline::{Backend, Host, Precedence, Settings};
use crate::search::Seat;
use crate::stop::Stop;
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use databases::Databases;
use metrics::Metrics;
use queue::{Lane, Queue};
use serde_json::{Map, Value, json};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use store::Store;

/// Between looks for changed files and expired jobs.
const UPKEEP_EVERY: Duration = Duration::from_secs(1);
/// For stopped jobs to save their checkpoints, and then for answers to be sent.
const LAST_GRACE: Duration = Duration::from_secs(5);

pub struct Config {
    pub settings: Settings,
    pub databases: BTreeMap<String, PathBuf>,
    pub listen: SocketAddr,
    pub state_dir: PathBuf,
    pub token: Option<String>,
    pub max_body: usize,
    pub max_result: usize,
    pub max_queue: usize,
    pub keep_results: Duration,
    pub drain: Duration,
    pub quick_jobs: usize,
    pub resident_gpu: Option<usize>,
    pub resident_host: Option<usize>,
}

/// A job as a client states it: `command`, and keys that are spelled like that command's flags.
pub type Request = Map<String, Value>;

/// The server knows no flags. The command line lends it their definitions through this.
pub trait Requests: Send + Sync {
    fn parse(&self, request: &Request) -> Result<Task>;

    /// The JSON schema of each command's requests.
    fn schemas(&self, databases: &[&str]) -> Map<String, Value>;
}

/// A request whose keys and values are valid.
pub struct Task {
    pub command: String,
    pub database: Option<String>,
    pub texts: HashMap<PathBuf, Vec<u8>>,
    pub query_bytes: usize,
    /// Equal for searches that can share a sweep.
    pub sweep: Option<String>,
    pub start: Start,
}

type Start = Box<dyn FnOnce(Host, Option<Seat>) -> Result<()>>;

struct Server {
    config: Config,
    requests: Box<dyn Requests>,
    backend: Backend,
    databases: Databases,
    store: Store,
    queue: Queue,
    precedence: Arc<Precedence>,
    metrics: Metrics,
    /// Raised when the time to drain is over.
    stop: Stop,
    /// `Ok` asks for an orderly end.
    end: Sender<Result<()>>,
}

pub fn serve(config: Config, requests: Box<dyn Requests>) -> Result<()> {
    let (end, ended) = unbounded();
    let reloads = watch_signals(end.clone())?;
    let store = Store::open(&config.state_dir)?;
    let cannot_listen = |source| Error::Io { action: format!("cannot listen on {}", config.listen), source };
    let listener = TcpListener::bind(config.listen).map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    let (backend, hardware) = Backend::open(&config.settings)?;
    if let (Backend::Gpu(gpus), None) = (&backend, config.settings.gpu_memory) {
        gpus.iter().for_each(|gpu| gpu.keep_spares());
    }
    let (databases, queue, precedence, metrics, stop) = Default::default();
    let server =
        Arc::new(Server { config, requests, backend, databases, store, queue, precedence, metrics, stop, end });
    let recovered = server.recover()?;
    log("listening", json!({"url": format!("http://{address}"), "hardware": hardware, "unfinished_jobs": recovered}));

    let (close, closing) = tokio::sync::oneshot::channel();
    let (is_open, closed) = bounded::<()>(0);
    server.spawn(move |server| http::serve(server, listener, closing).map(|()| drop(is_open)));
    server.spawn(move |server| server.start_and_keep_up(&reloads));
    ended
        .recv()
        .expect("the server holds a sender")
        .inspect_err(|error| log("failed", json!({"error": error.to_string()})))?;

    log("draining", json!({}));
    server.queue.drain(server.config.drain);
    server.stop.raise();
    server.queue.close(LAST_GRACE);
    let _ = close.send(());
    let _ = closed.recv_timeout(LAST_GRACE);
    log("stopped", json!({}));
    Ok(())
}

impl Server {
    /// A failure of the thread ends the process, for its supervisor to start anew.
    fn spawn(self: &Arc<Self>, work: impl FnOnce(&Arc<Self>) -> Result<()> + Send + 'static) {
        let server = self.clone();
        std::thread::spawn(move || {
            if let Err(error) = without_panic(|| work(&server)) {
                let _ = server.end.send(Err(error));
            }
        });
    }

    fn start_and_keep_up(self: &Arc<Self>, reloads: &Receiver<()>) -> Result<()> {
        self.load_all()?;
        for lane in std::iter::repeat_n(Lane::Quick, self.config.quick_jobs).chain([Lane::Long]) {
            self.spawn(move |server| server.run_jobs(lane));
        }
        log("ready", json!({}));
        let mut seen = HashMap::new();
        loop {
            self.reload_changed(reloads.recv_timeout(UPKEEP_EVERY).is_ok(), &mut seen);
            if let Err(error) = self.store.expire(now() - self.config.keep_results.as_secs_f64()) {
                log("expiry_failed", json!({"error": error.to_string()}));
            }
        }
    }
}

/// Gives a message for each SIGHUP.
fn watch_signals(end: Sender<Result<()>>) -> Result<Receiver<()>> {
    // Catching SIGXFSZ turns a limit on file size into a failed write.
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM, SIGXFSZ])
        .map_err(|source| Error::Io { action: "cannot handle signals".into(), source })?;
    let (reload, reloads) = bounded(1);
    std::thread::spawn(move || {
        for signal in signals.forever() {
            match signal {
                SIGHUP => _ = reload.try_send(()),
                SIGINT | SIGTERM => _ = end.send(Ok(())),
                _ => {}
            }
        }
    });
    Ok(reloads)
}

fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::Check("a bug in seqsweep; the server's log says where".into())))
}

/// Seconds since 1970.
fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0.0, |time| time.as_millis() as f64 / 1e3)
}

/// One line of JSON on standard error.
fn log(event: &str, mut fields: Value) {
    (fields["event"], fields["time"]) = (event.into(), now().into());
    let _ = std::io::stderr().write_all(format!("{fields}\n").as_bytes());
}
