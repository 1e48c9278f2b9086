//! Makes a request, and decides when a tool call is worth a `tools/list`.
//!
//! A call lists at most once, for one of two causes: the catalog is filled but lacks the tool, or
//! the server refused the headers. It never lists just to find an output schema, since behind an
//! aggregator a listing can take a hundred times as long as the call.

use std::boxed::Box;
use std::string::String;

use serde_json::value::RawValue;

use super::error::HEADER_MISMATCH;
use super::json::Object;
use super::message::{Message, Params};
use super::{Client, Error, Exchange, ListTools, Reply, Request, ServerError};

/// The `result` of a request.
#[derive(Debug)]
#[non_exhaustive]
pub struct CallResult {
    /// The result object, as the server wrote it.
    pub json: Box<RawValue>,
    /// Its `resultType`: `complete`, also where there is none, `input_required`, or an extension's.
    pub result_type: String,
    /// Whether the tool reports with `isError` that it failed.
    pub is_error: bool,
    /// Whether `structuredContent` was validated against the tool's `outputSchema`.
    pub validated: bool,
}

/// The exchange that [`Client::call_tool`] and [`Client::call`] begin.
pub struct Call<'c> {
    message: Message<'c>,
    tool: Option<String>,
    validate: bool,
    has_listed: bool,
    listing: Option<ListTools<'c>>,
    /// The -32020 that caused the listing.
    refusal: Option<ServerError>,
}

impl<'c> Call<'c> {
    pub(super) fn new(client: &'c Client, method: &str, params: Params) -> Result<Self, Error> {
        let name = params.get("name").filter(|_| method == "tools/call");
        let tool: Option<String> = name.and_then(|name| serde_json::from_str(name.get()).ok());
        let mut call = Self {
            message: Message::new(client, method, params)?,
            tool,
            validate: true,
            has_listed: false,
            listing: None,
            refusal: None,
        };
        if call.tool.as_ref().is_some_and(|tool| client.claim_refresh(tool)) {
            tracing::debug!(tool = ?call.tool, "the catalog lacks the tool: listing first");
            call.start_listing()?;
        } else {
            call.require_valid_tool()?;
        }
        Ok(call)
    }

    /// Leaves the result unvalidated, even where the catalog has the tool's `outputSchema`.
    #[must_use]
    pub fn without_validation(mut self) -> Self {
        self.validate = false;
        self
    }

    fn start_listing(&mut self) -> Result<(), Error> {
        self.listing = Some(self.message.client.list_tools()?);
        self.has_listed = true;
        Ok(())
    }

    fn require_valid_tool(&self) -> Result<(), Error> {
        let tools = self.message.client.tools();
        match self.tool.as_ref().and_then(|tool| tools.problem(tool)) {
            Some(problem) => Err(Error::InvalidTool(problem.clone())),
            None => Ok(()),
        }
    }

    /// Prepares the call that follows a listing, if it is worth sending.
    fn resume(&mut self, failure: Option<Error>) -> Result<(), Error> {
        self.listing = None;
        if let Some(cause) = failure {
            if let Some(refusal) = self.refusal.take() {
                return Err(Error::Relisting { refusal, cause: Box::new(cause) });
            }
            tracing::warn!(%cause, "the tools could not be listed: calling without them");
        }
        self.require_valid_tool()?;
        let refused_headers = self.message.request().headers.clone();
        self.message.rebuild()?;
        match self.refusal.take() {
            Some(refusal) if self.message.request().headers == refused_headers => {
                Err(Error::Server(refusal))
            }
            _ => Ok(()),
        }
    }

    fn finish(&self, json: Box<RawValue>) -> Result<CallResult, Error> {
        let result = Object::of(&json);
        let result_type = result.text("resultType").unwrap_or_else(|| "complete".into());
        let is_error = result.get("isError").unwrap_or(false);
        // A failure, or a request for more input, is not the tool's output.
        let is_output = result_type == "complete" && !is_error;
        let mut validated = false;
        if let Some(tool) = self.tool.as_ref().filter(|_| self.validate && is_output) {
            match self.message.client.tools().output_schema(tool) {
                Some(schema) => match schema.check(result.member("structuredContent")) {
                    Ok(()) => validated = true,
                    Err(problem) => return Err(Error::Output { result: json, problem }),
                },
                None => tracing::debug!(?tool, "no output schema is known: result not validated"),
            }
        }
        Ok(CallResult { json, result_type, is_error, validated })
    }
}

impl Exchange for Call<'_> {
    type Output = CallResult;

    fn request(&self) -> &Request {
        self.listing.as_ref().map_or(self.message.request(), Exchange::request)
    }

    fn receive(&mut self, reply: Reply) -> Result<Option<CallResult>, Error> {
        if let Some(listing) = &mut self.listing {
            if let Some(ended) = listing.receive(reply).transpose() {
                self.resume(ended.err())?;
            }
            return Ok(None);
        }
        match self.message.receive(reply) {
            Err(Error::Server(refusal))
                if refusal.code == HEADER_MISMATCH && self.tool.is_some() && !self.has_listed =>
            {
                tracing::debug!(tool = ?self.tool, "the server refused the headers: listing");
                self.refusal = Some(refusal);
                self.start_listing().map(|()| None)
            }
            other => other?.map(|json| self.finish(json)).transpose(),
        }
    }
}
