//! Reads the bodies of requests, within bounds on their size, their time and the memory of all together.

use super::refusal::{Reason, Refusal};
use axum::extract::Request;
use axum::http::header;
use futures_util::StreamExt;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout, timeout_at};

/// Bodies up to this size never wait for the larger ones.
const SMALL: usize = 64 << 10;
/// The larger ones share the memory for so many of the largest size.
const LARGEST_AT_ONCE: usize = 4;
const KIB: usize = 1 << 10;
const LONGEST_WAIT: Duration = Duration::from_secs(20);
const LONGEST_STALL: Duration = Duration::from_secs(10);
/// Bytes a second, on average, after a first [`LONGEST_STALL`].
const SLOWEST: f64 = 16e3;

pub struct Uploads {
    largest: usize,
    /// A permit for each KiB.
    memory: Arc<Semaphore>,
}

/// Holds its share of the memory until it is dropped.
pub struct Upload {
    pub bytes: Vec<u8>,
    _share: Option<OwnedSemaphorePermit>,
}

fn permits(bytes: usize) -> u32 {
    bytes.div_ceil(KIB).try_into().unwrap_or(u32::MAX)
}

impl Uploads {
    pub fn new(largest: usize) -> Self {
        Self { largest, memory: Arc::new(Semaphore::new(LARGEST_AT_ONCE * permits(largest) as usize)) }
    }

    pub async fn read_json(&self, request: Request) -> Result<Upload, Refusal> {
        let (parts, body) = request.into_parts();
        let header = |name| parts.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let kind = header(header::CONTENT_TYPE).split(';').next().unwrap_or_default();
        // No page of another site can send this type without asking first.
        if !kind.trim().eq_ignore_ascii_case("application/json") {
            return Err(Reason::NotJson.because("send JSON, with Content-Type: application/json"));
        }
        let most = self.largest;
        let too_large =
            || Reason::BodyTooLarge.because(format!("the request is over the server's limit of {most} bytes"));
        let announced = header(header::CONTENT_LENGTH).parse().unwrap_or(most);
        if announced > most {
            return Err(too_large());
        }
        let (mut upload, mut chunks) = (Upload { bytes: Vec::new(), _share: None }, body.into_data_stream());
        let (mut started, mut has_share) = (Instant::now(), false);
        loop {
            let on_average = started + Duration::from_secs_f64(upload.bytes.len() as f64 / SLOWEST);
            let chunk = timeout_at(on_average.min(Instant::now()) + LONGEST_STALL, chunks.next()).await;
            let chunk = chunk.map_err(|_| Reason::TooSlow.because("the request stalled, or came too slowly"))?;
            let chunk = chunk.transpose().map_err(|_| Reason::BadRequest.because("the request broke off"))?;
            let Some(chunk) = chunk else { return Ok(upload) };
            let len = upload.bytes.len() + chunk.len();
            if len > most {
                return Err(too_large());
            }
            if len > SMALL && !has_share {
                upload._share = Some(self.share_for(announced).await?);
                (started, has_share) = (Instant::now(), true);
            }
            upload.bytes.extend_from_slice(&chunk);
        }
    }

    /// For an archive, whose text may be as large as any request.
    pub async fn with_largest_share(&self, Upload { bytes, _share: share }: Upload) -> Result<Upload, Refusal> {
        drop(share);
        Ok(Upload { bytes, _share: Some(self.share_for(self.largest).await?) })
    }

    async fn share_for(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Refusal> {
        let share = timeout(LONGEST_WAIT, self.memory.clone().acquire_many_owned(permits(bytes))).await;
        let busy = || Reason::QueueFull.because("the server is receiving other large requests; try again later");
        share.ok().and_then(Result::ok).ok_or_else(busy)
    }
}
