//! The second stage: validates the body as JSON, and locates the values that the judge will need.
//!
//! Which arguments those are depends on the tool, so this is also where the tool is chosen.

pub mod envelope;

use self::envelope::{ARGUMENTS, ID, METHOD, TOOL_NAME};
use crate::catalog::{Catalog, Tool};
use crate::header::trim;
use crate::json::{self, Found, Kind, LOOK_ALIKE_FACTOR, Limits, Reader};
use crate::limits::MAX_VALUE_LEN;
use crate::settings::MAX_NAME_LEN;
use crate::spelling;
use crate::words::rarely;

pub struct Locator<'a> {
    reader: Reader<'a>,
    catalog: &'a Catalog<'a>,
    /// `None` until a header or the body has named one.
    tool: Option<Tool<'a>>,
}

/// What the reader must look at.
pub fn limits(catalog: &Catalog<'_>) -> Limits {
    let key_len = LOOK_ALIKE_FACTOR * catalog.census().longest_key.max(MAX_NAME_LEN);
    Limits { key_len, string_len: MAX_VALUE_LEN, verbatim: ID }
}

impl<'a> Locator<'a> {
    #[inline(always)]
    pub fn new(reader: Reader<'a>, catalog: &'a Catalog<'a>) -> Self {
        Self { reader, catalog, tool: None }
    }

    /// Takes the tool from `Mcp-Name`. The judge will refuse a body that names another.
    #[inline(never)]
    pub fn expect(&mut self, name: &[u8]) {
        let mut text = name;
        if let [b'=' | ..=b' ', ..] | [.., ..=b' '] = name {
            rarely();
            text = trim(name);
            if spelling::looks_encoded(text) {
                let Some(decoded) = spelling::decode(text, self.reader.found.split().1) else {
                    return;
                };
                text = decoded;
            }
        }
        let tool = self.catalog.tool(text);
        self.watch(tool);
    }

    #[inline(always)]
    fn watch(&mut self, tool: Tool<'a>) {
        self.reader.graft(tool.arguments());
        self.tool = Some(tool);
    }

    #[inline(never)]
    pub fn feed(&mut self, chunk: &[u8]) {
        let Self { reader, catalog, tool } = self;
        reader.feed(chunk, |reader| {
            *tool = tool_in_body(catalog, &reader.found);
            reader.graft(tool.unwrap_or(Tool::UNKNOWN).arguments());
        });
    }

    /// Ends the body, and chooses the tool if that is still open.
    ///
    /// Returns whether the arguments came before the name of their tool, and so went by unwatched.
    #[inline]
    pub fn finish(&mut self) -> bool {
        self.reader.finish();
        self.tool.is_none() && self.reader.found.has(TOOL_NAME) && self.choose_late()
    }

    #[inline(never)]
    fn choose_late(&mut self) -> bool {
        let found = &self.reader.found;
        let Some(tool) = tool_in_body(self.catalog, found) else { return false };
        let is_call = found.text(found.value(METHOD).span) == b"tools/call";
        let has_missed = is_call && tool.param_count() > 0 && found.kind(ARGUMENTS) == Kind::Object;
        self.watch(tool);
        has_missed && self.reader.error.is_none()
    }

    /// Makes ready for a second reading, in which the tool is known from the start.
    #[cold]
    pub fn restart(&mut self) {
        self.reader.restart();
        self.watch(self.tool());
    }

    #[inline]
    pub fn tool(&self) -> Tool<'a> {
        self.tool.unwrap_or(Tool::UNKNOWN)
    }

    #[inline]
    pub fn error(&self) -> Option<json::Error> {
        self.reader.error
    }

    /// Whether the body names the tool whose arguments were watched.
    pub fn names_its_tool(&self) -> bool {
        tool_in_body(self.catalog, &self.reader.found).zip(self.tool).is_some_and(|(a, b)| a.is(b))
    }

    #[inline]
    pub fn found(&mut self) -> &mut Found<'a> {
        &mut self.reader.found
    }
}

#[inline(never)]
fn tool_in_body<'a>(catalog: &'a Catalog<'a>, found: &Found<'_>) -> Option<Tool<'a>> {
    let name = found.value(TOOL_NAME);
    name.kind.is_string().then(|| catalog.tool(found.text(name.span)))
}
