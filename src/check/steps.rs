//! Steps 2 to 6 of `docs/rules.md`: judges the findings. The first step that fails gives the
//! answer.

use super::envelope::{self, ARGUMENTS, Ambiguity, ERROR, ID, METHOD, PARAMS, RESULT, VERSION};
use super::findings::{Findings, Lookup};
use super::mirror::{Body, Source, Unfit};
use super::mirrors::Slot;
use crate::json::{self, ErrorKind, KeyId, KeyTree, Kind, ROOT};
use crate::limits::MAX_VALUE_LEN;
use crate::settings::NamedMethod;
use crate::verdict::{Fault, Path};
use crate::{Derive, Era, Reason};

pub enum Stop<'f> {
    Fault(Fault<'f>),
    /// A value went by before it was known to matter.
    ReadAgain,
}

impl<'f> From<Fault<'f>> for Stop<'f> {
    fn from(fault: Fault<'f>) -> Self {
        Self::Fault(fault)
    }
}

pub fn json_fault(error: json::Error) -> Fault<'static> {
    let (reason, detail) = match error.kind {
        ErrorKind::Utf8 => (Reason::InvalidJson, "invalid UTF-8 at byte {number}"),
        ErrorKind::String => {
            (Reason::InvalidJson, "bad escape or control character at byte {number}")
        }
        ErrorKind::Syntax => (Reason::InvalidJson, "unexpected character at byte {number}"),
        ErrorKind::CutShort => (Reason::InvalidJson, "the body ends too early, at byte {number}"),
        ErrorKind::TooDeep => {
            (Reason::NestingTooDeep, "the bracket at byte {number} opens level 1025")
        }
    };
    Fault::new(reason, detail).number(error.offset)
}

/// Judges a body that is valid JSON.
#[inline(always)]
pub fn judge<'f>(findings: &'f Findings<'_>) -> Result<(), Stop<'f>> {
    let steps = Steps { findings, named: findings.named_method() };
    if findings.arena.ran_out {
        return Err(Fault::new(Reason::StorageTooSmall, "no room for the request's values").into());
    }
    steps.envelope()?;
    steps.version()?;
    if !findings.body.members.has(METHOD) {
        return Ok(steps.legacy_response()?);
    }
    steps.method()?;
    let Some(named) = steps.named else { return Ok(()) };
    steps.name(envelope::name_field(named))?;
    if named.calls_tool { steps.params() } else { Ok(()) }
}

struct Steps<'f, 'a> {
    findings: &'f Findings<'a>,
    named: Option<&'a NamedMethod>,
}

impl<'f> Steps<'f, '_> {
    #[inline(always)]
    fn envelope(&self) -> Result<(), Fault<'f>> {
        let members = &self.findings.body.members;
        let invalid = |detail| Err(Fault::new(Reason::InvalidEnvelope, detail));
        match members.kind(ROOT) {
            Some(Kind::Object) => {}
            Some(Kind::Array) => {
                return Err(Fault::new(Reason::Batch, "no header can be true of several messages"));
            }
            _ => return invalid("the body is not an object"),
        }

        let name_field = self.named.map_or(0, |named| 1 << envelope::name_field(named));
        self.unambiguous_keys(((1 << ARGUMENTS) - 1) | name_field)?;

        if self.findings.mirrors.get(Slot::JSONRPC).body != Body::Equal {
            return invalid("jsonrpc must be '2.0'");
        }
        match (members.kind(METHOD), members.has(RESULT), members.has(ERROR)) {
            (Some(Kind::String), false, false) => {}
            (None, result, error) if result != error => return Ok(()),
            (Some(_), false, false) => return invalid("method must be a string"),
            _ => return invalid("it must have exactly one of method, result and error"),
        }
        match (members.kind(ID), members.kind(PARAMS)) {
            (None | Some(Kind::String | Kind::Number), None | Some(Kind::Null | Kind::Object)) => {
                Ok(())
            }
            (None | Some(Kind::String | Kind::Number), _) => invalid("params must be an object"),
            _ => invalid("id must be a string or a number"),
        }
    }

    #[inline(always)]
    fn version(&self) -> Result<(), Fault<'f>> {
        let Findings { era, mirrors, guard, envelope, body, .. } = self.findings;
        let mirror = mirrors.get(Slot::VERSION);
        let in_body =
            |detail| Fault::new(Reason::InvalidBodyVersion, detail).subject(envelope.name(VERSION));
        self.well_formed(Slot::VERSION)?;
        match body.members.kind(VERSION) {
            Some(Kind::String) => self.equal(Slot::VERSION)?,
            Some(_) => return Err(in_body("{subject} is not a string")),
            None => {}
        }
        let fault = match era {
            Some(Era::Legacy) if guard.settings.derive != Derive::Off => return Ok(()),
            _ if mirror.source == Source::Absent => self.fault(
                Slot::VERSION,
                Reason::HeaderMissing,
                "{subject} must be one of {versions}",
            ),
            Some(Era::Legacy) | None => self.fault(
                Slot::VERSION,
                Reason::UnsupportedVersion,
                "{subject} '{header}' is not one of {versions}",
            ),
            _ if !body.members.has(METHOD) => {
                Fault::new(Reason::UnexpectedResponse, "the message has no method")
            }
            _ if !body.members.has(VERSION) && !self.is_notification() => {
                in_body("params._meta lacks {subject}")
            }
            Some(Era::Modern) => return Ok(()),
        };
        Err(fault)
    }

    fn legacy_response(&self) -> Result<(), Fault<'f>> {
        for slot in [Slot::METHOD, Slot::NAME] {
            self.well_formed(slot)?;
            if self.findings.mirrors.get(slot).source == Source::Sent {
                return Err(self.fault(
                    slot,
                    Reason::HeaderUnexpected,
                    "{subject} is '{header}' on a response",
                ));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn method(&self) -> Result<(), Fault<'f>> {
        self.equal(Slot::METHOD)?;
        let mirror = self.findings.mirrors.get(Slot::METHOD);
        if mirror.source == Source::Derived && !self.findings.derives && !self.is_notification() {
            return Err(self.fault(Slot::METHOD, Reason::HeaderMissing, MISSING).body(mirror.text));
        }
        Ok(())
    }

    #[inline(always)]
    fn name(&self, field: KeyId) -> Result<(), Stop<'f>> {
        self.well_formed(Slot::NAME)?;
        if self.findings.body.members.kind(field) != Some(Kind::String) {
            let field = self.findings.envelope.name(field);
            let fault = match self.findings.mirrors.get(Slot::NAME).source {
                Source::Sent => {
                    let detail =
                        "{subject} is '{header}', but params.{body} is absent or not a string";
                    self.fault(Slot::NAME, Reason::HeaderUnexpected, detail).body(field)
                }
                _ => Fault::new(Reason::InvalidName, "params.{subject} is absent or not a string")
                    .subject(field),
            };
            return Err(fault.into());
        }
        if field != self.findings.name_field {
            return Err(Stop::ReadAgain);
        }
        Ok(self.equal(Slot::NAME)?)
    }

    #[inline(always)]
    fn params(&self) -> Result<(), Stop<'f>> {
        let Findings { tool, lookup, guard, body, .. } = self.findings;
        let about_tool = |reason, detail| Err(self.fault(Slot::NAME, reason, detail).into());
        let is_for_client = self.findings.derives_version;
        match lookup {
            Lookup::NotMade => return Err(Stop::ReadAgain),
            Lookup::Unknown
                if !is_for_client && guard.settings.rejects_unknown_tools(&guard.catalog) =>
            {
                return about_tool(Reason::UnknownTool, UNKNOWN_TOOL);
            }
            Lookup::Found if tool.blocked => {
                return about_tool(Reason::ToolBlocked, "{subject} is '{header}'");
            }
            _ if tool.param_count() == 0 => return Ok(()),
            _ => {}
        }
        self.unambiguous_keys(1 << ARGUMENTS)?;
        unambiguous(tool.arguments, body.ambiguous_argument)?;
        match self.findings.mirrors.params().iter().position(|mirror| !mirror.agrees()) {
            Some(param) => Err(self.disagreement(Slot::of_param(param)).into()),
            None => Ok(()),
        }
    }

    /// A message without an `id` whose method names a target still has an effect to route by.
    #[inline(always)]
    fn is_notification(&self) -> bool {
        !self.findings.body.members.has(ID) && self.named.is_none()
    }

    #[inline(always)]
    fn unambiguous_keys(&self, keys: u32) -> Result<(), Fault<'f>> {
        unambiguous(self.findings.envelope, self.findings.body.members.ambiguity(keys))
    }

    #[inline(always)]
    fn well_formed(&self, slot: Slot) -> Result<(), Fault<'f>> {
        let mirror = self.findings.mirrors.get(slot);
        if mirror.has_text() || mirror.source == Source::Absent {
            Ok(())
        } else {
            Err(self.disagreement(slot))
        }
    }

    #[inline(always)]
    fn equal(&self, slot: Slot) -> Result<(), Fault<'f>> {
        if self.findings.mirrors.get(slot).agrees() { Ok(()) } else { Err(self.disagreement(slot)) }
    }

    #[cold]
    fn disagreement(&self, slot: Slot) -> Fault<'f> {
        let mirror = self.findings.mirrors.get(slot);
        let (reason, detail) = match (mirror.source, mirror.body) {
            (Source::LookAlike, _) => {
                (Reason::HeaderLookAlike, "another header differs from {subject} only in _ and -")
            }
            (Source::Repeated, _) => (Reason::HeaderRepeated, "{subject} has more than one value"),
            (Source::TooLong, _) => {
                (Reason::HeaderTooLong, "{subject} takes more than {number} bytes")
            }
            (Source::NotPrintable, _) => {
                (Reason::HeaderMalformed, "{subject} value '{header}' is not printable ASCII")
            }
            (Source::NotBase64, _) => (
                Reason::HeaderMalformed,
                "{subject} value '{header}' is not canonical, padded Base64 of UTF-8",
            ),
            (_, Body::Unfit(unfit)) => return self.unfit(slot, unfit),
            (Source::Absent, _) => (Reason::HeaderMissing, MISSING),
            (_, Body::Absent) => {
                (Reason::HeaderUnexpected, "{subject} is '{header}', but the body has no value")
            }
            _ => (
                Reason::HeaderMismatch,
                "{subject} header value '{header}' does not match body value '{body}'",
            ),
        };
        self.fault(slot, reason, detail)
    }

    #[cold]
    fn unfit(&self, slot: Slot, unfit: Unfit) -> Fault<'f> {
        let Findings { tool, envelope, name_field, .. } = self.findings;
        let fault = self.fault(slot, Reason::ValueNotMirrorable, unfit_detail(unfit));
        let Some(param) = slot.param() else {
            let key = match slot {
                Slot::VERSION => VERSION,
                Slot::METHOD => METHOD,
                _ => *name_field,
            };
            return fault.path(Path { root: "", tree: envelope, key });
        };
        let key = match unfit {
            Unfit::ParentNoObject(parent) => parent,
            _ => tool.arguments.keys.iter().position(|key| key.own == 1 << param).unwrap_or(0)
                as KeyId,
        };
        fault.path(Path { root: "arguments", tree: &tool.arguments, key }).types(tool.types(param))
    }

    #[cold]
    fn fault(&self, slot: Slot, reason: Reason, detail: &'static str) -> Fault<'f> {
        Fault::new(reason, detail)
            .subject(slot.header(&self.findings.tool))
            .header(self.findings.mirrors.get(slot).text)
            .body(self.findings.excerpt(slot))
            .number(MAX_VALUE_LEN as u64)
    }
}

const MISSING: &str = "{subject} was not sent, but the body has '{body}'";

const UNKNOWN_TOOL: &str = "{subject} '{header}' is not in the guard's catalog. If the server has \
    this tool, its operator must refresh the catalog, or set unknown_tools to pass";

/// A model reads these, so each says which value is wrong and what it must be.
fn unfit_detail(unfit: Unfit) -> &'static str {
    match unfit {
        Unfit::TooLong => {
            "{path} must have at most {number} bytes, or 6135 if it needs Base64 (for {subject})"
        }
        Unfit::NotPrintable => {
            "{path} must be printable ASCII with no space at either end, but is '{body}' (for {subject})"
        }
        Unfit::LoneSurrogate => {
            "{path} must be valid Unicode, but has a lone surrogate after '{body}' (for {subject})"
        }
        Unfit::OutOfRange => {
            "{path} must be an integer from -9007199254740991 to 9007199254740991, but is {body} (for {subject})"
        }
        Unfit::NoPlainInteger => {
            "{path} must be an integer in plain digits, with no fraction or exponent, but is {body} (for {subject})"
        }
        Unfit::UnwantedString => {
            "{path} must be {types}, but is the string '{body}' (for {subject})"
        }
        Unfit::UnwantedScalar => "{path} must be {types}, but is {body} (for {subject})",
        Unfit::Container => "{path} must be {types}, not an object or an array (for {subject})",
        Unfit::ParentNoObject(_) => "{path} must be an object",
    }
}

#[inline(always)]
fn unambiguous(tree: KeyTree<'_>, found: Option<(KeyId, Ambiguity)>) -> Result<(), Fault<'_>> {
    let Some((key, ambiguity)) = found else { return Ok(()) };
    let fault = match ambiguity {
        Ambiguity::Duplicate => {
            Fault::new(Reason::DuplicateKey, "'{subject}' appears more than once")
        }
        Ambiguity::LookAlike => {
            Fault::new(Reason::LookAlikeKey, "another key could be read as '{subject}'")
        }
        Ambiguity::Escaped => {
            Fault::new(Reason::EscapedKey, "'{subject}' must be written without backslash escapes")
        }
    };
    Err(fault.subject(tree.name(key)))
}
