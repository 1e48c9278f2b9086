//! Reads a server's reply, JSON or event stream, as its bytes arrive.

use std::borrow::ToOwned;
use std::boxed::Box;
use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::string::{String, ToString};
use std::vec::Vec;

use serde_json::value::RawValue;
use sse_core::{SseDecoder, SseEvent};

use super::error::{Error, ServerError};
use super::json::Object;

/// The reply to one [`Request`](super::Request), which [`Request::reply`](super::Request::reply)
/// begins.
#[derive(Debug)]
pub struct Reply {
    id: u64,
    status: u16,
    limit: usize,
    received: usize,
    events: Option<SseDecoder>,
    /// The whole body, or the event that holds the response.
    message: Vec<u8>,
    complete: bool,
}

impl Reply {
    pub(super) fn new(id: u64, status: u16, content_type: &[u8], limit: usize) -> Self {
        let media_type = content_type.split(|&byte| byte == b';').next().unwrap_or_default();
        let is_stream = media_type.trim_ascii().eq_ignore_ascii_case(b"text/event-stream");
        // `feed` bounds the whole stream, and so each event.
        let events = is_stream.then(|| SseDecoder::with_limit(NonZeroUsize::MAX));
        Self { id, status, limit, received: 0, events, message: Vec::new(), complete: false }
    }

    /// Takes the next piece of the body.
    pub fn feed(&mut self, mut chunk: &[u8]) {
        if self.complete {
            return;
        }
        self.received = self.received.saturating_add(chunk.len());
        if self.received > self.limit {
            self.complete = true;
            return;
        }
        let Some(events) = &mut self.events else {
            return self.message.extend_from_slice(chunk);
        };
        while let Some(event) = events.next(&mut chunk) {
            if let Ok(SseEvent::Message(event)) = event
                && event.event == "message"
                && answers(&Object::parse(event.data.as_bytes()), self.id)
            {
                self.message = event.data.into_bytes();
                self.complete = true;
                return;
            }
        }
    }

    /// Whether to stop reading before the body ends: the response has come, on a stream that the
    /// server may leave open, or the reply is over the limit.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// Feeds the body from a blocking reader, as far as it is needed.
    pub fn read_from(mut self, mut body: impl Read) -> io::Result<Self> {
        let mut buffer = [0; 16 * 1024];
        while !self.complete {
            match body.read(&mut buffer) {
                Ok(0) => break,
                Ok(len) => self.feed(&buffer[..len]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(self)
    }

    /// The response's `result`, or what the server's refusal means.
    pub(super) fn into_result(self) -> Result<Box<RawValue>, Error> {
        if self.received > self.limit {
            return Err(Error::TooLarge { limit: self.limit });
        }
        let status = self.status;
        let json = self.message.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.message);
        let message = Object::parse(json);
        let text = || String::from_utf8_lossy(&self.message).trim().to_string();
        // A server that wants `initialize` first answers 400, or 422 if it is built on rmcp.
        let wants_handshake = matches!(status, 400 | 422);
        match message.raw("error").and_then(|error| ServerError::parse(status, &Object::of(error)))
        {
            Some(error) if error.is_modern() || !wants_handshake => Err(Error::Server(error)),
            _ if wants_handshake => Err(Error::Legacy { status, text: text() }),
            _ if !(200..300).contains(&status) => Err(Error::Http { status, text: text() }),
            _ => match message.raw("result") {
                Some(result) if answers(&message, self.id) && result.get().starts_with('{') => {
                    Ok(result.to_owned())
                }
                _ => Err(Error::NoResponse { text: text() }),
            },
        }
    }
}

/// An error has no `id` where the server could not read ours.
fn answers(message: &Object<'_>, id: u64) -> bool {
    match message.raw("id") {
        Some(_) => message.get::<u64>("id") == Some(id) && message.raw("method").is_none(),
        None => message.raw("error").is_some(),
    }
}
