//! Why a request or a job came to nothing.

use super::log::to_json;
use crate::error::Error;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// Clients rely on these names, and the store holds them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    BadRequest,
    Unauthorized,
    Forbidden,
    NotFound,
    WrongMethod,
    TooSlow,
    NoResult,
    BodyTooLarge,
    ResultTooLarge,
    NotJson,
    BadInput,
    QueueFull,
    Internal,
    Unavailable,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Refusal {
    pub reason: Reason,
    pub message: String,
}

impl Reason {
    pub fn because(self, message: impl Into<String>) -> Refusal {
        Refusal { reason: self, message: message.into() }
    }

    fn status(self) -> StatusCode {
        match self {
            Self::BadRequest => StatusCode::BAD_REQUEST,
            Self::Unauthorized => StatusCode::UNAUTHORIZED,
            Self::Forbidden => StatusCode::FORBIDDEN,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::WrongMethod => StatusCode::METHOD_NOT_ALLOWED,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::NoResult => StatusCode::CONFLICT,
            Self::BodyTooLarge | Self::ResultTooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::NotJson => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Self::BadInput => StatusCode::UNPROCESSABLE_ENTITY,
            Self::QueueFull => StatusCode::TOO_MANY_REQUESTS,
            Self::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

pub fn no_such_job() -> Refusal {
    Reason::NotFound.because("there is no such job; it may have expired")
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let reason = match error {
            Error::Usage(_) => Reason::BadRequest,
            Error::Input(_) => Reason::BadInput,
            _ => Reason::Internal,
        };
        reason.because(error.to_string())
    }
}

/// A client ends with the exit code that a local run would have had.
impl From<Refusal> for Error {
    fn from(Refusal { reason, message }: Refusal) -> Self {
        if reason == Reason::BadRequest { Self::Usage(message) } else { Self::Input(message) }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let advice = match self.reason {
            Reason::Unauthorized => Some([(header::WWW_AUTHENTICATE, "Bearer")]),
            Reason::QueueFull | Reason::Unavailable => Some([(header::RETRY_AFTER, "1")]),
            _ => None,
        };
        (self.reason.status(), advice, [(header::CONTENT_TYPE, "application/json")], to_json(&self) + "\n")
            .into_response()
    }
}
