//! The request body that the inner service reads: the frames that the guard held back.

use std::collections::VecDeque;
use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::vec::Vec;

use bytes::Bytes;
use http::HeaderMap;
use http_body::{Body, Frame, SizeHint};

use crate::is_mcp_header;

// Each frame costs a handle and pins the buffer that it was cut from, so a body sent a byte at a
// time would take many times its size. Past `FREE_FRAMES`, small frames are therefore merged.
const FREE_FRAMES: usize = 64;
const SMALL_FRAME: usize = 1024;

/// A request body that yields the frames that the guard has read, then any that it has not.
///
/// Unread frames exist only in report mode, behind the point where the guard would have refused.
pub struct CheckedBody<B: Body> {
    frames: VecDeque<Bytes>,
    /// Small frames, merged. They follow `frames`.
    merged: Vec<u8>,
    len: u64,
    rest: Rest<B>,
}

enum Rest<B: Body> {
    Unread(B),
    Trailers(HeaderMap),
    Failed(B::Error),
    Done,
}

/// The client's body broke off.
pub(super) struct Interrupted;

impl<B: Body<Data = Bytes> + Unpin> CheckedBody<B> {
    pub(super) fn new(body: B) -> Self {
        Self { frames: VecDeque::new(), merged: Vec::new(), len: 0, rest: Rest::Unread(body) }
    }

    /// Holds the next data frame and returns its bytes, or `None` at the end of the body.
    pub(super) async fn read(&mut self) -> Result<Option<&[u8]>, Interrupted> {
        let Rest::Unread(body) = &mut self.rest else { return Ok(None) };
        self.rest = match poll_fn(|cx| Pin::new(&mut *body).poll_frame(cx)).await {
            Some(Ok(frame)) => match frame.into_data() {
                Ok(data) => return Ok(Some(self.hold(data))),
                Err(frame) => frame.into_trailers().map_or(Rest::Done, Rest::Trailers),
            },
            Some(Err(error)) => {
                self.rest = Rest::Failed(error);
                return Err(Interrupted);
            }
            None => Rest::Done,
        };
        Ok(None)
    }

    fn hold(&mut self, data: Bytes) -> &[u8] {
        self.len += data.len() as u64;
        if data.is_empty() || (data.len() < SMALL_FRAME && self.frames.len() >= FREE_FRAMES) {
            let start = self.merged.len();
            self.merged.extend_from_slice(&data);
            return &self.merged[start..];
        }
        if let Some(merged) = self.take_merged() {
            self.frames.push_back(merged);
        }
        self.frames.push_back(data);
        &self.frames[self.frames.len() - 1]
    }

    fn take_merged(&mut self) -> Option<Bytes> {
        (!self.merged.is_empty()).then(|| std::mem::take(&mut self.merged).into())
    }

    /// Everything read so far, in order.
    pub(super) fn held(&self) -> impl Iterator<Item = &[u8]> {
        self.frames.iter().map(|frame| &frame[..]).chain([&self.merged[..]])
    }

    /// Nothing has checked these, and some servers merge trailers into the headers.
    pub(super) fn drop_mcp_trailers(&mut self) {
        let Rest::Trailers(trailers) = &mut self.rest else { return };
        let unchecked = trailers.keys().filter(|name| is_mcp_header(name.as_str().as_bytes()));
        for name in unchecked.cloned().collect::<Vec<_>>() {
            trailers.remove(name);
        }
        if trailers.is_empty() {
            self.rest = Rest::Done;
        }
    }
}

// No field is ever pinned, so an error type that is not `Unpin` does not matter.
impl<B: Body + Unpin> Unpin for CheckedBody<B> {}

impl<B: Body<Data = Bytes> + Unpin> Body for CheckedBody<B> {
    type Data = Bytes;
    type Error = B::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, B::Error>>> {
        if let Some(data) = self.frames.pop_front().or_else(|| self.take_merged()) {
            self.len -= data.len() as u64;
            return Poll::Ready(Some(Ok(Frame::data(data))));
        }
        if let Rest::Unread(body) = &mut self.rest {
            return Pin::new(body).poll_frame(cx);
        }
        Poll::Ready(match std::mem::replace(&mut self.rest, Rest::Done) {
            Rest::Trailers(trailers) => Some(Ok(Frame::trailers(trailers))),
            Rest::Failed(error) => Some(Err(error)),
            Rest::Unread(_) | Rest::Done => None,
        })
    }

    fn is_end_stream(&self) -> bool {
        self.len == 0
            && match &self.rest {
                Rest::Unread(body) => body.is_end_stream(),
                Rest::Trailers(_) | Rest::Failed(_) => false,
                Rest::Done => true,
            }
    }

    fn size_hint(&self) -> SizeHint {
        let rest = match &self.rest {
            Rest::Unread(body) => body.size_hint(),
            Rest::Done => SizeHint::with_exact(0),
            // Given an exact size, hyper sends Content-Length: no trailers could follow, and a
            // body that broke off would look whole.
            Rest::Trailers(_) | Rest::Failed(_) => SizeHint::new(),
        };
        let mut hint = SizeHint::new();
        hint.set_lower(rest.lower().saturating_add(self.len));
        if let Some(upper) = rest.upper() {
            hint.set_upper(upper.saturating_add(self.len));
        }
        hint
    }
}

impl<B: Body> fmt::Debug for CheckedBody<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CheckedBody").field("held", &self.len).finish_non_exhaustive()
    }
}
