//! Validates a tool's result against its `outputSchema`.

use std::boxed::Box;
use std::format;
use std::string::{String, ToString};
use std::sync::OnceLock;

use jsonschema::{Keyword, ValidationError, Validator};
use serde_json::Value;
use serde_json::value::RawValue;

use super::json::parse_lossy;

/// An `outputSchema`, compiled when it is first needed: most tools in a list are never called.
pub(super) struct OutputSchema {
    json: Box<RawValue>,
    compiled: OnceLock<Result<(Value, Validator), String>>,
}

impl OutputSchema {
    pub fn new(json: Box<RawValue>) -> Self {
        Self { json, compiled: OnceLock::new() }
    }

    /// Checks a result's `structuredContent`, and says what is wrong with it.
    pub fn check(&self, content: Option<&RawValue>) -> Result<(), String> {
        let content = content.ok_or("the result has no structuredContent")?;
        let compiled = self.compiled.get_or_init(|| self.compile()).as_ref();
        let (schema, validator) = compiled.map_err(|e| format!("the schema is unusable: {e}"))?;
        let content: Value =
            parse_lossy(content).map_err(|e| format!("structuredContent is unreadable: {e}"))?;
        if validator.is_valid(&content) {
            return Ok(());
        }
        let fits_no_branch = || "structuredContent breaks an anyOf or a oneOf".into();
        Err(first_breach(schema, &content).unwrap_or_else(fits_no_branch))
    }

    fn compile(&self) -> Result<(Value, Validator), String> {
        let schema: Value = parse_lossy(&self.json).map_err(|error| error.to_string())?;
        // Offline, whichever features another crate in the build turns on for `jsonschema`.
        let validator = jsonschema::options().offline().build(&schema);
        Ok((schema, validator.map_err(|error| error.to_string())?))
    }
}

/// `is_valid` remembers what each reference gave, but an error explains every branch anew. With
/// references, 2 KB of nested `anyOf` would exhaust memory, so there branches go unexplained.
fn first_breach(schema: &Value, content: &Value) -> Option<String> {
    let mut options = jsonschema::options().offline();
    let text = schema.to_string();
    if ["$ref", "$dynamicRef", "$recursiveRef"].iter().any(|keyword| text.contains(keyword)) {
        for keyword in ["anyOf", "oneOf"] {
            options = options.with_keyword(keyword, |_, _, _| Ok(Box::new(Ignored)));
        }
    }
    let error = options.build(schema).ok()?.validate(content).err()?;
    // Masked, because a value can be so long that it hides what is wrong with it.
    Some(format!("structuredContent{}: {}", error.instance_path(), error.masked()))
}

struct Ignored;

impl<'i> Keyword<'i> for Ignored {
    fn validate(&self, _: &'i Value) -> Result<(), ValidationError<'i>> {
        Ok(())
    }

    fn is_valid(&self, _: &'i Value) -> bool {
        true
    }
}
