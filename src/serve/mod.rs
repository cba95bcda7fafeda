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
mod options;
mod queue;
mod refusal;
mod request;
mod runner;
mod store;

pub use client::Client;
pub use options::{NamedDatabase, ServeOptions};
pub use request::request_keys;

use crate::error::{Error, Result};
use crate::pipeline::{Backend, Engine, EngineOptions, Priority, signals};
use crate::stop::Stop;
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use databases::Databases;
use metrics::Metrics;
use queue::{Lane, Queue};
use serde_json::{Value, json};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use store::Store;

/// Between looks for changed files and expired jobs.
const UPKEEP_EVERY: Duration = Duration::from_secs(1);
/// For stopped jobs to save their checkpoints, and then for answers to be sent.
const LAST_GRACE: Duration = Duration::from_secs(5);

struct Server {
    options: ServeOptions,
    token: Option<String>,
    /// The file of each database, by its name.
    paths: BTreeMap<String, PathBuf>,
    engine: Arc<Engine>,
    backend: Backend,
    databases: Databases,
    store: Store,
    queue: Queue,
    priority: Arc<Priority>,
    metrics: Metrics,
    /// Raised when the time to drain is over.
    stop: Stop,
    /// `Ok` asks for an orderly end.
    end: Sender<Result<()>>,
}

pub fn serve(options: ServeOptions, hardware: EngineOptions) -> Result<()> {
    let (token, engine) = (options.check()?, Engine::new(hardware)?);
    let (end, ended) = unbounded();
    let reloads = watch_signals(end.clone())?;
    let store = Store::open(&options.state_dir)?;
    let cannot_listen = |source| Error::Io { action: format!("cannot listen on {}", options.listen), source };
    let listener = TcpListener::bind(options.listen).map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    let mut hardware = String::new();
    let backend = engine.open(|description| hardware = description.into())?.clone();
    let paths = options.db.iter().map(|database| (database.name.clone(), database.path.clone())).collect();
    let (databases, queue, priority, metrics, stop) = Default::default();
    let server = Arc::new(Server {
        options,
        token,
        paths,
        engine,
        backend,
        databases,
        store,
        queue,
        priority,
        metrics,
        stop,
        end,
    });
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
    server.queue.drain(server.options.drain.0);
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
        for lane in std::iter::repeat_n(Lane::Quick, self.options.quick_jobs).chain([Lane::Long]) {
            self.spawn(move |server| server.run_jobs(lane));
        }
        log("ready", json!({}));
        let mut seen = HashMap::new();
        loop {
            self.reload_changed(reloads.recv_timeout(UPKEEP_EVERY).is_ok(), &mut seen);
            if let Err(error) = self.store.expire(now() - self.options.keep_results.0.as_secs_f64()) {
                log("expiry_failed", json!({"error": error.to_string()}));
            }
        }
    }
}

/// Gives a message for each SIGHUP.
fn watch_signals(end: Sender<Result<()>>) -> Result<Receiver<()>> {
    let (reload, reloads) = bounded(1);
    signals::watch(&[SIGHUP, SIGINT, SIGTERM], move |signal| match signal {
        SIGHUP => _ = reload.try_send(()),
        _ => _ = end.send(Ok(())),
    })?;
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
