//! `/v1/openapi.json`: the written document, with the schemas read off the options and the answers' types.

use super::databases::DatabaseList;
use super::request;
use super::status::Status;
use crate::jobs::JOBS;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

pub fn document(databases: &[&str], has_token: bool) -> Value {
    let mut document: Value = serde_json::from_str(include_str!("openapi.json")).expect("valid JSON");
    document["info"]["version"] = env!("CARGO_PKG_VERSION").into();
    if has_token {
        document["security"] = json!([{"token": []}]);
    }
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut answers = settings.for_serialize().into_generator();
    answers.subschema_for::<Status>();
    answers.subschema_for::<DatabaseList>();
    document["components"]["schemas"].as_object_mut().expect("a map").extend(answers.take_definitions(true));
    let mut submissions = Vec::new();
    for (command, schema) in JOBS.iter().map(|job| (job.name, request::schema(job, databases))) {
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
