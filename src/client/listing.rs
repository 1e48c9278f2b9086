//! Lists a server's tools, following its pages.

use std::borrow::ToOwned;
use std::collections::HashSet;
use std::format;
use std::string::{String, ToString};
use std::sync::Arc;
use std::time::Duration;
use std::vec::Vec;

use serde_json::value::RawValue;

use super::json::Object;
use super::message::{Message, Params};
use super::{Client, Error, Exchange, Reply, Request, Tools};
use crate::ToolList;

const PAGE_LIMIT: usize = 10_000;

/// A server's whole tool list.
#[derive(Debug)]
#[non_exhaustive]
pub struct Listing {
    /// The tools that a client may use, which the [`Client`] now holds too.
    pub tools: Arc<Tools>,
    /// Every definition as the server wrote it, invalid ones included, one a line, in an object's
    /// `tools`: a catalog for the guard.
    pub catalog_json: String,
    /// How long the list stays fresh: the least `ttlMs` of its pages, zero where there is none.
    pub ttl: Duration,
    /// Whether its `cacheScope` is `private`, so that another credential may see other tools.
    pub private: bool,
}

/// The exchange that [`Client::list_tools`] begins.
pub struct ListTools<'c> {
    page: Message<'c>,
    cursors: HashSet<String>,
    received: usize,
    definitions: Vec<String>,
    ttl: Duration,
    private: bool,
}

impl<'c> ListTools<'c> {
    pub(super) fn new(client: &'c Client) -> Result<Self, Error> {
        Ok(Self {
            page: Message::new(client, "tools/list", Params::new())?,
            cursors: HashSet::new(),
            received: 0,
            definitions: Vec::new(),
            ttl: Duration::MAX,
            private: false,
        })
    }

    fn add(&mut self, page: &Object<'_>) -> Result<(), Error> {
        let tools: Vec<&RawValue> =
            page.get("tools").ok_or_else(|| Error::ToolList("a page has no tools array".into()))?;
        // In JSON, a raw line break can only stand between tokens.
        self.definitions.extend(tools.iter().map(|tool| tool.get().replace(['\r', '\n'], "")));
        // The cast saturates, and so reads a negative time as zero.
        let ttl_ms = page.get::<f64>("ttlMs").unwrap_or_default() as u64;
        self.ttl = self.ttl.min(Duration::from_millis(ttl_ms));
        self.private |= page.text("cacheScope").as_deref() == Some("private");
        Ok(())
    }

    /// The cursor is opaque, so it goes back exactly as it came, even if it is empty.
    fn turn_page(&mut self, cursor: &RawValue) -> Result<(), Error> {
        if !self.cursors.insert(cursor.get().to_owned()) {
            return Err(Error::ToolList("the server repeats a cursor".into()));
        }
        if self.cursors.len() >= PAGE_LIMIT {
            return Err(Error::ToolList(format!("it has over {PAGE_LIMIT} pages")));
        }
        let params = Params::from([("cursor".into(), cursor.to_owned())]);
        self.page = Message::new(self.page.client, "tools/list", params)?;
        Ok(())
    }

    fn finish(&self) -> Result<Listing, Error> {
        let catalog_json = format!("{{\"tools\": [\n{}\n]}}\n", self.definitions.join(",\n"));
        let list = ToolList::parse(catalog_json.as_bytes())
            .map_err(|error| Error::ToolList(error.to_string()))?;
        let tools = self.page.client.set_tools(list);
        Ok(Listing { tools, catalog_json, ttl: self.ttl, private: self.private })
    }
}

impl Exchange for ListTools<'_> {
    type Output = Listing;

    fn request(&self) -> &Request {
        self.page.request()
    }

    fn receive(&mut self, reply: Reply) -> Result<Option<Listing>, Error> {
        let Some(result) = self.page.receive(reply)? else { return Ok(None) };
        let limit = self.page.client.reply_limit;
        self.received += result.get().len();
        if self.received > limit {
            return Err(Error::TooLarge { limit });
        }
        let page = Object::of(&result);
        self.add(&page)?;
        match page.raw("nextCursor") {
            Some(cursor) => self.turn_page(cursor).map(|()| None),
            None => self.finish().map(Some),
        }
    }
}
