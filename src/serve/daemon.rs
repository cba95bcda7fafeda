//! The server's process: its threads, its signals, and its orderly end.

use super::log::{log, now};
use super::open_files::OpenFiles;
use super::options::ServeOptions;
use super::queue::Lane;
use super::runner::Runner;
use super::server::Server;
use super::store::Store;
use super::work::without_panic;
use super::{connections, routes};
use crate::error::{Error, Result};
use crate::pipeline::{Engine, EngineOptions, signals};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use serde_json::json;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::collections::HashMap;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

/// Between looks for changed files and expired jobs.
const UPKEEP_EVERY: Duration = Duration::from_secs(1);
/// For stopped jobs to save their checkpoints, and then for answers to be sent.
const LAST_GRACE: Duration = Duration::from_secs(5);

#[derive(Clone)]
struct Daemon {
    server: Arc<Server>,
    /// `Ok` asks for an orderly end.
    end: Sender<Result<()>>,
}

pub fn serve(options: ServeOptions, hardware: EngineOptions) -> Result<()> {
    let (token, engine, files) = (options.check()?, Engine::new(hardware)?, OpenFiles::claim());
    let (end, ended) = unbounded();
    let reloads = watch_signals(end.clone())?;
    let store = Store::open(&options.state_dir)?;
    let cannot_listen = |source| Error::Io { action: format!("cannot listen on {}", options.listen), source };
    let listener = TcpListener::bind(options.listen).map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    let mut hardware = String::new();
    engine.open(|description| hardware = description.into())?;
    let daemon = Daemon { server: Arc::new(Server::new(options, token, engine, store, files)), end };
    let (server, recovered) = (&daemon.server, daemon.server.recover()?);
    log("listening", json!({"url": format!("http://{address}"), "hardware": hardware, "unfinished_jobs": recovered}));

    let (close, closing) = tokio::sync::oneshot::channel::<()>();
    let (is_open, closed) = bounded::<()>(0);
    daemon.spawn(move |daemon| daemon.answer(listener, files.connections(), closing).map(|()| drop(is_open)));
    daemon.spawn(move |daemon| daemon.start_and_keep_up(&reloads));
    ended
        .recv()
        .expect("the daemon holds a sender")
        .inspect_err(|error| log("failed", json!({"error": error.to_string()})))?;

    log("draining", json!({}));
    server.queue.drain(server.options.drain.0);
    server.stop.raise();
    server.queue.close(LAST_GRACE);
    let _ = close.send(());
    let _ = closed.recv_timeout(LAST_GRACE);
    server.store.lock.release();
    log("stopped", json!({}));
    Ok(())
}

impl Daemon {
    /// A failure of the thread ends the process, for its supervisor to start anew.
    fn spawn(&self, work: impl FnOnce(&Self) -> Result<()> + Send + 'static) {
        let daemon = self.clone();
        std::thread::spawn(move || {
            if let Err(error) = without_panic(|| work(&daemon)) {
                let _ = daemon.end.send(Err(error));
            }
        });
    }

    /// One thread serves all connections.
    fn answer(&self, listener: TcpListener, most: usize, closing: impl Future) -> Result<()> {
        let serve = async {
            listener.set_nonblocking(true)?;
            connections::serve(tokio::net::TcpListener::from_std(listener)?, routes::all(&self.server), most, closing)
                .await;
            Ok(())
        };
        let runtime = tokio::runtime::Builder::new_current_thread().max_blocking_threads(8).enable_all().build();
        runtime
            .and_then(|runtime| runtime.block_on(serve))
            .map_err(|source| Error::Io { action: "cannot serve".into(), source })
    }

    fn start_and_keep_up(&self, reloads: &Receiver<()>) -> Result<()> {
        let Server { databases, store, options, .. } = &*self.server;
        databases.load_all()?;
        for lane in std::iter::repeat_n(Lane::Quick, options.quick_jobs).chain([Lane::Long]) {
            self.spawn(move |daemon| Runner(&daemon.server).run_jobs(lane));
        }
        self.spawn(|daemon| {
            daemon.server.queue.enforce_deadlines();
            Ok(())
        });
        log("ready", json!({}));
        let mut seen = HashMap::new();
        loop {
            databases.reload_changed(reloads.recv_timeout(UPKEEP_EVERY).is_ok(), &mut seen);
            if let Err(error) = store.expire(now() - options.keep_results.0.as_secs_f64()) {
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
