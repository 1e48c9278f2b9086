//! Why the proxy itself, and not the guard, could not serve a request.

use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderValue, Response, StatusCode};
use serde_json::Value;

const INVALID_REQUEST: i32 = -32600;
const INTERNAL_ERROR: i32 = -32603;

#[derive(Clone, Debug)]
pub enum Trouble {
    BadTarget,
    BadHost,
    BrokenBody,
    SlowBody,
    TransferCoding,
    /// With the cause, which is for the log alone.
    Upstream(String),
    TooManyConnections,
    TooManyRequests,
    OverBudget,
    /// With the cause, in words that a stranger may read.
    NoToolList(String),
}

impl Trouble {
    /// Its name in logs and metrics, its status, and what the client is told.
    fn row(&self) -> (&'static str, u16, &'static str) {
        match self {
            Self::BadTarget => (
                "bad_target",
                400,
                "The request's target must be a path, and CONNECT is not served",
            ),
            Self::BadHost => {
                ("bad_host", 400, "The request must have one Host, as HOST or HOST:PORT")
            }
            Self::BrokenBody => {
                ("broken_body", 400, "The body broke off, or its framing is broken")
            }
            Self::SlowBody => {
                ("body_timeout", 408, "The body did not arrive within --body-timeout")
            }
            Self::TransferCoding => {
                ("transfer_coding", 501, "The only Transfer-Encoding that is served is chunked")
            }
            Self::Upstream(_) => (
                "upstream_failed",
                502,
                "The MCP server cannot be reached, or gave no valid answer; the guard's log has \
                 the cause",
            ),
            Self::TooManyConnections => {
                ("too_many_connections", 503, "The guard has reached --max-connections; try again")
            }
            Self::TooManyRequests => (
                "too_many_requests",
                503,
                "As many requests are under way as --max-connections allows; try again",
            ),
            Self::OverBudget => (
                "over_budget",
                503,
                "The guard holds as many bodies as --body-budget allows; try again",
            ),
            Self::NoToolList(_) => (
                "no_tool_list",
                503,
                "The guard cannot check a tool call until it has listed the server's tools. If \
                 this lasts, its operator must mend --upstream, give -H with credentials, or give \
                 --tools. The cause: ",
            ),
        }
    }

    pub fn name(&self) -> &'static str {
        self.row().0
    }

    pub fn status(&self) -> StatusCode {
        self.row().1.try_into().unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    pub fn cause(&self) -> Option<&str> {
        match self {
            Self::Upstream(cause) | Self::NoToolList(cause) => Some(cause),
            _ => None,
        }
    }

    /// Whether the next request's start is unknown, in HTTP/1.
    pub fn breaks_connection(&self) -> bool {
        matches!(self, Self::BrokenBody | Self::SlowBody | Self::TransferCoding | Self::BadTarget)
    }

    /// A JSON-RPC error. `id` is a JSON token.
    pub fn answer(&self, id: &str) -> Response<String> {
        let status = self.status();
        let code = if status.is_client_error() { INVALID_REQUEST } else { INTERNAL_ERROR };
        let cause = if let Self::NoToolList(cause) = self { cause.as_str() } else { "" };
        let message = Value::from([self.row().2, cause].concat());
        let mut response = Response::new(format!(
            r#"{{"jsonrpc":"2.0","id":{id},"error":{{"code":{code},"message":{message}}}}}"#
        ));
        *response.status_mut() = status;
        let headers = response.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if status == StatusCode::SERVICE_UNAVAILABLE {
            headers.insert(RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }
}

impl std::fmt::Display for Trouble {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

impl std::error::Error for Trouble {}
