//! Reads a server's reply, JSON or event stream, as its bytes arrive.

use std::borrow::ToOwned;
use std::boxed::Box;
use std::format;
use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::string::{String, ToString};
use std::vec::Vec;

use http::header::CONTENT_ENCODING;
use http::{HeaderMap, HeaderValue};
use serde_json::value::RawValue;
use sse_core::{SseDecoder, SseEvent};

use super::error::{Error, ServerError};
use super::json::Object;
use super::session::SESSION_ID;

/// The reply to one [`Request`](super::Request), which
/// [`Request::reply_with_headers`](super::Request::reply_with_headers) begins.
#[derive(Debug)]
pub struct Reply {
    id: Option<u64>,
    status: u16,
    pub(super) session_id: Option<HeaderValue>,
    /// A `Content-Encoding`, which we never ask for.
    compression: Option<String>,
    limit: usize,
    received: usize,
    events: Option<SseDecoder>,
    /// The whole body, or the event that holds the response.
    message: Vec<u8>,
    complete: bool,
}

impl Reply {
    pub(super) fn new(id: Option<u64>, status: u16, content_type: &[u8], limit: usize) -> Self {
        Self {
            id,
            status,
            session_id: None,
            compression: None,
            limit,
            received: 0,
            // `feed` bounds the whole stream, and so each event.
            events: is_event_stream(content_type)
                .then(|| SseDecoder::with_limit(NonZeroUsize::MAX)),
            message: Vec::new(),
            complete: false,
        }
    }

    pub(super) fn with_headers(mut self, headers: &HeaderMap) -> Self {
        self.session_id = headers.get(SESSION_ID).cloned();
        self.session_id.iter_mut().for_each(|id| id.set_sensitive(true));
        self.compression = compression(headers);
        // Nothing can be read of a compressed body, and an accepted notification has no response.
        self.complete = self.compression.is_some() || (self.id.is_none() && self.is_success());
        self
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
    /// server may leave open, or the reply is compressed or over the limit.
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

    /// The response's `result`, or the server's refusal.
    pub(super) fn into_result(self) -> Result<Box<RawValue>, Error> {
        if self.received > self.limit {
            return Err(Error::TooLarge { limit: self.limit });
        }
        let status = self.status;
        let json = self.message.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.message);
        let message = Object::parse(json);
        let error = message.raw("error").map(Object::of);
        if let Some(error) = error.and_then(|error| ServerError::parse(status, &error)) {
            return Err(Error::Server(error));
        }
        if !self.is_success() {
            return Err(Error::Http { status, text: self.text() });
        }
        if let Some(encoding) = self.compression {
            return Err(Error::Compressed { encoding });
        }
        match message.raw("result") {
            Some(result) if answers(&message, self.id) && result.get().starts_with('{') => {
                Ok(result.to_owned())
            }
            _ => Err(Error::NoResponse { text: self.text() }),
        }
    }

    /// Whether a legacy server took the notification that ends the handshake.
    pub(super) fn into_acceptance(self) -> Result<(), Error> {
        match self.is_success() {
            true => Ok(()),
            false => Err(Error::Legacy { status: self.status, text: self.text() }),
        }
    }

    fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The body, for an error to show.
    fn text(&self) -> String {
        match &self.compression {
            Some(encoding) => format!("(a body compressed with {encoding})"),
            None if self.message.contains(&0) => format!("({} bytes of binary)", self.received),
            None => String::from_utf8_lossy(&self.message).trim().to_string(),
        }
    }
}

pub(super) fn is_event_stream(content_type: &[u8]) -> bool {
    let media_type = content_type.split(|&byte| byte == b';').next().unwrap_or_default();
    media_type.trim_ascii().eq_ignore_ascii_case(b"text/event-stream")
}

pub(super) fn compression(headers: &HeaderMap) -> Option<String> {
    let mut codings = headers.get_all(CONTENT_ENCODING).iter().map(HeaderValue::as_bytes);
    let coding = codings.find(|name| !name.is_empty() && !name.eq_ignore_ascii_case(b"identity"));
    coding.map(|name| String::from_utf8_lossy(name).into())
}

/// An error has no `id` where the server could not read ours.
pub(super) fn answers(message: &Object<'_>, id: Option<u64>) -> bool {
    match message.raw("id") {
        Some(_) => id.is_some() && message.get("id") == id && message.raw("method").is_none(),
        None => message.raw("error").is_some(),
    }
}
