//! The bodies to time, each with true headers.

use std::path::Path;
use std::{fs, io};

pub use crate::generate::{call, neighbours, shapes as generated};
use crate::request::Request;

/// The seed of the recorded figures.
pub const SEED: u64 = 7;

/// The calls of a varied shape: too many for a branch predictor to learn.
pub const CALLS: usize = 2048;

/// One kind of request: a single body, or many different ones.
pub struct Shape {
    /// Such as `call.last`, where `_meta` comes last.
    pub name: String,
    /// The requests, which are checked in turn.
    pub requests: Vec<Request>,
}

impl Shape {
    /// The bytes of all its bodies.
    pub fn bytes(&self) -> usize {
        self.requests.iter().map(|request| request.body().len()).sum()
    }
}

/// Reads a folder of bodies.
///
/// Each line of its `manifest.tsv` has a file's name, then its method, name, version and region,
/// with `-` for none. A `.jsonl` file has a body on each line.
pub fn load(folder: &Path) -> io::Result<Vec<Shape>> {
    let names = ["Mcp-Method", "Mcp-Name", "MCP-Protocol-Version", "Mcp-Param-Region"];
    let manifest = fs::read_to_string(folder.join("manifest.tsv"))?;
    let rows = manifest.lines().filter_map(|row| row.split_once('\t'));
    rows.map(|(file, values)| {
        let headers: Vec<_> =
            names.into_iter().zip(values.split('\t')).filter(|&(_, value)| value != "-").collect();
        let text = fs::read_to_string(folder.join(file))?;
        let (name, extension) = file.rsplit_once('.').unwrap_or((file, ""));
        let bodies = if extension == "jsonl" { text.lines().collect() } else { vec![&*text] };
        let requests =
            bodies.into_iter().map(|body| Request::new(&headers, body.as_bytes())).collect();
        Ok(Shape { name: name.into(), requests })
    })
    .collect()
}
