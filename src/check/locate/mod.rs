//! The second stage: validates the body as JSON, and locates the values that the judge will need.
//!
//! Which arguments those are depends on the tool, so this is also where the tool is chosen.

pub mod envelope;

use self::envelope::{ARGUMENTS, ID, METHOD, TOOL_NAME};
use super::headers::{Line, Status};
use super::rules::Rules;
use crate::catalog::{Catalog, Tool};
use crate::header::trim;
use crate::json::{self, Found, Kind, LOOK_ALIKE_FACTOR, Limits, Reader};
use crate::settings::MAX_NAME_LEN;
use crate::spelling;

pub struct Locator<'a> {
    reader: Reader<'a>,
    catalog: &'a Catalog<'a>,
    /// `None` until a header or the body has named one.
    tool: Option<Tool<'a>>,
}

/// How a reading of the body ended.
pub enum Ending<'a> {
    /// All has been located, for a call of this tool.
    Located(Tool<'a>),
    /// The arguments came before the name of their tool, and so went by unwatched.
    MissedArguments(Tool<'a>),
}

/// What the reader must keep, if no value matters beyond `value_len` bytes.
#[inline]
pub fn limits(catalog: &Catalog<'_>, value_len: usize) -> Limits {
    let census = catalog.census();
    let key_len = LOOK_ALIKE_FACTOR * census.longest_key.max(MAX_NAME_LEN);
    Limits { grafted_keys: census.most_keys, key_len, value_len, verbatim: ID }
}

impl<'a> Locator<'a> {
    /// Returns `None` if the storage is too small for any body.
    #[inline(always)]
    pub fn new(
        rules: &'a Rules<'a>,
        name: Line<'_>,
        value_len: usize,
        storage: &'a mut [u8],
    ) -> Option<Self> {
        let Rules { settings, catalog, envelope } = rules;
        let reader =
            Reader::new(envelope.tree(), limits(catalog, value_len), settings.backend, storage)?;
        let mut locator = Self { reader, catalog, tool: None };
        if name.status == Status::Sent {
            locator.expect(name.value);
        }
        Some(locator)
    }

    /// Takes the tool from `Mcp-Name`. The judge will refuse a body that names another.
    #[inline(never)]
    fn expect(&mut self, name: &[u8]) {
        let (sent, (_, free)) = (trim(name), self.reader.found.split());
        let text =
            if spelling::looks_encoded(sent) { spelling::decode(sent, free) } else { Some(sent) };
        if let Some(tool) = text.map(|text| self.catalog.tool(text)) {
            self.watch(tool);
        }
    }

    #[inline]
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

    #[inline]
    pub fn finish(&mut self) -> Result<Ending<'a>, json::Error> {
        self.reader.finish()?;
        if let Some(tool) = self.tool {
            return Ok(Ending::Located(tool));
        }
        let found = &self.reader.found;
        let tool = tool_in_body(self.catalog, found).unwrap_or(Tool::UNKNOWN);
        let is_call = found.text(found.value(METHOD).span) == b"tools/call";
        let has_missed = is_call && tool.param_count() > 0 && found.kind(ARGUMENTS) == Kind::Object;
        self.watch(tool);
        Ok(if has_missed { Ending::MissedArguments(tool) } else { Ending::Located(tool) })
    }

    /// Makes ready for a second reading, in which the tool is known from the start.
    #[cold]
    pub fn restart(&mut self, tool: Tool<'a>) {
        self.reader.restart();
        self.watch(tool);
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

#[inline]
fn tool_in_body<'a>(catalog: &'a Catalog<'a>, found: &Found<'_>) -> Option<Tool<'a>> {
    let name = found.value(TOOL_NAME);
    name.kind.is_string().then(|| catalog.tool(found.text(name.span)))
}
