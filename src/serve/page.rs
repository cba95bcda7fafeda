//! The files of the web page.

use axum::Router;
use axum::http::header;
use axum::routing::get;

macro_rules! files {
    ($($name:literal)*) => {
        &[("/", include_str!("page/index.html")), $((concat!("/", $name), include_str!(concat!("page/", $name))),)*]
    };
}

/// Each with its path.
const FILES: &[(&str, &str)] = files! {
    "page.css" "align.js" "alignment.js" "api.js" "databases.js" "dom.js" "domains.js" "downloads.js" "forms.js" "gel.js"
    "history.js" "hits.js" "job.js" "locate.js" "main.js" "overview.js" "pcr.js" "profiles.js" "queries.js" "results.js"
    "search.js" "sign-in.js" "spreadsheet.js" "table.js" "text-box.js" "wording.js"
};

pub fn has(path: &str) -> bool {
    FILES.iter().any(|(known, _)| *known == path)
}

pub fn routes<State: Clone + Send + Sync + 'static>() -> Router<State> {
    FILES.iter().fold(Router::new(), |router, &(path, text)| {
        let kind = match path.rsplit('.').next() {
            Some("css") => "text/css",
            Some("js") => "text/javascript",
            _ => "text/html; charset=utf-8",
        };
        router.route(path, get(move || async move { ([(header::CONTENT_TYPE, kind)], text) }))
    })
}
