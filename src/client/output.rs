//! Validates a tool's result against its `outputSchema`.

use std::format;
use std::string::String;

use serde_json::value::RawValue;

use super::json::parse_lossy;
use super::schema::{Failure, validate};

/// Checks a result's `structuredContent`, and says what is wrong with it.
pub(super) fn check_output(schema: &RawValue, content: Option<&RawValue>) -> Result<(), String> {
    let content = content.ok_or("the result has no structuredContent")?;
    let schema = parse_lossy(schema).map_err(|error| format!("the schema is unusable: {error}"))?;
    let value = parse_lossy(content)
        .map_err(|error| format!("structuredContent is unreadable: {error}"))?;
    validate(schema, value, content.get().len()).map_err(|failure| match failure {
        Failure::Breach { at, rule } => format!("structuredContent{at} {rule}"),
        Failure::Unusable(cause) => format!("the schema is unusable: {cause}"),
    })
}
