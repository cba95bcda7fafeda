//! The routes. One thread serves all connections, so whatever may block goes through [`blocking`].

use super::connections::Connection;
use super::log::to_json;
use super::queue::Job;
use super::refusal::{Reason, Refusal, no_such_job};
use super::request::{Request, unpacked};
use super::server::Server;
use super::status::{self, Status};
use super::upload::Upload;
use super::{guard, metrics, openapi, page};
use crate::error::{Error, Result};
use crate::jobs::JOBS;
use axum::body::Body;
use axum::extract::{self, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Router, middleware};
use futures_util::stream;
use std::sync::Arc;
use std::time::Duration;

const BETWEEN_EVENTS: Duration = Duration::from_millis(200);
/// What a client that does not read its result holds of the memory.
const SENT_AT_ONCE: u32 = 512 << 10;
const TEXT: &str = "text/plain; charset=utf-8";

type Shared = State<Arc<Server>>;
type Client = Extension<Arc<Connection>>;
type Answer = Result<Response, Refusal>;

pub fn all(server: &Arc<Server>) -> Router {
    let jobs = JOBS
        .iter()
        .fold(page::routes(), |router, job| router.route(&format!("/v1/{}", job.name), post(answer_at_once)));
    jobs.route("/healthz", get(|| async { "ok\n" }))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .route("/v1/openapi.json", get(document))
        .route("/v1/databases", get(|State(server): Shared| async move { json(&server.databases.list()) }))
        .route("/v1/text", post(text))
        .route("/v1/jobs", post(submit))
        .route("/v1/jobs/{id}", get(status))
        .route("/v1/jobs/{id}/request", get(request))
        .route("/v1/jobs/{id}/events", get(events))
        .route("/v1/jobs/{id}/result", get(result))
        .route("/v1/jobs/{id}/cancel", post(cancel))
        .fallback(|| async { Reason::NotFound.because("there is no such route; /v1/openapi.json lists them") })
        .method_not_allowed_fallback(|| async { Reason::WrongMethod.because("this route takes another method") })
        .layer(middleware::from_fn_with_state(server.clone(), guard::guard))
        .with_state(server.clone())
}

fn json(value: &impl serde::Serialize) -> Response {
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
    match (server.databases.are_loaded(), server.queue.is_draining()) {
        (true, false) => Ok("ok\n"),
        (_, true) => Err(Reason::Unavailable.because("the server is shutting down")),
        _ => Err(Reason::Unavailable.because("the databases are being loaded")),
    }
}

async fn metrics(State(server): Shared) -> impl IntoResponse {
    let text = server.metrics.text(server.queue.lengths(), server.databases.list());
    ([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], text)
}

async fn document(State(server): Shared) -> Response {
    json(&openapi::document(&server.databases.names(), server.token.is_some()))
}

/// `command` is the one that the route names.
fn parse(upload: &Upload, command: Option<String>) -> Result<Request, Refusal> {
    let not_an_object = |cause| Reason::BadRequest.because(format!("the request is not a JSON object: {cause}"));
    let mut request: Request = serde_json::from_slice(&upload.bytes).map_err(not_an_object)?;
    if command.is_some_and(|command| request.insert("command".into(), command.into()).is_some()) {
        return Err(Reason::BadRequest.because("the route names the command; leave `command` out"));
    }
    Ok(request)
}

fn location(status: &Status) -> [(header::HeaderName, String); 1] {
    [(header::LOCATION, format!("/v1/jobs/{}", status.id))]
}

async fn submit(State(server): Shared, request: extract::Request) -> Answer {
    let upload = server.uploads.read_json(request).await?;
    let job = blocking(&server, move |server| server.submit(&parse(&upload, None)?)).await?;
    Ok((StatusCode::ACCEPTED, location(&job.queued), json(&job.queued)).into_response())
}

async fn answer_at_once(State(server): Shared, client: Client, uri: Uri, request: extract::Request) -> Answer {
    let (upload, command) = (server.uploads.read_json(request).await?, uri.path().rsplit('/').next().map(Into::into));
    run_and_answer(server, client, move |server| server.submit(&parse(&upload, command)?)).await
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

async fn run_and_answer(
    server: Arc<Server>,
    client: Client,
    submit: impl FnOnce(&Server) -> Result<Arc<Job>, Refusal> + Send + 'static,
) -> Answer {
    let _awaiting = client.await_job()?;
    let awaited = blocking(&server, move |server| Ok(Awaited(server.clone(), submit(server)?))).await?;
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
        let why = if status.state == status::State::Cancelled { "was cancelled" } else { "has not finished" };
        return Err(status.error.clone().unwrap_or_else(|| Reason::NoResult.because(format!("the job {why}"))));
    };
    let id = status.id.clone();
    let chunks = stream::try_unfold(0, move |sent| {
        let (server, id) = (server.clone(), id.clone());
        async move {
            let bytes = blocking(&server, move |server| Ok(server.store.read_result(&id, sent, SENT_AT_ONCE)?)).await?;
            Ok::<_, Error>(bytes.map(|bytes| (sent + bytes.len() as u64, bytes)).map(|(sent, bytes)| (bytes, sent)))
        }
    });
    let headers = [(header::CONTENT_TYPE, TEXT.into()), (header::CONTENT_LENGTH, bytes.to_string())];
    Ok((headers, Body::from_stream(chunks)).into_response())
}

async fn status(State(server): Shared, uri: Uri) -> Answer {
    Ok(json(&status_of(&server, id_in(&uri)).await?))
}

async fn request(State(server): Shared, uri: Uri) -> Answer {
    blocking(&server, move |server| Ok(json(&server.store.request(&id_in(&uri))?.ok_or_else(no_such_job)?))).await
}

/// A file's text, for clients that cannot unpack every archive.
async fn text(State(server): Shared, request: extract::Request) -> Answer {
    let upload = server.uploads.with_largest_share(server.uploads.read_json(request).await?).await?;
    let text = blocking(&server, move |server| Ok(unpacked(parse(&upload, None)?, server.options.max_body.0)?));
    Ok(([(header::CONTENT_TYPE, TEXT)], text.await?).into_response())
}

async fn cancel(State(server): Shared, uri: Uri) -> Answer {
    let id = id_in(&uri);
    blocking(&server, move |server| Ok(server.cancel(&id)?)).await?;
    status(State(server), uri).await
}

/// Another format than the job's own is a job that prints the stored hits.
async fn result(State(server): Shared, client: Client, uri: Uri) -> Answer {
    let status = status_of(&server, id_in(&uri)).await?;
    let query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let wanted = query.filter(|(key, _)| key == "outfmt").map(|(_, format)| format.into_owned()).last();
    if let Some(format) = wanted.filter(|_| status.result_bytes.is_some()) {
        let id = status.id.clone();
        if let Some((request, origin)) = blocking(&server, move |server| server.in_format(&id, &format)).await? {
            return run_and_answer(server, client, move |server| server.submit_reprint(&request, origin)).await;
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
