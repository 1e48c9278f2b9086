//! Step 1: what HTTP alone decides.

use super::media_type::is_json;
use crate::header::{Header, elements, is_mcp_header, trim};
use crate::verdict::Fault;
use crate::words::equal_but_for_case;
use crate::{Derive, Era, Reason, Settings};

/// What a request's HTTP method makes of it.
#[derive(Clone, Copy)]
pub enum Route {
    Message,
    /// A CORS preflight, a probe for the server's OAuth challenge, or a session's GET or DELETE.
    WithoutBody(Option<Era>),
}

/// What the headers say about how to read the body.
#[derive(Default)]
pub struct Framing<'a> {
    content_type: &'a [u8],
    content_types: usize,
    content_length: Option<u64>,
    /// A content coding other than `identity`.
    encoding: Option<&'a [u8]>,
    /// An `Mcp-*` header that `Connection` names.
    hop_by_hop: Option<&'a [u8]>,
}

impl<'a> Framing<'a> {
    #[inline(always)]
    pub fn of(headers: &'a [impl Header]) -> Self {
        let mut framing = Self::default();
        for header in headers {
            if let name @ [b'c' | b'C', ..] = header.name() {
                framing.add(name, header.value());
            }
        }
        framing
    }

    #[inline(always)]
    fn add(&mut self, name: &[u8], value: &'a [u8]) {
        if equal_but_for_case(name, b"Content-Type") {
            (self.content_type, self.content_types) = (value, self.content_types + 1);
        } else if equal_but_for_case(name, b"Content-Length") {
            self.content_length = self.content_length.max(parse_length(trim(value)));
        } else if equal_but_for_case(name, b"Content-Encoding") {
            self.encoding = Some(trim(value))
                .filter(|coding| !equal_but_for_case(coding, b"identity"))
                .or(self.encoding);
        } else if equal_but_for_case(name, b"Connection") {
            self.hop_by_hop =
                self.hop_by_hop.or(elements(value).find(|option| is_mcp_header(option)));
        }
    }
}

#[inline(always)]
pub fn route<'f>(
    method: &'f [u8],
    framing: &Framing<'f>,
    settings: &Settings,
) -> Result<Route, Fault<'f>> {
    let admits_legacy = settings.derive != Derive::Off;
    let route = match method {
        b"POST" if admits_legacy && framing.content_length == Some(0) => {
            Route::WithoutBody(Some(Era::Legacy))
        }
        _ if method == b"POST" => check_representation(framing).map(|()| Route::Message)?,
        b"OPTIONS" | b"HEAD" => Route::WithoutBody(None),
        b"GET" | b"DELETE" if admits_legacy => Route::WithoutBody(Some(Era::Legacy)),
        _ => {
            return Err(Fault::new(Reason::MethodNotAllowed, "'{header}' is not served here")
                .header(method));
        }
    };
    check_length(route, framing.content_length.unwrap_or(0), settings)?;
    Ok(route)
}

#[inline(always)]
pub fn check_length(route: Route, len: u64, settings: &Settings) -> Result<(), Fault<'static>> {
    match route {
        Route::WithoutBody(_) if len > 0 => Err(Fault::new(
            Reason::MethodNotAllowed,
            "only a POST may have a body, unless its Content-Length is 0",
        )),
        Route::Message if len > settings.body_limit => {
            Err(Fault::new(Reason::BodyTooLarge, "the limit is {number} bytes")
                .number(settings.body_limit))
        }
        _ => Ok(()),
    }
}

/// A server that decodes UTF-7, gzip or a form would read another body than we do, and one behind
/// a hop that strips a header would see other headers.
#[inline(always)]
fn check_representation<'f>(framing: &Framing<'f>) -> Result<(), Fault<'f>> {
    if framing.content_types != 1 || !is_json(framing.content_type) {
        let detail = match framing.content_types {
            0 => "{subject} is missing",
            1 => "{subject} is '{header}', not application/json in UTF-8",
            _ => "{subject} was sent more than once",
        };
        let sent = trim(framing.content_type);
        return Err(Fault::new(Reason::UnsupportedContentType, detail)
            .subject("Content-Type")
            .header(sent));
    }
    if let Some(encoding) = framing.encoding {
        let fault = Fault::new(Reason::UnsupportedContentEncoding, "{subject} is '{header}'");
        return Err(fault.subject("Content-Encoding").header(encoding));
    }
    match framing.hop_by_hop {
        Some(name) => Err(Fault::new(Reason::HopByHopHeader, "{subject}").subject(name)),
        None => Ok(()),
    }
}

/// A `Content-Length`. Framing is the caller's job, so a malformed one just tells us nothing.
#[inline(always)]
fn parse_length(value: &[u8]) -> Option<u64> {
    value.first()?;
    value.iter().try_fold(0_u64, |sum, &digit| {
        Some(sum.saturating_mul(10).saturating_add(char::from(digit).to_digit(10)?.into()))
    })
}
