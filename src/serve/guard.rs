//! What every request passes first: who may ask, and the checks that keep other sites' pages out.

use super::connections::Connection;
use super::page;
use super::refusal::{Reason, Refusal};
use super::server::Server;
use axum::Extension;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, header, request::Parts, uri::Authority};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use std::net::IpAddr;
use std::sync::Arc;
use subtle::ConstantTimeEq;

/// Like the page's files, these show nothing of jobs or databases.
const OPEN: [&str; 2] = ["/healthz", "/readyz"];
const POLICY: &str = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub async fn guard(
    State(server): State<Arc<Server>>,
    Extension(connection): Extension<Arc<Connection>>,
    request: Request,
    next: Next,
) -> Response {
    let (head, body) = request.into_parts();
    let mut response = match check(server.token.as_deref(), &connection, &head).await {
        Ok(()) => next.run(Request::from_parts(head, body)).await,
        Err(refusal) => refusal.into_response(),
    };
    server.metrics.count_response(response.status().as_u16());
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn check(token: Option<&str>, connection: &Connection, request: &Parts) -> Result<(), Refusal> {
    let header = |name: &str| request.headers.get(name).map(|value| value.to_str().unwrap_or("?"));
    let host = header("host").unwrap_or_default();
    // A site can point its own name at this machine, and its pages would then count as ours.
    if token.is_none() && !is_loopback(host) {
        return Err(Reason::Forbidden.because("without a token, the server answers only to localhost"));
    }
    if OPEN.contains(&request.uri.path()) || page::has(request.uri.path()) {
        return Ok(());
    }
    let is_foreign = match header("sec-fetch-site") {
        Some(site) => !["same-origin", "none"].contains(&site),
        None => header("origin").is_some_and(|origin| origin.split_once("://").is_none_or(|(_, site)| site != host)),
    };
    if is_foreign {
        return Err(Reason::Forbidden.because("pages of other sites cannot use this server"));
    }
    let given = header("authorization").and_then(|value| value.split_once(' '));
    let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, given)| given);
    match token {
        Some(token) if token.as_bytes().ct_eq(given.as_bytes()).into() => Ok(()),
        // This holds for the server's own account too, under which a proxy for other machines may run.
        Some(_) => {
            Err(Reason::Unauthorized
                .because("the server needs its bearer token; seqsweep reads it from SEQSWEEP_TOKEN"))
        }
        None if connection.account().await == Some(rustix::process::geteuid().as_raw()) => Ok(()),
        None => Err(Reason::Forbidden
            .because("the server answers only the account that started it; to share it, start it with --token-file")),
    }
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    })
}
