//! The API against its document.

use crate::common::process::text;
use crate::common::project_file;
use crate::daemon::{Daemon, proteins};
use std::process::Command;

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
