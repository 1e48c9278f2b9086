//! Takes the data out of server-sent events (WHATWG HTML, "Parsing an event stream").

use std::string::String;
use std::vec::Vec;

/// The data of each event that has any. A saved stream may lack its last blank line.
pub fn event_data(stream: &str) -> Vec<String> {
    let mut events = Vec::new();
    let mut data = String::new();
    for line in stream.lines().flat_map(|line| line.split('\r')).chain([""]) {
        if let Some(value) = line.strip_prefix("data:") {
            data.push_str(value.strip_prefix(' ').unwrap_or(value));
            data.push('\n');
        } else if line.is_empty() {
            events.push(core::mem::take(&mut data));
        }
    }
    events.retain(|data| !data.trim_ascii().is_empty());
    events
}
