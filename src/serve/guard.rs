//! What every request passes first: the token, and the checks that keep other sites' pages out.

use super::Server;
use super::refusal::{Reason, Refusal};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, header, uri::Authority};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use std::net::IpAddr;
use std::sync::Arc;

/// These show nothing of jobs or databases.
const OPEN: [&str; 6] = ["/", "/page.css", "/page.js", "/results.js", "/healthz", "/readyz"];
const POLICY: &str = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub(super) async fn guard(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let mut response = match check(server.token.as_deref(), &request) {
        Ok(()) => next.run(request).await,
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

fn check(token: Option<&str>, request: &Request) -> Result<(), Refusal> {
    let header = |name: &str| request.headers().get(name).map(|value| value.to_str().unwrap_or("?"));
    let host = header("host").unwrap_or_default();
    // A site can point its own name at this machine, and its pages would then count as ours.
    if token.is_none() && !is_loopback(host) {
        return Err(Reason::Forbidden.because("without a token, the server answers only to localhost"));
    }
    if OPEN.contains(&request.uri().path()) {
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
        Some(token) if !are_equal(token, given) => {
            Err(Reason::Unauthorized
                .because("the server needs its bearer token; seqsweep reads it from SEQSWEEP_TOKEN"))
        }
        _ => Ok(()),
    }
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    })
}

/// Its time does not tell how much of a guess was right.
fn are_equal(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.bytes().zip(b.bytes()).fold(0, |differ, (a, b)| std::hint::black_box(differ | (a ^ b))) == 0
}
