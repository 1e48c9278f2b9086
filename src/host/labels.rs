//! Values for the labels of metrics. A client can invent any number of names, and each would be a
//! time series of its own, so only known names become labels.

/// OpenTelemetry's value for all that is not known.
pub(crate) const OTHER: &str = "_OTHER";

/// What a client may send in some revision of MCP, the most frequent first.
const METHODS: [&str; 24] = [
    "tools/call",
    "tools/list",
    "server/discover",
    "initialize",
    "ping",
    "resources/read",
    "resources/list",
    "resources/templates/list",
    "resources/subscribe",
    "resources/unsubscribe",
    "prompts/get",
    "prompts/list",
    "completion/complete",
    "subscriptions/listen",
    "logging/setLevel",
    "tasks/get",
    "tasks/update",
    "tasks/cancel",
    "tasks/result",
    "tasks/list",
    "notifications/initialized",
    "notifications/cancelled",
    "notifications/progress",
    "notifications/roots/list_changed",
];

/// The method if MCP defines it, or else `_OTHER`.
pub fn method_label(method: &[u8]) -> &'static str {
    METHODS.iter().find(|known| known.as_bytes() == method).unwrap_or(&OTHER)
}
