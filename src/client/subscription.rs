//! Hears a server's `notifications/tools/list_changed`.
//!
//! A modern server sends them in its reply to `subscriptions/listen`, and a legacy one on the
//! stream that a GET opens.

use std::boxed::Box;
use std::collections::VecDeque;
use std::format;
use std::num::NonZeroUsize;

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};
use sse_core::{SseDecoder, SseEvent};

use super::json::Object;
use super::message::{Params, Terms};
use super::reply::{answers, compression, is_event_stream};
use super::{Client, Error, Request};

/// A stream has no end, so it is each event that is bounded. A longer one is skipped.
const EVENT_LIMIT: NonZeroUsize = NonZeroUsize::new(1 << 20).unwrap();

/// What a [`Subscription`] hears.
#[derive(Debug)]
pub enum Event {
    /// The server reports changes from now on. A list from before may already be out of date.
    Opened,
    /// The tools have changed.
    ToolsChanged,
    /// A legacy server has sent a request, such as `ping`. POST this answer to keep the session.
    Answer(Box<Request>),
    /// The server offers no such stream, or has ended it. Stop reading.
    Ended,
}

/// The stream that [`Client::subscribe_to_tools`] asks for. Send its request, `begin` it with the
/// response's head and `feed` it the body, and after each of those take all its events.
pub struct Subscription<'c> {
    client: &'c Client,
    terms: Terms,
    request: Request,
    decoder: SseDecoder,
    events: VecDeque<Event>,
}

impl<'c> Subscription<'c> {
    pub(super) fn new(client: &'c Client) -> Result<Self, Error> {
        let terms = Terms::of(client);
        let request = match &terms {
            Terms::Modern(_) => {
                let filter = to_raw_value(&json!({"toolsListChanged": true}));
                let params = [("notifications".into(), filter.map_err(Error::Params)?)];
                terms.request(client, "subscriptions/listen", &Params::from(params))?
            }
            Terms::Legacy(session) => {
                let accept = [(ACCEPT, HeaderValue::from_static("text/event-stream"))];
                let headers = HeaderMap::from_iter(accept);
                session.mark(Request::without_body(client, Method::GET, headers))
            }
        };
        let decoder = SseDecoder::with_limit(EVENT_LIMIT);
        Ok(Self { client, terms, request, decoder, events: VecDeque::new() })
    }

    /// The request that opens the stream: a POST, or a GET for a legacy server.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// Takes the response's status and headers.
    pub fn begin(&mut self, status: u16, headers: &HeaderMap) {
        let content_type = headers.get(CONTENT_TYPE).map(HeaderValue::as_bytes);
        if status != 200
            || !content_type.is_some_and(is_event_stream)
            || compression(headers).is_some()
        {
            self.events.push_back(Event::Ended);
        } else if let Terms::Legacy(_) = self.terms {
            self.events.push_back(Event::Opened);
        }
    }

    /// Takes the next piece of the body.
    pub fn feed(&mut self, mut chunk: &[u8]) {
        while let Some(event) = self.decoder.next(&mut chunk) {
            if let Ok(SseEvent::Message(event)) = event
                && event.event == "message"
            {
                let heard = self.hear(&Object::parse(event.data.as_bytes()));
                self.events.extend(heard);
            }
        }
    }

    /// The next event in what has been fed so far.
    pub fn next_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    fn hear(&self, message: &Object<'_>) -> Option<Event> {
        if answers(message, self.request.id) {
            return Some(Event::Ended);
        }
        match (message.text("method")?.as_str(), message.raw("id")) {
            (method, Some(id)) => self.answer(method, id).map(Box::new).map(Event::Answer),
            ("notifications/tools/list_changed", None) => Some(Event::ToolsChanged),
            ("notifications/subscriptions/acknowledged", None) => {
                Some(if grants_tool_changes(message) { Event::Opened } else { Event::Ended })
            }
            _ => None,
        }
    }

    fn answer(&self, method: &str, id: &RawValue) -> Option<Request> {
        let Terms::Legacy(session) = &self.terms else { return None };
        let outcome = match method {
            "ping" => r#""result":{}"#,
            _ => r#""error":{"code":-32601,"message":"Method not found"}"#,
        };
        let body = format!(r#"{{"jsonrpc":"2.0","id":{id},{outcome}}}"#);
        Some(session.mark(Request::post(self.client, body).ok()?))
    }
}

fn grants_tool_changes(acknowledgment: &Object<'_>) -> bool {
    let params = acknowledgment.raw("params").map(Object::of);
    let granted = params.and_then(|params| params.raw("notifications")).map(Object::of);
    granted.and_then(|granted| granted.get("toolsListChanged")) == Some(true)
}
