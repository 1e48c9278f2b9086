//! Values for the labels of metrics. A client can invent any number of names, and each would be a
//! time series of its own, so only known names become labels.

use crate::Pass;

/// OpenTelemetry's value for all that is not known.
const OTHER: &str = "_OTHER";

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

/// The verified method if MCP defines it, or else `_OTHER`.
pub fn method_label(pass: &Pass<'_>) -> Option<&'static str> {
    let method = pass.method()?;
    Some(METHODS.iter().find(|&&known| known == method).unwrap_or(&OTHER))
}
