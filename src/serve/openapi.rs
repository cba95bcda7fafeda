//! `/v1/openapi.json`: the written document, with the schemas of requests read off the options.

use super::{Server, request};
use crate::jobs::JOBS;
use serde_json::{Value, json};

pub(super) fn document(server: &Server) -> Value {
    let mut document: Value = serde_json::from_str(include_str!("openapi.json")).expect("valid JSON");
    document["info"]["version"] = env!("CARGO_PKG_VERSION").into();
    if server.token.is_some() {
        document["security"] = json!([{"token": []}]);
    }
    let databases = Vec::from_iter(server.paths.keys().map(String::as_str));
    let mut submissions = Vec::new();
    for (command, schema) in JOBS.iter().map(|job| (job.name, request::schema(job, &databases))) {
        let mut submission = schema.clone();
        submission["properties"]["command"] = json!({"type": "string", "enum": [command]});
        submission["required"].as_array_mut().expect("a list").push("command".into());
        submissions.push(submission);
        document["paths"][format!("/v1/{command}")] = json!({"post": {
            "operationId": command,
            "summary": schema["description"],
            "description": "Waits for the job. Closing the connection cancels it.",
            "requestBody": {"required": true, "content": {"application/json": {"schema": schema}}},
            "responses": {
                "200": {"$ref": "#/components/responses/Result"},
                "4XX": {"$ref": "#/components/responses/Refusal"},
                "5XX": {"$ref": "#/components/responses/Refusal"},
            },
        }});
    }
    document["components"]["schemas"]["Submission"] = json!({"oneOf": submissions});
    document
}
