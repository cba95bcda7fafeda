//! The server's log: one line of JSON for each event, on standard error.

use serde::Serialize;
use serde_json::Value;
use std::io::Write;
use std::time::SystemTime;

pub fn log(event: &str, mut fields: Value) {
    (fields["event"], fields["time"]) = (event.into(), now().into());
    let _ = std::io::stderr().write_all(format!("{fields}\n").as_bytes());
}

/// Seconds since 1970.
pub fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0.0, |time| time.as_millis() as f64 / 1e3)
}

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("all keys are strings")
}
