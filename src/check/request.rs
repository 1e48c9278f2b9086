//! Takes a request through the three stages.

use super::headers::{Mirrored, Status};
use super::judge::Case;
use super::judge::http::{self, Route};
use super::locate::Locator;
use super::rules::Rules;
use super::storage;
use crate::header::Header;
use crate::json::Reader;
use crate::verdict::{Identity, Message, Pass, Reason, Refusal};

pub struct Request<'a, H> {
    rules: &'a Rules<'a>,
    headers: &'a [H],
    mirrored: Mirrored<'a>,
    route: Route,
    is_for_client: bool,
    locator: Locator<'a>,
    fed: u64,
    /// The body's length, if it is being read for the second time.
    first_len: Option<u64>,
}

impl<'a, H: Header> Request<'a, H> {
    #[inline(always)]
    pub fn new(
        rules: &'a Rules<'a>,
        headers: &'a [H],
        storage: &'a mut [u8],
    ) -> Result<Self, Reason> {
        let reader =
            Reader::new(rules.envelope.tree(), &rules.limits, rules.settings.backend, storage);
        Ok(Self {
            rules,
            headers,
            mirrored: Mirrored::NONE,
            route: Route::Message,
            is_for_client: false,
            locator: Locator::new(reader.ok_or(Reason::StorageTooSmall)?, &rules.catalog),
            fed: 0,
            first_len: None,
        })
    }

    /// Files the headers, and takes the step that needs no body.
    #[inline(always)]
    pub fn begin(&mut self, method: &[u8]) -> Result<(), Refusal<'a>> {
        let framing = self.mirrored.file(self.headers, &self.rules.settings);
        match http::route(method, &framing, &self.rules.settings) {
            Ok(route) => self.route = route,
            Err(message) => return Err(self.refuse(message)),
        }
        self.locator.found().value_limit = storage::value_limit(self.rules, &self.mirrored);
        if self.mirrored.name.status == Status::Sent {
            self.locator.expect(self.mirrored.name.value);
        }
        Ok(())
    }

    /// Begins a request whose headers are all to be made from its body.
    pub fn begin_for_client(&mut self) {
        (self.is_for_client, self.locator.found().value_limit) = (true, storage::MOST_KEPT);
    }

    #[inline]
    pub fn feed(&mut self, chunk: &[u8]) -> Result<(), Refusal<'a>> {
        self.fed = self.fed.saturating_add(chunk.len() as u64);
        if let Err(message) = http::check_length(self.route, self.fed, &self.rules.settings) {
            return Err(self.refuse(message));
        }
        // A JSON error waits for the end, since a body over the limit comes first.
        self.locator.feed(chunk);
        Ok(())
    }

    #[cold]
    fn refuse(&mut self, message: Message<'_>) -> Refusal<'a> {
        message.refusal(Identity::default(), &self.rules.settings, self.locator.found().freeze().1)
    }

    /// Ends the body. Returns whether it must be fed again, which happens at most once.
    #[inline]
    pub fn end(&mut self) -> bool {
        let derives = |request: &Self| {
            request.is_for_client || request.rules.settings.derives(request.mirrored.era)
        };
        let is_read_again = self.locator.finish() && derives(self);
        if is_read_again {
            self.first_len = Some(core::mem::take(&mut self.fed));
            self.locator.restart();
        }
        is_read_again
    }

    #[inline(always)]
    pub fn verdict(&mut self) -> Result<Pass<'a>, Refusal<'a>> {
        if self.first_len.is_some_and(|len| len != self.fed || !self.locator.names_its_tool()) {
            return Err(Reason::Internal.into());
        }
        let mut case = Case {
            rules: self.rules,
            route: self.route,
            is_for_client: self.is_for_client,
            headers: &self.headers,
            mirrored: &self.mirrored,
            tool: self.locator.tool(),
            error: self.locator.error(),
            found: self.locator.found(),
        };
        case.judge()
    }

    /// Reads the body once, or twice if need be.
    #[inline(always)]
    pub fn read_whole(&mut self, body: &[u8]) -> Result<Pass<'a>, Refusal<'a>> {
        loop {
            self.feed(body)?;
            if !self.end() {
                return self.verdict();
            }
        }
    }
}
