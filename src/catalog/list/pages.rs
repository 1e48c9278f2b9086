//! Finds the tools in a file, through whatever wraps them.

use std::num::NonZeroUsize;
use std::string::{String, ToString};
use std::vec::Vec;
use std::{fmt, format, iter};

use serde_json::value::RawValue;
use sse_core::{SseDecoder, SseEvent};

use super::raw;
use crate::limits::MAX_TOOL_LIST_LEN;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Why a text is no tool list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError(String);

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for LoadError {}

/// Calls `visit` with each entry of each page, and returns the last page's `nextCursor`.
pub fn for_each_tool(
    bytes: &[u8],
    visit: impl FnMut(&RawValue),
) -> Result<Option<String>, LoadError> {
    if bytes.len() > MAX_TOOL_LIST_LEN {
        return Err(LoadError(format!(
            "the tool list is larger than {} MiB",
            MAX_TOOL_LIST_LEN >> 20
        )));
    }
    let text = str::from_utf8(bytes).map_err(|error| {
        LoadError(format!(
            "the tool list must be saved as UTF-8, not UTF-16 or a code page: {error}"
        ))
    })?;
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);

    let mut pages = Pages { visit, found: false, next_cursor: None };
    match text.trim_ascii_start().chars().next() {
        None => return Err(LoadError("the tool list is empty".into())),
        Some('{' | '[') => pages.read_texts(text, format_args!("the tool list"))?,
        Some(_) => {
            for (data, number) in event_data(text)?.iter().zip(1..) {
                pages.read_texts(data, format_args!("event {number} of the tool list"))?;
            }
        }
    }
    if pages.found { Ok(pages.next_cursor) } else { Err(no_tools()) }
}

/// The data of each server-sent event. A saved stream may lack its last blank line.
fn event_data(stream: &str) -> Result<Vec<String>, LoadError> {
    let stream = stream.replace(&format!("\n{BYTE_ORDER_MARK}"), "\n") + "\n\n";
    let (mut decoder, mut rest) = (SseDecoder::with_limit(NonZeroUsize::MAX), stream.as_bytes());
    let data =
        |event| if let Ok(SseEvent::Message(event)) = event { Some(event.data) } else { None };
    let events: Vec<_> = iter::from_fn(|| decoder.next(&mut rest)).filter_map(data).collect();
    if events.is_empty() {
        let start: String = stream.trim_ascii().chars().take(20).collect();
        let cause = "the tool list is neither JSON nor an SSE reply";
        return Err(LoadError(format!("{cause}: it starts with {start:?}")));
    }
    // The decoder passes over such a line, and so would lose a page.
    match stream.lines().zip(1..).find(|(line, _)| line.trim_start().starts_with(['{', '['])) {
        Some((_, number)) => Err(LoadError(format!(
            "the tool list is an SSE reply, but the JSON on line {number} lacks its `data:`"
        ))),
        None => Ok(events),
    }
}

struct Pages<F> {
    visit: F,
    found: bool,
    next_cursor: Option<String>,
}

impl<F: FnMut(&RawValue)> Pages<F> {
    /// Files that were joined may each have brought a byte order mark.
    fn read_texts(&mut self, mut texts: &str, place: fmt::Arguments<'_>) -> Result<(), LoadError> {
        let values_in = |texts| serde_json::Deserializer::from_str(texts).into_iter();
        let mut values = values_in(texts);
        while let Some(value) = values.next() {
            let invalid = |error| LoadError(format!("{place} is not valid JSON: {error}"));
            self.read_value(value.map_err(invalid)?)?;
            let rest = texts[values.byte_offset()..].trim_ascii_start();
            if let Some(next_file) = rest.strip_prefix(BYTE_ORDER_MARK) {
                (texts, values) = (next_file, values_in(next_file));
            }
        }
        Ok(())
    }

    fn read_value(&mut self, value: &RawValue) -> Result<(), LoadError> {
        let Some(items) = raw::array(value) else { return self.read_message(value) };
        self.found |= items.is_empty();
        for item in items {
            match raw::array(item) {
                Some(tools) => self.read_tools(&tools, None),
                None if is_message(item) => self.read_message(item)?,
                None => self.read_tools(&[item], None),
            }
        }
        Ok(())
    }

    /// Reads a response, its result, or one of the notifications that may come before it.
    fn read_message(&mut self, value: &RawValue) -> Result<(), LoadError> {
        let message = raw::Object::of(value).ok_or_else(no_tools)?;
        let result = match (message.get("result"), message.get("error")) {
            (Some(result), _) if result.get() != "null" => {
                raw::Object::of(result).ok_or_else(no_tools)?
            }
            (_, Some(error)) => return Err(server_error(error)),
            _ if message.get("method").is_some() => return Ok(()),
            _ => message,
        };
        let tools = result.get("tools").and_then(raw::array).ok_or_else(no_tools)?;
        self.read_tools(
            &tools,
            result.get_spelled("nextCursor", "next_cursor").and_then(raw::string),
        );
        Ok(())
    }

    fn read_tools(&mut self, tools: &[&RawValue], next_cursor: Option<String>) {
        tools.iter().copied().for_each(&mut self.visit);
        (self.found, self.next_cursor) = (true, next_cursor);
    }
}

fn is_message(value: &RawValue) -> bool {
    raw::Object::of(value).is_some_and(|object| {
        object.get("name").is_none()
            && ["jsonrpc", "result", "tools"].iter().any(|key| object.get(key).is_some())
    })
}

fn no_tools() -> LoadError {
    LoadError(
        "expected a tools/list response, its result, an array of tools or a saved SSE reply"
            .to_string(),
    )
}

fn server_error(error: &RawValue) -> LoadError {
    let message = raw::Object::of(error).and_then(|error| raw::string(error.get("message")?));
    let shown: String = message.as_deref().unwrap_or(error.get()).chars().take(200).collect();
    LoadError(format!("this is a server's error, not a tool list: {shown:?}"))
}
