//! Finds the tools in a file, through whatever wraps them.

use std::num::NonZeroUsize;
use std::string::{String, ToString};
use std::{fmt, format, iter};

use serde_json::value::RawValue;
use sse_core::{SseDecoder, SseEvent};

use super::json::{Document, Value};
use crate::limits::MAX_TOOL_LIST_LEN;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Why a text is no tool list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError(String);

impl LoadError {
    /// Taken for an empty list, such a file would replace the last good catalog.
    pub(super) fn only_nameless(first_entry: &str) -> Self {
        let cause = "the tool list has entries, but none is an object with a name";
        Self(format!("{cause}: the first starts with {first_entry:?}"))
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for LoadError {}

/// Calls `visit` with each entry of each page, and returns the last page's `nextCursor`.
pub fn for_each_entry(
    bytes: &[u8],
    visit: impl FnMut(Value<'_>),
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
        Some(_) => pages.read_events(text)?,
    }
    if pages.found { Ok(pages.next_cursor) } else { Err(no_tools()) }
}

/// As much of a text as a message needs to show what it is.
pub fn excerpt(text: &str) -> String {
    text.trim_ascii().chars().take(40).collect()
}

struct Pages<F> {
    visit: F,
    found: bool,
    next_cursor: Option<String>,
}

impl<F: FnMut(Value<'_>)> Pages<F> {
    fn read_events(&mut self, stream: &str) -> Result<(), LoadError> {
        let (mut decoder, mut events) = (SseDecoder::with_limit(NonZeroUsize::MAX), 0);
        // Joined files may each have a byte order mark, and the last may lack its blank line.
        let files = stream.split("\n\u{feff}").flat_map(|file| [file, "\n"]);
        for mut rest in files.chain(["\n"]).map(str::as_bytes) {
            for event in iter::from_fn(|| decoder.next(&mut rest)) {
                if let Ok(SseEvent::Message(event)) = event {
                    events += 1;
                    self.read_texts(&event.data, format_args!("event {events} of the tool list"))?;
                }
            }
        }
        if events == 0 {
            let cause = "the tool list is neither JSON nor an SSE reply";
            return Err(LoadError(format!("{cause}: it starts with {:?}", excerpt(stream))));
        }
        // The decoder passes over such a line, and so would lose a page.
        let is_json = |line: &str| {
            line.trim_start_matches(BYTE_ORDER_MARK).trim_start().starts_with(['{', '['])
        };
        match stream.lines().zip(1..).find(|(line, _)| is_json(line)) {
            Some((_, number)) => Err(LoadError(format!(
                "the tool list is an SSE reply, but the JSON on line {number} lacks its `data:`"
            ))),
            None => Ok(()),
        }
    }

    /// Files that were joined may each have brought a byte order mark.
    fn read_texts(&mut self, mut texts: &str, place: fmt::Arguments<'_>) -> Result<(), LoadError> {
        let values_in = |texts| serde_json::Deserializer::from_str(texts).into_iter::<&RawValue>();
        let mut values = values_in(texts);
        while let Some(value) = values.next() {
            let invalid = |error| LoadError(format!("{place} is not valid JSON: {error}"));
            self.read_value(Document::new(value.map_err(invalid)?.get()).root())?;
            let rest = texts[values.byte_offset()..].trim_ascii_start();
            if let Some(next_file) = rest.strip_prefix(BYTE_ORDER_MARK) {
                (texts, values) = (next_file, values_in(next_file));
            }
        }
        Ok(())
    }

    fn read_value(&mut self, value: Value<'_>) -> Result<(), LoadError> {
        let Some(items) = value.array() else { return self.read_message(value) };
        let mut items = items.peekable();
        self.found |= items.peek().is_none();
        for item in items {
            if is_message(item) {
                self.read_message(item)?;
            } else {
                self.read_entries(item.each(), None);
            }
        }
        Ok(())
    }

    /// Reads a response, its result, or one of the notifications that may come before it.
    fn read_message(&mut self, value: Value<'_>) -> Result<(), LoadError> {
        let message = value.object().ok_or_else(no_tools)?;
        let result = match (message.get("result"), message.get("error")) {
            (Some(result), _) if !result.is_null() => result.object().ok_or_else(no_tools)?,
            (_, Some(error)) => return Err(server_error(error)),
            _ if message.get("method").is_some() => return Ok(()),
            _ => message,
        };
        let entries = result.get("tools").and_then(Value::array).ok_or_else(no_tools)?;
        let next_cursor = result.get_spelled("nextCursor", "next_cursor").and_then(Value::string);
        self.read_entries(entries, next_cursor.map(String::from));
        Ok(())
    }

    fn read_entries<'j>(
        &mut self,
        entries: impl Iterator<Item = Value<'j>>,
        next_cursor: Option<String>,
    ) {
        entries.for_each(&mut self.visit);
        (self.found, self.next_cursor) = (true, next_cursor);
    }
}

fn is_message(value: Value<'_>) -> bool {
    value.object().is_some_and(|object| {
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

fn server_error(error: Value<'_>) -> LoadError {
    let message = error.object().and_then(|error| error.get("message")?.string());
    let shown: String = message.as_deref().unwrap_or(error.text).chars().take(200).collect();
    LoadError(format!("this is a server's error, not a tool list: {shown:?}"))
}
