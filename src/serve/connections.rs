//! Accepts connections, and bounds their number and the time that they may stay silent.

use super::peer;
use super::refusal::{Reason, Refusal};
use axum::{Extension, Router};
use futures_util::future::{Either, select};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use std::io;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, sleep_until};
use tower_layer::Layer;

/// Also the time that a request's headers may take.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
/// Also the most that a request's headers may hold.
const BUFFER: usize = 64 << 10;
const AFTER_A_FAILURE: Duration = Duration::from_millis(50);

/// Every request carries its connection as an extension.
pub struct Connection {
    client: SocketAddr,
    server: SocketAddr,
    account: OnceCell<Option<u32>>,
    /// When a byte last came or went.
    active_at: Mutex<Instant>,
    /// Its silence is the server's doing.
    awaits_job: AtomicBool,
    /// Shared by all connections, of which some must stay free for other requests.
    may_await: Arc<Semaphore>,
}

/// While it lives, its connection is never closed for being silent.
pub struct AwaitingJob {
    connection: Arc<Connection>,
    _permit: OwnedSemaphorePermit,
}

impl Connection {
    fn touch(&self) {
        *self.active_at.lock().expect("no panic under this lock") = Instant::now();
    }

    fn silent_since(&self) -> Instant {
        if self.awaits_job.load(Relaxed) {
            Instant::now()
        } else {
            *self.active_at.lock().expect("no panic under this lock")
        }
    }

    async fn fallen_silent(&self) {
        while self.silent_since().elapsed() < LONGEST_SILENCE {
            sleep_until(self.silent_since() + LONGEST_SILENCE).await;
        }
    }

    /// The user ID of the client, if it runs on this machine.
    pub async fn account(&self) -> Option<u32> {
        let (client, server) = (self.client, self.server);
        let look = async || tokio::task::spawn_blocking(move || peer::account(client, server)).await.ok().flatten();
        *self.account.get_or_init(look).await
    }

    pub fn await_job(self: &Arc<Self>) -> Result<AwaitingJob, Refusal> {
        let permit = self.may_await.clone().try_acquire_owned().map_err(|_| {
            Reason::QueueFull.because("too many clients are waiting for their jobs; try again later, or use /v1/jobs")
        })?;
        self.awaits_job.store(true, Relaxed);
        Ok(AwaitingJob { connection: self.clone(), _permit: permit })
    }
}

impl Drop for AwaitingJob {
    fn drop(&mut self) {
        self.connection.touch();
        self.connection.awaits_job.store(false, Relaxed);
    }
}

/// With `most` connections open, a new one takes the place of the one that has been silent for longest.
pub async fn serve(listener: TcpListener, routes: Router, most: usize, closing: impl Future) {
    let (mut closing, shutdown) = (pin!(closing), GracefulShutdown::new());
    let may_await = Arc::new(Semaphore::new(most * 3 / 4));
    let mut open: Vec<(Arc<Connection>, JoinHandle<()>)> = Vec::new();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(LONGEST_SILENCE).max_buf_size(BUFFER);
    while let Either::Right((accepted, _)) = select(&mut closing, pin!(listener.accept())).await {
        let Ok((server, (socket, client))) = accepted.and_then(|accepted| Ok((accepted.0.local_addr()?, accepted)))
        else {
            sleep(AFTER_A_FAILURE).await;
            continue;
        };
        open.retain(|(_, task)| !task.is_finished());
        if open.len() >= most {
            let place = (0..open.len()).min_by_key(|&place| open[place].0.silent_since()).expect("some are open");
            let (_, task) = open.swap_remove(place);
            task.abort();
            let _ = task.await;
        }
        let _ = socket.set_nodelay(true);
        let (account, awaits_job) = Default::default();
        let (active_at, may_await) = (Mutex::new(Instant::now()), may_await.clone());
        let connection = Arc::new(Connection { client, server, account, active_at, awaits_job, may_await });
        let service = TowerToHyperService::new(Extension(connection.clone()).layer(routes.clone()));
        let socket = TokioIo::new(Socket { socket, connection: connection.clone() });
        let (served, watched) = (shutdown.watch(http.serve_connection(socket, service)), connection.clone());
        let task = tokio::spawn(async move { drop(select(pin!(served), pin!(watched.fallen_silent())).await) });
        open.push((connection, task));
        // A flood of new connections must not keep the others from being read.
        tokio::task::yield_now().await;
    }
    drop(listener);
    shutdown.shutdown().await;
}

/// Tells its connection of all traffic.
struct Socket {
    socket: TcpStream,
    connection: Arc<Connection>,
}

impl Socket {
    fn noted<T>(&self, poll: Poll<T>) -> Poll<T> {
        if poll.is_ready() {
            self.connection.touch();
        }
        poll
    }
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let poll = Pin::new(&mut self.socket).poll_read(context, buffer);
        self.noted(poll)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let poll = Pin::new(&mut self.socket).poll_write(context, bytes);
        self.noted(poll)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
