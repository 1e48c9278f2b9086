//! Takes a request through the three stages.

use super::headers::{Mirrored, Params};
use super::judge::Case;
use super::judge::http::{self, Route};
use super::locate::{Ending, Locator};
use super::rules::Rules;
use super::storage;
use crate::catalog::Tool;
use crate::header::Header;
use crate::limits::MAX_VALUE_LEN;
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
    /// Files the headers, and takes the step that needs no body.
    #[inline(always)]
    pub fn begin(
        rules: &'a Rules<'a>,
        method: &[u8],
        headers: &'a [H],
        storage: &'a mut [u8],
    ) -> Result<Self, Refusal<'a>> {
        let (mirrored, framing) = Mirrored::file(headers, &rules.settings);
        let route = match http::route(method, &framing, &rules.settings) {
            Ok(route) => route,
            Err(message) => {
                return Err(message.refusal(Identity::default(), &rules.settings, storage));
            }
        };
        let value_len = storage::value_len(rules, &mirrored);
        let locator = Locator::new(rules, mirrored.name, value_len, storage)
            .ok_or(Reason::StorageTooSmall)?;
        Ok(Self {
            rules,
            headers,
            mirrored,
            route,
            is_for_client: false,
            locator,
            fed: 0,
            first_len: None,
        })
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

    /// Gives the verdict, or else makes ready for the body to be fed again.
    #[inline(always)]
    pub fn conclude(&mut self) -> Option<Result<Pass<'a>, Refusal<'a>>> {
        let (mut tool, mut error) = (Tool::UNKNOWN, None);
        if let Route::Message = self.route {
            match self.locator.finish() {
                Ok(Ending::MissedArguments(missed)) if self.derives() => {
                    self.first_len = Some(core::mem::take(&mut self.fed));
                    self.locator.restart(missed);
                    return None;
                }
                Ok(Ending::Located(named) | Ending::MissedArguments(named)) => tool = named,
                Err(first) => error = Some(first),
            }
        }
        if self.first_len.is_some_and(|len| len != self.fed || !self.locator.names_its_tool()) {
            return Some(Err(Reason::Internal.into()));
        }

        let (headers, mut params) = (self.headers, Params::new());
        self.mirrored.file_params(headers, tool, &mut params);
        let mut case = Case {
            rules: self.rules,
            route: self.route,
            is_for_client: self.is_for_client,
            names: &|index| headers.get(index).map(Header::name),
            headers: &self.mirrored,
            params: &params,
            tool,
            error,
            found: self.locator.found(),
        };
        Some(case.judge())
    }

    /// Reads the body once, or twice if need be.
    #[inline(always)]
    pub fn read_whole(&mut self, body: &[u8]) -> Result<Pass<'a>, Refusal<'a>> {
        loop {
            self.feed(body)?;
            if let Some(verdict) = self.conclude() {
                return verdict;
            }
        }
    }

    /// Whether a missing `Mcp-Name` is filled in.
    fn derives(&self) -> bool {
        self.is_for_client || self.rules.settings.derives(self.mirrored.era)
    }
}

impl<'a> Request<'a, (&'a str, &'a str)> {
    /// A request whose headers are all to be made from its body.
    pub fn for_client(rules: &'a Rules<'a>, storage: &'a mut [u8]) -> Result<Self, Refusal<'a>> {
        let (mirrored, route) = (Mirrored::NONE, Route::Message);
        let locator = Locator::new(rules, mirrored.name, MAX_VALUE_LEN, storage)
            .ok_or(Reason::StorageTooSmall)?;
        Ok(Self {
            rules,
            headers: &[],
            mirrored,
            route,
            is_for_client: true,
            locator,
            fed: 0,
            first_len: None,
        })
    }
}
