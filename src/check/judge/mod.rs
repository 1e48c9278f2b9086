//! The third stage: judges what the first two found, by the steps of `docs/rules.md`.
//!
//! The first step that fails gives the answer. All facts are in before the judge starts, so neither
//! key order nor chunking can matter.

mod case;
mod explain;
mod fault;
pub mod http;
mod integer;
mod media_type;
mod mirror;
mod placement;
mod value;

pub use self::case::Case;
use self::fault::{Fault, Mirror, Subject};
use self::http::Route;
use super::headers::Status;
use super::locate::envelope::{
    self, ARGUMENTS, ERROR, ID, JSONRPC, METHOD, PARAMS, RESULT, VERSION,
};
use crate::json::{KeyFlaw, Kind, Slot, Span, TOP};
use crate::settings::{Derive, Era, NamedMethod, Placement, is_date};
use crate::verdict::{self, Pass, Reason, Refusal};

const VERSION_HEADER: Mirror = Mirror::of_string(Pass::VERSION, VERSION);
const METHOD_HEADER: Mirror = Mirror::of_string(Pass::METHOD, METHOD);
const TOOL_HEADER: Mirror = Mirror::of_string(Pass::NAME, envelope::TOOL_NAME);

/// What a message of this era and method must have.
#[derive(Clone, Copy)]
struct Demands<'a> {
    era: Option<Era>,
    /// The method's row, if it has a name field.
    named: Option<&'a NamedMethod>,
    is_notification: bool,
    /// Whether missing headers are filled in.
    derives: bool,
}

impl<'a> Case<'_, 'a> {
    #[inline(never)]
    pub fn judge(&mut self) -> Result<Pass<'a>, Refusal<'a>> {
        let mut pass = Pass::new(self.mirrored.has_upgrade);
        let mut steps = self.take_steps(&mut pass);
        if self.found.ran_out {
            steps =
                Subject::None.fault(Reason::StorageTooSmall, "no room for the request's values");
        }
        steps.map_err(|fault| self.explain(fault))?;
        pass.text = self.found.freeze().0;
        if self.is_for_client && self.found.has(VERSION) {
            pass.version = Some(self.found.value(VERSION).span.of(pass.text));
        }
        Ok(pass)
    }

    #[inline(always)]
    fn take_steps(&mut self, pass: &mut Pass<'a>) -> Result<(), Fault> {
        let mut is_notification = false;
        if let Route::WithoutBody(era) = self.route {
            pass.lose_unverified(era, &mut self.header_names());
        } else {
            self.error.map_or(Ok(()), fault::of_json)?;
            let demands = self.demands();
            self.envelope(demands)?;
            self.version(demands, pass)?;
            self.method_and_target(demands, pass)?;
            (pass.id, is_notification) = (self.printable_id(), demands.is_notification);
        }
        if self.rules.settings.placement == Placement::AfterRules && !self.is_for_client {
            self.behind_rules(pass, is_notification)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn demands(&self) -> Demands<'a> {
        let (settings, method) = (&self.rules.settings, self.string(METHOD));
        let admits_legacy = settings.derive != Derive::Off;
        let era = match self.found.has(VERSION) {
            true if self.is_for_client => settings.versions.era(self.string(VERSION)),
            // Clients offer their newest version in the handshake, and servers negotiate it down.
            false
                if method == b"initialize"
                    && admits_legacy
                    && is_date(self.mirrored.version.value) =>
            {
                Some(Era::Legacy)
            }
            _ => self.mirrored.era,
        };
        let is_legacy = era == Some(Era::Legacy) && admits_legacy;
        let named = settings.named_methods.find(method).filter(|row| is_legacy || !row.legacy_only);
        // A message without an `id` whose method names a target still has an effect to route by.
        let is_notification = !self.found.has(ID) && named.is_none();
        let derives = self.is_for_client || settings.derives(era);
        Demands { era, named, is_notification, derives }
    }

    /// Step 3.
    #[inline(always)]
    fn envelope(&self, demands: Demands<'_>) -> Result<(), Fault> {
        let found = &*self.found;
        let invalid = |detail| Subject::None.fault(Reason::InvalidEnvelope, detail);
        if found.kind(TOP) == Kind::Array {
            return Subject::None.fault(Reason::Batch, "no header can be true of several messages");
        } else if found.kind(TOP) != Kind::Object {
            return invalid("the body is not an object");
        } else if found.has_flaws {
            let name_field = demands.named.map(envelope::name_field);
            self.deciding_keys(&mut (PARAMS..=ERROR).chain(name_field), KeyFlaw::LookAlike)?;
        }
        if self.string(JSONRPC) != b"2.0" {
            return invalid("jsonrpc must be '2.0'");
        }
        match (found.has(METHOD), found.has(RESULT), found.has(ERROR)) {
            (true, false, false) => {}
            (false, result, error) if result != error => return Ok(()),
            _ => return invalid("it must have exactly one of method, result and error"),
        }
        if !found.kind(METHOD).is_string() {
            invalid("method must be a string")
        } else if found.has(ID) && found.kind(ID) < Kind::Number {
            invalid("id must be a string or a number")
        } else if !matches!(found.kind(PARAMS), Kind::Absent | Kind::Null | Kind::Object) {
            invalid("params must be an object")
        } else {
            Ok(())
        }
    }

    /// Step 4.
    #[inline(always)]
    fn version(&mut self, demands: Demands<'_>, pass: &mut Pass<'a>) -> Result<(), Fault> {
        let in_body = |detail| Subject::Key(VERSION).fault(Reason::InvalidBodyVersion, detail);
        let (line, has_version) = (self.mirrored.version, self.found.has(VERSION));
        if self.found.kind(VERSION).is_string() {
            self.agree(VERSION_HEADER, self.is_for_client, pass)?;
        } else if self.sent_text(VERSION_HEADER, line).map(|_| has_version)? {
            return in_body("{subject} is not a string");
        }
        (pass.era, pass.version) =
            (demands.era, (line.status == Status::Sent).then_some(line.value));
        pass.edits |= u64::from(self.mirrored.is_version_restated) << Pass::VERSION;

        match demands.era {
            Some(Era::Legacy) if self.rules.settings.derive != Derive::Off => Ok(()),
            _ if line.status == Status::Absent && !has_version => {
                VERSION_HEADER.fault(Reason::HeaderMissing, "{subject} must be one of {versions}")
            }
            Some(Era::Legacy) | None => VERSION_HEADER
                .fault(Reason::UnsupportedVersion, "{subject} '{header}' is not one of {versions}"),
            _ if !self.found.has(METHOD) => {
                Subject::None.fault(Reason::UnexpectedResponse, "the message has no method")
            }
            _ if !has_version && !demands.is_notification => {
                in_body("params._meta lacks {subject}")
            }
            Some(Era::Modern) => Ok(()),
        }
    }

    /// Step 5.
    #[inline(always)]
    fn method_and_target(
        &mut self,
        demands: Demands<'_>,
        pass: &mut Pass<'a>,
    ) -> Result<(), Fault> {
        if !self.found.has(METHOD) {
            self.unsent(METHOD_HEADER, "{subject} is '{header}' on a response")?;
            return self.unsent(TOOL_HEADER, "{subject} is '{header}' on a response");
        }
        pass.method =
            self.agree(METHOD_HEADER, demands.derives || demands.is_notification, pass)?;
        let Some(named) = demands.named else { return Ok(()) };
        let field = envelope::name_field(named);
        let header = Mirror::of_string(Pass::NAME, field);
        if !self.found.kind(field).is_string() {
            self.unsent(header, "{subject} is '{header}', but {path} is absent or not a string")?;
            let detail = "params.{subject} is absent or not a string";
            return Subject::Key(field).fault(Reason::InvalidName, detail);
        }
        pass.name = self.agree(header, demands.derives, pass)?;
        if named.calls_tool { self.arguments(demands.derives, pass) } else { Ok(()) }
    }

    /// Step 6.
    #[inline(always)]
    fn arguments(&mut self, derives: bool, pass: &mut Pass<'a>) -> Result<(), Fault> {
        let (rules, tool) = (self.rules, self.tool);
        if !tool.is_listed()
            && !self.is_for_client
            && rules.settings.rejects_unknown_tools(&rules.catalog)
        {
            let detail = "{subject} '{header}' is not in the guard's catalog. If the server has \
                this tool, its operator must refresh the catalog, or set unknown_tools to pass";
            return TOOL_HEADER.fault(Reason::UnknownTool, detail);
        } else if tool.is_blocked() {
            return TOOL_HEADER.fault(Reason::ToolBlocked, "{subject} is '{header}'");
        } else if self.found.has_flaws && tool.param_count() > 0 {
            // `JSON.parse` in Node.js 23 to 26 can be made to lose an escaped key.
            let mut keys = ARGUMENTS..=ARGUMENTS + tool.arguments().slots();
            self.deciding_keys(&mut keys, KeyFlaw::Escaped)?;
        }
        (pass.tool, pass.params) =
            (Some(tool), self.found.keep(Pass::list_len(tool.param_count())));
        for index in 0..tool.param_count() {
            let Some((mirror, is_derived)) = self.param(index) else { break };
            let spelling = self.agree(mirror, derives || is_derived, pass)?;
            Pass::write_item(self.found.text_mut(pass.params), index, spelling);
        }
        Ok(())
    }

    /// Refuses the first of `keys` whose flaw is at least as bad as `least`.
    #[cold]
    fn deciding_keys(
        &self,
        keys: &mut dyn Iterator<Item = Slot>,
        least: KeyFlaw,
    ) -> Result<(), Fault> {
        for slot in keys {
            if let Some(flaw) = self.found.key_flaw(slot).filter(|&flaw| flaw >= least) {
                return fault::of_key(slot, flaw);
            }
        }
        Ok(())
    }

    /// The `id`, with an escape for each character that is not printable ASCII.
    #[inline(always)]
    fn printable_id(&mut self) -> Option<Span> {
        let token = self.id()?;
        if matches!(self.found.kind(ID), Kind::Number | Kind::Plain) {
            return Some(token);
        }
        let (text, free) = self.found.split();
        let len = verdict::write_printable(token.of(text), free);
        Some(self.found.keep(len))
    }
}
