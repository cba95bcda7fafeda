//! The page in a browser, and the API against its document.

use crate::common::process::text;
use crate::common::{Outcome, project_file};
use crate::daemon::{Daemon, locally, proteins};
use std::process::Command;

#[test]
#[ignore = "needs chromium, and playwright for python3"]
fn the_page_runs_a_search_and_keeps_headers_as_text() {
    let sandbox = proteins(60);
    for name in ["db.fa", "q.fa"] {
        let marked =
            text(&sandbox.read(name)).replace("0\n", "0 <img src=x onerror=\"document.title='run'\"><b>bold</b>\n");
        sandbox.write(name, marked);
    }
    sandbox.write("token", "sixteen-letters-and-more");
    let daemon = Daemon::start(&sandbox, "--backend cpu --token-file token");
    let mut browser = Command::new("python3");
    browser.arg(project_file("tests/serve/page.py")).arg(&daemon.url).current_dir(sandbox.path("")).succeeds();
    assert_eq!(text(&sandbox.read("downloaded")), locally(&sandbox, "search -q q.fa -d db.fa"));
}

#[test]
#[ignore = "needs schemathesis"]
fn the_api_keeps_to_its_document() {
    let sandbox = proteins(20);
    let daemon = Daemon::start(&sandbox, "--backend cpu");
    let mut tool = Command::new("schemathesis");
    tool.arg("--config-file").arg(project_file("tests/serve/schemathesis.toml")).current_dir(sandbox.path(""));
    let output = tool.args(["run", &format!("{}/v1/openapi.json", daemon.url)]).output().unwrap();
    assert!(output.status.success(), "{}{}", text(&output.stdout), text(&output.stderr));
}
