//! Step 1: what HTTP alone decides, before the body is read.

use super::media_type::is_json;
use crate::check::headers::Framing;
use crate::header::trim;
use crate::settings::{Derive, Era, Settings};
use crate::verdict::{Message, Reason};

/// What a request's HTTP method makes of it.
#[derive(Clone, Copy)]
pub enum Route {
    Message,
    /// A CORS preflight, a probe for the server's OAuth challenge, or a session's GET or DELETE.
    WithoutBody(Option<Era>),
}

#[inline(always)]
pub fn route<'m>(
    method: &'m [u8],
    framing: &Framing<'m>,
    settings: &Settings,
) -> Result<Route, Message<'m>> {
    let admits_legacy = settings.derive != Derive::Off;
    let route = match method {
        _ if method == b"POST" => match framing.content_length {
            Some(0) if admits_legacy => Route::WithoutBody(Some(Era::Legacy)),
            _ => check_representation(framing).map(|()| Route::Message)?,
        },
        b"OPTIONS" | b"HEAD" => Route::WithoutBody(None),
        b"GET" | b"DELETE" if admits_legacy => Route::WithoutBody(Some(Era::Legacy)),
        _ => {
            let message = Message::new(Reason::MethodNotAllowed, "'{header}' is not served here");
            return Err(message.header(method));
        }
    };
    check_length(route, framing.content_length.unwrap_or(0), settings)?;
    Ok(route)
}

#[inline]
pub fn check_length(route: Route, len: u64, settings: &Settings) -> Result<(), Message<'static>> {
    match route {
        Route::WithoutBody(_) if len > 0 => Err(Message::new(
            Reason::MethodNotAllowed,
            "only a POST may have a body, unless its Content-Length is 0",
        )),
        Route::Message if len > settings.body_limit => {
            let message = Message::new(Reason::BodyTooLarge, "the limit is {number} bytes");
            Err(message.number(settings.body_limit))
        }
        _ => Ok(()),
    }
}

/// A server that decodes UTF-7, gzip or a form would read another body than we do, and one behind
/// a hop that strips a header would see other headers.
#[inline(always)]
fn check_representation<'m>(framing: &Framing<'m>) -> Result<(), Message<'m>> {
    if framing.content_types != 1 || !is_json(framing.content_type) {
        let detail = match framing.content_types {
            0 => "{subject} is missing",
            1 => "{subject} is '{header}', not application/json in UTF-8",
            _ => "{subject} was sent more than once",
        };
        let message = Message::new(Reason::UnsupportedContentType, detail);
        return Err(message.subject("Content-Type").header(trim(framing.content_type)));
    }
    if let Some(encoding) = framing.encoding {
        let message = Message::new(Reason::UnsupportedContentEncoding, "{subject} is '{header}'");
        return Err(message.subject("Content-Encoding").header(encoding));
    }
    match framing.hop_by_hop {
        Some(name) => Err(Message::new(Reason::HopByHopHeader, "{subject}").subject(name)),
        None => Ok(()),
    }
}
