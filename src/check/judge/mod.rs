//! The third stage: judges what the first two found, by the steps of `docs/rules.md`.
//!
//! The first step that fails gives the answer. All facts are in before the judge starts, so neither
//! key order nor chunking can matter.

mod explain;
mod fault;
pub mod http;
mod integer;
mod media_type;
mod mirror;
mod placement;
mod value;

use self::fault::{Fault, Mirror, Subject};
use self::http::Route;
use self::mirror::Form;
use super::headers::{Headers, Mirrored, Status};
use super::locate::envelope::{
    self, ARGUMENTS, ERROR, ID, JSONRPC, METHOD, PARAMS, RESULT, VERSION,
};
use super::rules::Rules;
use crate::catalog::{ParamType, ParamTypes, Tool};
use crate::json::{self, Found, KeyFlaw, Kind, Slot, Span, TOP};
use crate::limits::MAX_ID_LEN;
use crate::settings::{Derive, Era, NamedMethod, Placement, is_date};
use crate::verdict::{self, Pass, Reason, Refusal};

/// All that is known of a request.
pub struct Case<'c, 'a> {
    pub rules: &'a Rules<'a>,
    pub route: Route,
    /// Whether all headers are to be made from the body, as a client needs them.
    pub is_for_client: bool,

    pub headers: &'c dyn Headers<'a>,
    pub mirrored: &'c Mirrored<'a>,

    pub tool: Tool<'a>,
    pub error: Option<json::Error>,
    pub found: &'c mut Found<'a>,
}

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
        match self.take_steps(&mut pass) {
            _ if self.found.ran_out => Err(self.explain(Fault::out_of_storage())),
            Err(fault) => Err(self.explain(fault)),
            Ok(()) => {
                let version = self.found.value(VERSION);
                pass.text = self.found.freeze().0;
                if self.is_for_client && version.kind.is_string() {
                    pass.version = Some(version.span.of(pass.text));
                }
                Ok(pass)
            }
        }
    }

    #[inline(always)]
    fn take_steps(&mut self, pass: &mut Pass<'a>) -> Result<(), Fault> {
        let mut is_notification = false;
        if let Route::WithoutBody(era) = self.route {
            pass.lose_unverified(era, &mut self.names());
        } else {
            self.error.map_or(Ok(()), Err)?;
            let demands = self.demands();
            self.envelope(demands)?;
            self.version(demands, pass)?;
            self.method_and_target(demands, pass)?;
            pass.id = self.printable_id();
            is_notification = demands.is_notification;
        }
        if self.rules.settings.placement == Placement::AfterRules && !self.is_for_client {
            self.behind_rules(pass, is_notification)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn demands(&self) -> Demands<'a> {
        let (settings, found) = (&self.rules.settings, &*self.found);
        let method = self.string(METHOD);
        let mut era = self.mirrored.era;
        if self.is_for_client && found.has(VERSION) {
            era = settings.versions.era(self.string(VERSION));
        }
        // Clients offer their newest version in the handshake, and legacy servers negotiate it down.
        if !found.has(VERSION) && method == b"initialize" && settings.derive != Derive::Off {
            era = if is_date(self.mirrored.version.value) { Some(Era::Legacy) } else { era };
        }
        let is_legacy = era == Some(Era::Legacy) && settings.derive != Derive::Off;
        let named = settings.named_methods.find(method).filter(|row| is_legacy || !row.legacy_only);
        // A message without an `id` whose method names a target still has an effect to route by.
        let is_notification = !found.has(ID) && named.is_none();
        Demands {
            era,
            named,
            is_notification,
            derives: self.is_for_client || settings.derives(era),
        }
    }

    /// Step 3.
    #[inline(always)]
    fn envelope(&self, demands: Demands<'_>) -> Result<(), Fault> {
        let found = &*self.found;
        let invalid = |detail| Err(Fault::new(Reason::InvalidEnvelope, detail));
        match found.kind(TOP) {
            Kind::Object => {}
            Kind::Array => {
                return Err(Fault::new(Reason::Batch, "no header can be true of several messages"));
            }
            _ => return invalid("the body is not an object"),
        }
        if found.has_flaws {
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
        } else if found.has(ID) && !is_id(found.kind(ID)) {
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
        let about_header = |reason, detail| {
            Fault::new(reason, detail).about(Subject::Header(Mirror::Version, VERSION))
        };
        let about_key =
            |detail| Fault::new(Reason::InvalidBodyVersion, detail).about(Subject::Key(VERSION));

        let (line, in_body) = (self.mirrored.version, self.found.has(VERSION));
        if self.found.kind(VERSION).is_string() {
            self.agree(Mirror::Version, VERSION, Form::Literal, self.is_for_client, pass)?;
        } else {
            self.sent_text(Mirror::Version, VERSION)?;
            if in_body {
                return Err(about_key("{subject} is not a string"));
            }
        }
        (pass.era, pass.version) =
            (demands.era, (line.status == Status::Sent).then_some(line.value));
        pass.edits |= u64::from(self.mirrored.is_version_restated) * Mirror::Version.edit();

        match demands.era {
            Some(Era::Legacy) if self.rules.settings.derive != Derive::Off => Ok(()),
            _ if line.status == Status::Absent && !in_body => {
                Err(about_header(Reason::HeaderMissing, "{subject} must be one of {versions}"))
            }
            Some(Era::Legacy) | None => Err(about_header(
                Reason::UnsupportedVersion,
                "{subject} '{header}' is not one of {versions}",
            )),
            _ if !self.found.has(METHOD) => {
                Err(Fault::new(Reason::UnexpectedResponse, "the message has no method"))
            }
            _ if !in_body && !demands.is_notification => {
                Err(about_key("params._meta lacks {subject}"))
            }
            Some(Era::Modern) => Ok(()),
        }
    }

    /// Steps 5 and 6.
    #[inline(always)]
    fn method_and_target(
        &mut self,
        demands: Demands<'_>,
        pass: &mut Pass<'a>,
    ) -> Result<(), Fault> {
        if !self.found.has(METHOD) {
            return self.legacy_response();
        }
        let derives = demands.derives || demands.is_notification;
        pass.method = self.agree(Mirror::Method, METHOD, Form::Literal, derives, pass)?;
        let Some(named) = demands.named else { return Ok(()) };
        let field = envelope::name_field(named);
        if !self.found.kind(field).is_string() {
            return Err(self.no_name(field));
        }
        let form = Form::Encodable(ParamTypes::of(ParamType::String));
        pass.name = self.agree(Mirror::Name, field, form, demands.derives, pass)?;
        if named.calls_tool { self.arguments(demands.derives, pass) } else { Ok(()) }
    }

    /// Step 5, for a message without a method.
    #[inline(never)]
    fn legacy_response(&mut self) -> Result<(), Fault> {
        for mirror in [Mirror::Method, Mirror::Name] {
            if self.sent_text(mirror, METHOD)?.is_some() {
                let fault =
                    Fault::new(Reason::HeaderUnexpected, "{subject} is '{header}' on a response");
                return Err(fault.about(Subject::Header(mirror, METHOD)));
            }
        }
        Ok(())
    }

    #[cold]
    fn no_name(&mut self, field: Slot) -> Fault {
        match self.sent_text(Mirror::Name, field) {
            Err(fault) => fault,
            Ok(Some(_)) => {
                let detail = "{subject} is '{header}', but params.{key} is absent or not a string";
                Fault::new(Reason::HeaderUnexpected, detail)
                    .about(Subject::Header(Mirror::Name, field))
            }
            Ok(None) => {
                Fault::new(Reason::InvalidName, "params.{subject} is absent or not a string")
                    .about(Subject::Key(field))
            }
        }
    }

    /// Step 6.
    #[inline(always)]
    fn arguments(&mut self, derives: bool, pass: &mut Pass<'a>) -> Result<(), Fault> {
        let (Rules { settings, catalog, .. }, tool) = (self.rules, self.tool);
        let about_tool = |reason, detail| {
            Err(Fault::new(reason, detail)
                .about(Subject::Header(Mirror::Name, envelope::TOOL_NAME)))
        };
        if !tool.is_listed() && !self.is_for_client && settings.rejects_unknown_tools(catalog) {
            return about_tool(
                Reason::UnknownTool,
                "{subject} '{header}' is not in the guard's catalog. If the server has this tool, \
                its operator must refresh the catalog, or set unknown_tools to pass",
            );
        } else if tool.is_blocked() {
            return about_tool(Reason::ToolBlocked, "{subject} is '{header}'");
        }
        if self.found.has_flaws && tool.param_count() > 0 {
            // `JSON.parse` in Node.js 23 to 26 can be made to lose an escaped key.
            let mut keys = ARGUMENTS..=ARGUMENTS + tool.arguments().slots();
            self.deciding_keys(&mut keys, KeyFlaw::Escaped)?;
        }
        let list = self.found.keep(Pass::list_len(tool.param_count()));
        (pass.tool, pass.params) = (Some(tool), list);
        for (index, param) in tool.params().enumerate() {
            let (mirror, form) = (Mirror::Param(index as u8), Form::Encodable(param.types));
            let derives = derives || param.is_derived;
            let spelling = self.agree(mirror, param.slot, form, derives, pass)?;
            Pass::write_item(self.found.text_mut(list), index, spelling);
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
                return Err(Fault::of_key(slot, flaw));
            }
        }
        Ok(())
    }

    fn names(&self) -> impl Iterator<Item = &'a [u8]> {
        (0..).map_while(|index| self.headers.name(index))
    }

    /// The text of a string that is valid Unicode, or else nothing.
    #[inline(always)]
    fn string(&self, slot: Slot) -> &[u8] {
        let value = self.found.value(slot);
        if matches!(value.kind, Kind::Plain | Kind::String) {
            self.found.text(value.span)
        } else {
            &[]
        }
    }

    /// The request's `id` token and its kind, if a reply can repeat it.
    #[inline(always)]
    fn id(&self) -> Option<(Span, Kind)> {
        let id = self.found.value(ID);
        let token = if id.kind.is_string() { id.span.quoted() } else { id.span };
        (is_id(id.kind) && token.len as usize <= MAX_ID_LEN).then_some((token, id.kind))
    }

    /// That token, with an escape for each character that is not printable ASCII.
    #[inline(always)]
    fn printable_id(&mut self) -> Option<Span> {
        let (token, kind) = self.id()?;
        if matches!(kind, Kind::Number | Kind::Plain) {
            return Some(token);
        }
        let (text, free) = self.found.split();
        let len = verdict::write_printable(token.of(text), free);
        Some(self.found.keep(len))
    }
}

#[inline]
fn is_id(kind: Kind) -> bool {
    kind == Kind::Number || kind.is_string()
}
