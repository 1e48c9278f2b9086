//! Every reason for a refusal, with its stable name, status and JSON-RPC code.

macro_rules! reasons {
    ($($variant:ident $name:literal $status:literal $code:literal $summary:literal $advice:literal)*) => {
        /// Why a request was refused.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Reason {
            $(#[doc = concat!($summary, " (", $status, ", ", $code, ").")] $variant,)*
        }

        impl Reason {
            /// Every reason, in the order of the steps that give them.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// A stable name for logs and metrics, such as `header_mismatch`.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The HTTP status.
            pub const fn status(self) -> u16 {
                match self { $(Self::$variant => $status,)* }
            }

            /// The JSON-RPC error code.
            pub const fn code(self) -> i32 {
                match self { $(Self::$variant => $code,)* }
            }

            /// What a person can do about it.
            pub const fn advice(self) -> &'static str {
                match self { $(Self::$variant => $advice,)* }
            }

            /// How a message starts.
            pub(super) const fn summary(self) -> &'static str {
                match self { $(Self::$variant => $summary,)* }
            }

            /// A reply that needs no storage.
            pub(super) const fn bare_reply(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!(
                        r#"{"jsonrpc":"2.0","id":null,"error":{"code":"#, $code, r#","message":""#, $summary, r#""}}"#
                    ),)*
                }
            }
        }
    };
}

reasons! {
    MethodNotAllowed "method_not_allowed" 405 -32600 "HTTP method not allowed"
        "Send each message with POST. GET and DELETE serve legacy sessions. They, HEAD and OPTIONS have no body."
    UnsupportedContentType "unsupported_content_type" 415 -32600 "Unsupported Content-Type"
        "Send one Content-Type: application/json, with no charset other than utf-8."
    UnsupportedContentEncoding "unsupported_content_encoding" 415 -32600 "Unsupported Content-Encoding"
        "Send the body uncompressed."
    HopByHopHeader "hop_by_hop_header" 400 -32600 "Connection names an Mcp-* header"
        "Take it out of Connection: the next hop would strip it."
    McpTrailer "mcp_trailer" 400 -32600 "An Mcp-* trailer cannot be forwarded"
        "Send Mcp-* fields as headers, where they can be checked."
    ExpectationFailed "expectation_failed" 417 -32600 "The proxy cannot answer Expect: 100-continue"
        "Send the request again without Expect."
    UpgradeRefused "upgrade_refused" 403 -32600 "An upgrade would bypass the check"
        "Send the request without Upgrade."
    BodyTooLarge "body_too_large" 413 -32600 "Body too large"
        "Send less, or raise body_limit."
    InvalidJson "invalid_json" 400 -32700 "Parse error"
        "Send one JSON text (RFC 8259) in UTF-8."
    NestingTooDeep "nesting_too_deep" 400 -32600 "JSON nested too deeply"
        "Nest objects and arrays at most 1,024 levels deep."
    Batch "batch" 400 -32600 "Batches are not accepted"
        "Send each message in a POST of its own."
    InvalidEnvelope "invalid_envelope" 400 -32600 "Invalid JSON-RPC message"
        "Send one JSON-RPC 2.0 request, notification or response."
    DuplicateKey "duplicate_key" 400 -32600 "Duplicate key"
        "Send the key once: parsers differ on which one counts."
    LookAlikeKey "look_alike_key" 400 -32600 "Look-alike key"
        "Spell the key exactly, or rename the other: some parsers take one for the other."
    EscapedKey "escaped_key" 400 -32600 "Escaped key"
        "Write the key without backslash escapes: JSON.parse in some Node.js releases can lose it."
    HeaderMissing "header_missing" 400 -32020 "Header missing"
        "Send the header with the body's value, or let the derive setting fill it in."
    HeaderMismatch "header_mismatch" 400 -32020 "Header mismatch"
        "Make the header from the body that is sent."
    HeaderUnexpected "header_unexpected" 400 -32020 "Header without a value in the body"
        "Leave the header out when the body has no such value."
    HeaderRepeated "header_repeated" 400 -32020 "Header repeated"
        "Send the header once."
    HeaderLookAlike "header_look_alike" 400 -32020 "Look-alike header"
        "Remove the header that differs only in _ and -: CGI and WSGI servers merge the two."
    HeaderMalformed "header_malformed" 400 -32020 "Header malformed"
        "Send printable ASCII, or in Mcp-Name and Mcp-Param-* padded Base64 of UTF-8 as =?base64?...?=."
    HeaderTooLong "header_too_long" 400 -32020 "Header too long"
        "Keep a mirrored value within 8 KiB, as it stands in its header."
    ValueNotMirrorable "value_not_mirrorable" 400 -32020 "Invalid value"
        "Change the value as the message says: it must fit a header, and read the same in every server."
    HeaderUnverifiable "header_unverifiable" 400 -32020 "Header not usable as sent"
        "Send just the Mcp-* headers that the request needs, each in its plainest spelling: rules have already acted on them."
    UnsupportedVersion "unsupported_version" 400 -32022 "Unsupported protocol version"
        "Use a supported version, or see the versions and derive settings."
    UnexpectedResponse "unexpected_response" 400 -32600 "A modern client sends no responses"
        "Send a request or a notification."
    InvalidBodyVersion "invalid_body_version" 400 -32602 "Invalid protocol version in the body"
        "Give the version as a string in params._meta[\"io.modelcontextprotocol/protocolVersion\"]."
    InvalidName "invalid_name" 400 -32602 "The request names no target"
        "Give this method's name field in params, as a string."
    UnknownTool "unknown_tool" 400 -32602 "Unknown tool"
        "If the server has this tool, refresh the catalog with `tools fetch`, or set unknown_tools to pass."
    ToolBlocked "tool_blocked" 500 -32603 "The tool's definition cannot be enforced"
        "Mend the definition that was reported when the catalog loaded."
    StorageTooSmall "storage_too_small" 500 -32603 "The guard was lent too little storage"
        "Lend the check as many bytes as storage_len gives."
    Internal "internal_error" 500 -32603 "Internal error in the guard"
        "See the proxy's log. A program must feed, then finish, and feed the same body if asked again."
}

impl core::fmt::Display for Reason {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str(self.name())
    }
}
