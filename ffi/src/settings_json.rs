//! Settings as one JSON object, which is how Envoy hands over a filter's configuration.

use serde_json::{Map, Value};

use crate::result::*;
use crate::settings::mhg_settings;
use crate::text::{self, mhg_buffer, mhg_str};

/// Sets each member of a JSON object as mhg_settings_set does, all or none. A value is a string, a
/// number, true (on), false (off) or a list of these. Blank text sets nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_settings_set_json(
    settings: Option<&mut mhg_settings>,
    json: mhg_str,
    mut error: Option<&mut mhg_buffer>,
) -> mhg_result {
    code_of(|| {
        let options = required(settings)?.options_mut()?;
        // SAFETY: the header's contract.
        let members = members(unsafe { json.bytes() }?).map_err(|cause| {
            // SAFETY: the header's contract.
            unsafe { text::write(error.as_deref_mut(), cause.bytes()) };
            MHG_ERROR_SETTING
        })?;

        let mut draft = options.clone();
        for (name, value) in members {
            // SAFETY: the header's contract.
            match unsafe { draft.set(name.as_bytes(), value.as_bytes(), error.as_deref_mut()) } {
                MHG_OK => {}
                failure => return Err(failure),
            }
        }
        *options = draft;
        Ok(MHG_OK)
    })
}

fn members(json: &[u8]) -> Result<Vec<(String, String)>, String> {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    if json.trim_ascii().is_empty() {
        return Ok(Vec::new());
    }
    let object: Map<String, Value> = serde_json::from_slice(json)
        .map_err(|cause| format!("the settings must be a JSON object: {cause}"))?;
    let member = |(name, value)| match as_text(&value) {
        Some(text) => Ok((name, text)),
        None => Err(format!("{name:?} must be a string, a number, a boolean or a list of these")),
    };
    object.into_iter().map(member).collect()
}

fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        // Protobuf has only doubles, and may write a size as 1.6777216e+07.
        Value::Number(number) => number.as_f64().map(|number| number.to_string()),
        // YAML reads a bare `on` or `off` as a boolean.
        Value::Bool(switch) => Some(if *switch { "on" } else { "off" }.into()),
        Value::Array(items) => {
            Some(items.iter().map(as_text).collect::<Option<Vec<_>>>()?.join(","))
        }
        Value::Null | Value::Object(_) => None,
    }
}
