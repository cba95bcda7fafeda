//! The routes. One thread serves all connections, so whatever may block goes through [`blocking`].

use super::queue::{Job, no_such_job};
use super::refusal::{Reason, Refusal};
use super::request::Request;
use super::store::{self, Status, to_json};
use super::{Server, guard, openapi};
use crate::error::{Error, Result};
use axum::body::Body;
use axum::extract::{self, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use futures_util::stream;
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;

const BETWEEN_EVENTS: Duration = Duration::from_millis(200);
const TEXT: &str = "text/plain; charset=utf-8";
const PAGE: [(&str, &str, &str); 4] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/page.css", "text/css", include_str!("page/page.css")),
    ("/page.js", "text/javascript", include_str!("page/page.js")),
    ("/results.js", "text/javascript", include_str!("page/results.js")),
];

type Shared = State<Arc<Server>>;
type Answer = Result<Response, Refusal>;

pub(super) fn serve(
    server: &Arc<Server>,
    listener: std::net::TcpListener,
    closing: tokio::sync::oneshot::Receiver<()>,
) -> Result<()> {
    let serve = async {
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|socket| _ = socket.set_nodelay(true));
        axum::serve(listener, routes(server)).with_graceful_shutdown(async { _ = closing.await }).await
    };
    let runtime = tokio::runtime::Builder::new_current_thread().max_blocking_threads(8).enable_all().build();
    runtime
        .and_then(|runtime| runtime.block_on(serve))
        .map_err(|source| Error::Io { action: "cannot serve".into(), source })
}

fn routes(server: &Arc<Server>) -> Router {
    let page = PAGE.into_iter().fold(Router::new(), |router, (path, kind, text)| {
        router.route(path, get(move || async move { ([(header::CONTENT_TYPE, kind)], text) }))
    });
    page.route("/healthz", get(|| async { "ok\n" }))
        .route("/readyz", get(ready))
        .route("/metrics", get(|State(server): Shared| async move { server.metrics_as_text() }))
        .route("/v1/openapi.json", get(|State(server): Shared| async move { json(&openapi::document(&server)) }))
        .route("/v1/databases", get(databases))
        .route("/v1/search", post(answer_at_once))
        .route("/v1/locate", post(answer_at_once))
        .route("/v1/align", post(answer_at_once))
        .route("/v1/jobs", post(submit))
        .route("/v1/jobs/{id}", get(status))
        .route("/v1/jobs/{id}/events", get(events))
        .route("/v1/jobs/{id}/result", get(result))
        .route("/v1/jobs/{id}/cancel", post(cancel))
        .fallback(|| async { Reason::NotFound.because("there is no such route; /v1/openapi.json lists them") })
        .method_not_allowed_fallback(|| async { Reason::WrongMethod.because("this route takes another method") })
        .layer(middleware::from_fn_with_state(server.clone(), guard::guard))
        .with_state(server.clone())
}

pub fn json(value: &impl serde::Serialize) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], to_json(value) + "\n").into_response()
}

async fn blocking<T: Send + 'static>(
    server: &Arc<Server>,
    work: impl FnOnce(&Arc<Server>) -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    let server = server.clone();
    tokio::task::spawn_blocking(move || work(&server))
        .await
        .map_err(|cause| Reason::Internal.because(cause.to_string()))?
}

fn id_in(uri: &Uri) -> String {
    uri.path().split('/').nth(3).unwrap_or_default().into()
}

async fn status_of(server: &Arc<Server>, id: String) -> Result<Status, Refusal> {
    blocking(server, move |server| server.status(&id)).await
}

async fn ready(State(server): Shared) -> Result<&'static str, Refusal> {
    match (server.are_databases_loaded(), server.queue.is_draining()) {
        (true, false) => Ok("ok\n"),
        (_, true) => Err(Reason::Unavailable.because("the server is shutting down")),
        _ => Err(Reason::Unavailable.because("the databases are being loaded")),
    }
}

async fn databases(State(server): Shared) -> Response {
    json(&json!({"databases": server.databases.all().iter().map(|database| database.describe()).collect::<Vec<_>>()}))
}

async fn read_request(server: &Arc<Server>, request: extract::Request) -> Result<Request, Refusal> {
    let (parts, body) = request.into_parts();
    let header = |name| parts.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    // No page of another site can send this type without asking first.
    if !header(header::CONTENT_TYPE)
        .split(';')
        .next()
        .is_some_and(|kind| kind.trim().eq_ignore_ascii_case("application/json"))
    {
        return Err(Reason::NotJson.because("send JSON, with Content-Type: application/json"));
    }
    let most = server.options.max_body.0;
    let too_large = || Reason::BodyTooLarge.because(format!("the request is over the server's limit of {most} bytes"));
    if header(header::CONTENT_LENGTH).parse().is_ok_and(|bytes: usize| bytes > most) {
        return Err(too_large());
    }
    let body = axum::body::to_bytes(body, most).await.map_err(|_| too_large())?;
    let not_an_object = |cause| Reason::BadRequest.because(format!("the request is not a JSON object: {cause}"));
    blocking(server, move |_| serde_json::from_slice(&body).map_err(not_an_object)).await
}

fn location(status: &Status) -> [(header::HeaderName, String); 1] {
    [(header::LOCATION, format!("/v1/jobs/{}", status.id))]
}

async fn submit(State(server): Shared, request: extract::Request) -> Answer {
    let request = read_request(&server, request).await?;
    let job = blocking(&server, move |server| server.submit(&request)).await?;
    Ok((StatusCode::ACCEPTED, location(&job.queued), json(&job.queued)).into_response())
}

async fn answer_at_once(State(server): Shared, uri: Uri, request: extract::Request) -> Answer {
    let mut request = read_request(&server, request).await?;
    if request.insert("command".into(), uri.path().rsplit('/').next().into()).is_some() {
        return Err(Reason::BadRequest.because("the route names the command; leave `command` out"));
    }
    run_and_answer(server, request).await
}

/// Cancels its job if the client goes away first.
struct Awaited(Arc<Server>, Arc<Job>);

impl Drop for Awaited {
    fn drop(&mut self) {
        let (server, id) = (self.0.clone(), self.1.queued.id.clone());
        if server.queue.find(&id).is_some() && server.stop.check().is_ok() {
            tokio::task::spawn_blocking(move || server.cancel(&id));
        }
    }
}

async fn run_and_answer(server: Arc<Server>, request: Request) -> Answer {
    let awaited = blocking(&server, move |server| Ok(Awaited(server.clone(), server.submit(&request)?))).await?;
    awaited.1.left_queue().await;
    let status = status_of(&server, awaited.1.queued.id.clone()).await?;
    let answer = match status.finished {
        Some(_) => stored_result(server, &status),
        None => Err(Reason::Unavailable.because("the server is shutting down; the job resumes at its next start")),
    };
    Ok((location(&status), answer).into_response())
}

fn stored_result(server: Arc<Server>, status: &Status) -> Answer {
    let Some(bytes) = status.result_bytes else {
        let why = if status.state == store::State::Cancelled { "was cancelled" } else { "has not finished" };
        return Err(status.error.clone().unwrap_or_else(|| Reason::NoResult.because(format!("the job {why}"))));
    };
    let id = status.id.clone();
    let chunks = stream::try_unfold(0, move |chunk| {
        let (server, id) = (server.clone(), id.clone());
        async move {
            let bytes = blocking(&server, move |server| Ok(server.store.chunk(&id, chunk)?)).await?;
            Ok::<_, Error>(bytes.map(|bytes| (bytes, chunk + 1)))
        }
    });
    let headers = [(header::CONTENT_TYPE, TEXT.into()), (header::CONTENT_LENGTH, bytes.to_string())];
    Ok((headers, Body::from_stream(chunks)).into_response())
}

async fn status(State(server): Shared, uri: Uri) -> Answer {
    Ok(json(&status_of(&server, id_in(&uri)).await?))
}

async fn cancel(State(server): Shared, uri: Uri) -> Answer {
    let id = id_in(&uri);
    blocking(&server, move |server| Ok(server.cancel(&id)?)).await?;
    status(State(server), uri).await
}

/// A result is stored in one format. For another, the job runs again.
async fn result(State(server): Shared, uri: Uri) -> Answer {
    let status = status_of(&server, id_in(&uri)).await?;
    let query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let wanted = query.filter(|(key, _)| key == "outfmt").map(|(_, format)| json!(format)).last();
    if let Some(wanted) = wanted.filter(|_| status.result_bytes.is_some()) {
        let id = status.id.clone();
        let mut request = blocking(&server, move |server| server.store.request(&id)?.ok_or_else(no_such_job)).await?;
        if request.insert("outfmt".into(), wanted.clone()) != Some(wanted) {
            return run_and_answer(server, request).await;
        }
    }
    stored_result(server, &status)
}

/// The status at short intervals, until the job has ended or the server shuts down.
async fn events(State(server): Shared, uri: Uri) -> Answer {
    let first = status_of(&server, id_in(&uri)).await?;
    let events = stream::unfold((first, true), move |(mut status, is_first)| {
        let server = server.clone();
        async move {
            if !is_first {
                (status.finished.is_none() && server.stop.check().is_ok()).then_some(())?;
                if let Some(job) = server.queue.find(&status.id) {
                    let _ = tokio::time::timeout(BETWEEN_EVENTS, job.left_queue()).await;
                }
                status = status_of(&server, status.id).await.ok()?;
            }
            Some((Ok::<_, Error>(format!("data: {}\n\n", to_json(&status))), (status, false)))
        }
    });
    Ok(([(header::CONTENT_TYPE, "text/event-stream")], Body::from_stream(events)).into_response())
}
