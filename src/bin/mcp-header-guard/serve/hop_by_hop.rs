//! The headers that belong to one connection, and that no proxy passes on (RFC 9110, 7.6.1).

use http::header::{
    CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, HOST, ORIGIN, PROXY_AUTHENTICATE,
    PROXY_AUTHORIZATION, TE, TRANSFER_ENCODING, UPGRADE,
};
use http::{HeaderMap, HeaderName};

/// Whether the body is plain or chunked. hyper undoes no other transfer coding.
pub fn is_plainly_framed(headers: &HeaderMap) -> bool {
    let mut codings = headers.get_all(TRANSFER_ENCODING).iter();
    codings.next().is_none_or(|coding| coding.as_bytes().eq_ignore_ascii_case(b"chunked"))
        && codings.next().is_none()
}

/// Removes them, and leaves it to hyper to frame the body anew.
pub fn remove(headers: &mut HeaderMap) {
    let mut doomed: Vec<HeaderName> =
        headers.keys().filter(|name| is_hop_by_hop(name)).cloned().collect();
    if doomed.is_empty() {
        return;
    }
    if doomed.contains(&TRANSFER_ENCODING) {
        doomed.push(CONTENT_LENGTH);
    }
    let named = headers.get_all(CONNECTION).iter();
    let named = named.flat_map(|value| value.as_bytes().split(|&byte| byte == b','));
    let named = named.map(<[u8]>::trim_ascii).filter(|&name| name != b"keep-alive");
    let named = named.filter_map(|name| HeaderName::from_bytes(name).ok());
    // Without these, the server would read another request than the guard did, or skip a check.
    doomed
        .extend(named.filter(|name| ![HOST, ORIGIN, CONTENT_TYPE, CONTENT_LENGTH].contains(name)));
    doomed.iter().for_each(|name| _ = headers.remove(name));
}

fn is_hop_by_hop(name: &HeaderName) -> bool {
    match *name {
        CONNECTION | TE | TRANSFER_ENCODING | UPGRADE => true,
        PROXY_AUTHENTICATE | PROXY_AUTHORIZATION => true,
        _ => matches!(name.as_str(), "keep-alive" | "proxy-connection" | "http2-settings"),
    }
}
