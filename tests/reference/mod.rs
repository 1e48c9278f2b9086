//! The rules of docs/rules.md, restated as plainly as possible and with no regard for speed.
//!
//! It shares no code with the crate, and reads bodies with serde_json, so a disagreement is a fault
//! in one of the two. To use it elsewhere, include this file with `#[path]` and depend on base64,
//! regex-lite, serde, and serde_json with `raw_value`.

mod arguments;
pub mod catalog;
mod envelope;
pub mod headers;
mod http;
pub mod json;
pub mod labels;
mod mirror;
mod placement;
pub mod types;

use std::collections::BTreeMap;

use catalog::Tool;
use envelope::Message;
use headers::{Headers, decoded, is_printable, spelling};
use json::Json;

pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub const VALUE_LIMIT: usize = 8 * 1024;
const FIRST_MODERN_VERSION: &str = "2026-07-28";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Derive {
    Off,
    Legacy,
    All,
}

#[derive(Clone, Debug)]
pub struct Config {
    pub versions: Vec<String>,
    /// A JSON array of tool definitions, or nothing for no catalog.
    pub tools: String,
    /// None leaves it at its default.
    pub reject_unknown_tools: Option<bool>,
    pub mirror: String,
    pub derive: Derive,
    pub after_rules: bool,
    pub body_limit: usize,
    /// Each added method with its name field.
    pub named_methods: Vec<(String, String)>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            versions: vec![FIRST_MODERN_VERSION.into()],
            tools: String::new(),
            reject_unknown_tools: None,
            mirror: String::new(),
            derive: Derive::Legacy,
            after_rules: false,
            body_limit: 16 << 20,
            named_methods: Vec::new(),
        }
    }
}

#[derive(Clone)]
pub struct Request {
    pub method: String,
    pub headers: Vec<(String, Vec<u8>)>,
    pub body: Vec<u8>,
}

impl std::fmt::Debug for Request {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "{} /mcp HTTP/1.1", self.method)?;
        for (name, value) in &self.headers {
            writeln!(f, "{name}: {}", value.escape_ascii())?;
        }
        writeln!(f)?;
        self.body
            .utf8_chunks()
            .try_for_each(|chunk| write!(f, "{}{}", chunk.valid(), chunk.invalid().escape_ascii()))
    }
}

/// Canonical values by lower-case header name.
pub type Verified = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Pass(Verified),
    /// `id` is the request's token as it was written, or none for `null`.
    Refusal {
        status: u16,
        code: i32,
        id: Option<String>,
    },
}

impl Verdict {
    /// The JSON-RPC code of a refusal.
    pub fn code(&self) -> Option<i32> {
        match self {
            Self::Pass(_) => None,
            Self::Refusal { code, .. } => Some(*code),
        }
    }
}

/// An HTTP status and a JSON-RPC code.
#[derive(Clone, Copy)]
pub struct Fault(u16, i32);

const PARSE_ERROR: Fault = Fault(400, -32700);
const INVALID_REQUEST: Fault = Fault(400, -32600);
const INVALID_PARAMS: Fault = Fault(400, -32602);
const MISMATCH: Fault = Fault(400, -32020);
const UNSUPPORTED_VERSION: Fault = Fault(400, -32022);
const UNUSABLE_TOOL: Fault = Fault(500, -32603);

fn require(condition: bool, otherwise: Fault) -> Result<(), Fault> {
    if condition { Ok(()) } else { Err(otherwise) }
}

pub struct Reference {
    config: Config,
    tools: BTreeMap<Vec<u8>, Tool>,
    hints: BTreeMap<Vec<u8>, labels::Hints>,
}

impl Reference {
    pub fn new(config: &Config) -> Self {
        let tools = if config.tools.is_empty() { "[]" } else { &config.tools };
        Self {
            config: config.clone(),
            tools: catalog::load(&config.mirror, tools),
            hints: labels::hints(tools),
        }
    }

    /// A tool that the catalog lacks has just its mirrors.
    pub fn tool(&self, name: &[u8]) -> Tool {
        let unlisted = || catalog::tool(&self.config.mirror, name, Json("{}"));
        self.tools.get(name).cloned().unwrap_or_else(unlisted)
    }

    pub fn check(&self, request: &Request) -> Verdict {
        let refusal = |Fault(status, code), id| Verdict::Refusal { status, code, id };
        let headers = Headers(&request.headers);
        let body = match http::check(&self.config, request) {
            Err(fault) => return refusal(fault, None),
            Ok(http::Carries::Nothing) => None,
            Ok(http::Carries::Message) => match json::parse_body(&request.body) {
                Err(json::Error::Syntax) => return refusal(PARSE_ERROR, None),
                Err(json::Error::TooDeep) => return refusal(INVALID_REQUEST, None),
                Ok(body) => Some(body),
            },
        };
        let verified = body.map_or(Ok(Verified::new()), |body| self.check_message(headers, body));
        let placed = verified.and_then(|verified| {
            // A method with a name field has a verified name.
            let has_id = body.is_some_and(|body| body.get("id").is_some());
            let notification = !has_id && !verified.contains_key("mcp-name");
            if self.config.after_rules {
                placement::check(headers, &verified, notification)?;
            }
            Ok(verified)
        });
        placed
            .map_or_else(|fault| refusal(fault, body.and_then(envelope::id_to_echo)), Verdict::Pass)
    }

    /// Steps 3 to 6.
    fn check_message(&self, headers: Headers, body: Json) -> Result<Verified, Fault> {
        let (version, message) = (version_header(headers), Message::read(body)?);
        let handshake =
            message.method.as_deref() == Some(b"initialize") && message.version.is_none();
        let is_legacy = |sent: &str| is_date(sent) && (sent < FIRST_MODERN_VERSION || handshake);
        let legacy = self.config.derive != Derive::Off
            && matches!(&version, Ok(version) if version.as_deref().is_none_or(is_legacy));

        let name_field = message.method.as_ref().and_then(|m| self.name_field(m, legacy));
        let name = match name_field {
            Some(field) => envelope::member(message.params, field, &[])?,
            None => None,
        };
        let notification = !message.has_id && name_field.is_none();
        self.check_version(version?, &message, legacy, notification)?;

        let mut verified = Verified::new();
        let Some(method) = &message.method else {
            for header in ["mcp-method", "mcp-name"] {
                require(headers.checked(header, &[])?.is_none(), MISMATCH)?;
            }
            return Ok(verified);
        };
        let derive = legacy || self.config.derive == Derive::All;
        verified
            .insert("mcp-method".into(), check_method(headers, method, derive || notification)?);
        if name_field.is_none() {
            return Ok(verified);
        }
        let name = check_name(headers, name, derive)?;
        verified.insert("mcp-name".into(), spelling(&name)?);

        if method == b"tools/call" {
            let has_catalog = !self.config.tools.is_empty();
            let needs_listing = self.config.reject_unknown_tools.unwrap_or(has_catalog);
            require(self.tools.contains_key(&name) || !needs_listing, INVALID_PARAMS)?;
            let Tool::Usable(annotations) = self.tool(&name) else { return Err(UNUSABLE_TOOL) };
            verified.extend(arguments::check(&annotations, headers, message.params, derive)?);
        }
        Ok(verified)
    }

    /// The table of step 4, after its first row.
    fn check_version(
        &self,
        header: Option<String>,
        message: &Message,
        legacy: bool,
        notification: bool,
    ) -> Result<(), Fault> {
        if let Some(version) = message.version {
            let version = version.string().ok_or(INVALID_PARAMS)?;
            require(header.as_ref().is_some_and(|sent| sent.as_bytes() == version), MISMATCH)?;
        }
        if legacy {
            return Ok(());
        }
        require(self.config.versions.contains(&header.ok_or(MISMATCH)?), UNSUPPORTED_VERSION)?;
        require(message.method.is_some(), INVALID_REQUEST)?;
        require(message.version.is_some() || notification, INVALID_PARAMS)
    }

    pub fn name_field(&self, method: &[u8], legacy: bool) -> Option<&str> {
        match method {
            b"tools/call" | b"prompts/get" => Some("name"),
            b"resources/read" => Some("uri"),
            b"resources/subscribe" | b"resources/unsubscribe" if legacy => Some("uri"),
            b"tasks/get" | b"tasks/update" | b"tasks/cancel" => Some("taskId"),
            b"tasks/result" if legacy => Some("taskId"),
            _ => {
                let mut rows = self.config.named_methods.iter();
                rows.find(|(added, _)| added.as_bytes() == method).map(|(_, field)| &**field)
            }
        }
    }
}

/// The first row of step 4's table.
fn version_header(headers: Headers) -> Result<Option<String>, Fault> {
    const NAME: &str = "mcp-protocol-version";
    require(!headers.has_look_alike(NAME, &[]), MISMATCH)?;
    require(headers.lines(NAME).iter().all(|line| line.len() <= VALUE_LIMIT), MISMATCH)?;
    let values = headers.list(NAME);
    require(values.iter().all(|value| *value == values[0] && is_printable(value)), MISMATCH)?;
    Ok(values.first().map(|value| String::from_utf8_lossy(value).into()))
}

fn is_date(version: &str) -> bool {
    let shape = version.replace(|c: char| c.is_ascii_digit(), "0");
    if shape != "0000-00-00" {
        return false;
    }
    let [year, month, day] =
        [0..4, 5..7, 8..10].map(|part| version[part].parse::<usize>().unwrap());
    let leap = year % 400 == 0 || (year % 4 == 0 && year % 100 != 0);
    let days = [0, 31, 28 + usize::from(leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    days.get(month).is_some_and(|&last| (1..=last).contains(&day))
}

fn check_method(headers: Headers, method: &[u8], derive: bool) -> Result<String, Fault> {
    match headers.checked("mcp-method", &[])? {
        Some(sent) => require(sent == method, MISMATCH)?,
        None => require(derive, MISMATCH)?,
    }
    // This header has no Base64 form to fall back on.
    require(headers::survives_as_text(method) && method.len() <= VALUE_LIMIT, MISMATCH)?;
    Ok(String::from_utf8_lossy(method).into())
}

fn check_name(headers: Headers, name: Option<Json>, derive: bool) -> Result<Vec<u8>, Fault> {
    match (headers.checked("mcp-name", &[])?, name.and_then(Json::string)) {
        (Some(sent), Some(name)) if decoded(sent)? == name => Ok(name),
        (None, Some(name)) if derive => Ok(name),
        (None, None) => Err(INVALID_PARAMS),
        _ => Err(MISMATCH),
    }
}
