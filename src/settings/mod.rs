//! What a guard accepts, and the one parser for settings given as text.

mod methods;
mod versions;

use core::fmt;

pub(crate) use methods::{MAX_FIELDS, MAX_NAME_LEN, NamedMethod, NamedMethods};
pub use versions::Era;
pub(crate) use versions::{Versions, is_date};

#[cfg(feature = "std")]
use crate::catalog::Mirrors;
use crate::setting_text::choose;
use crate::{Backend, Catalog};

/// Which missing headers are filled in from the body. A header that was sent is always checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Derive {
    /// None: legacy requests are refused.
    Off,
    /// Those of legacy requests.
    #[default]
    Legacy,
    /// Also a modern request's `Mcp-Method`, `Mcp-Name` and `Mcp-Param-*`.
    All,
}

/// What happens to a `tools/call` whose tool is not in the catalog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnknownTools {
    /// It passes, with its method and name verified. This is the default without a catalog.
    Pass,
    /// It is refused. This is the default with a catalog, even an empty one, since a stale list
    /// would otherwise turn the rules on parameters off without a sign.
    Reject,
}

/// Where the guard stands, as seen from the rules that act on the headers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Placement {
    /// The rules see the headers after a pass's edits.
    #[default]
    BeforeRules,
    /// An edge has judged the headers as they were sent, so an edit would come too late. A request
    /// is refused if it needs one, or has an `Mcp-*` header that cannot be verified.
    AfterRules,
}

/// All that configures a [`Guard`](crate::Guard), apart from its catalog.
///
/// ```
/// use mcp_header_guard::{Derive, Settings};
///
/// let mut settings = Settings::default().derive(Derive::Off);
/// settings.set("body_limit", "4m")?;
/// settings.set("named_methods", "jobs/get=jobId")?;
/// settings.set("mirror", "search/tenant=Tenant:string")?;
/// # Ok::<(), mcp_header_guard::SettingError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Settings {
    pub(crate) versions: Versions,
    pub(crate) derive: Derive,
    pub(crate) unknown_tools: Option<UnknownTools>,
    pub(crate) placement: Placement,
    pub(crate) body_limit: u64,
    pub(crate) named_methods: NamedMethods,
    #[cfg(feature = "std")]
    pub(crate) mirrors: Mirrors,
    pub(crate) backend: Backend,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            versions: Versions::default(),
            derive: Derive::default(),
            unknown_tools: None,
            placement: Placement::default(),
            body_limit: 16 << 20,
            named_methods: NamedMethods::default(),
            #[cfg(feature = "std")]
            mirrors: Mirrors::default(),
            backend: Backend::default(),
        }
    }
}

impl Settings {
    /// The names that [`set`](Self::set) knows.
    pub const NAMES: [&str; 7] = [
        "versions",
        "derive",
        "unknown_tools",
        "placement",
        "body_limit",
        "named_methods",
        "mirror",
    ];

    /// Sets which missing headers are filled in.
    #[must_use]
    pub fn derive(self, derive: Derive) -> Self {
        Self { derive, ..self }
    }

    /// Sets what happens to calls of tools that the catalog lacks.
    #[must_use]
    pub fn unknown_tools(self, unknown_tools: UnknownTools) -> Self {
        Self { unknown_tools: Some(unknown_tools), ..self }
    }

    /// Sets where the guard stands. After the rules nothing is derived, whatever [`Derive`] or
    /// `mirror` say.
    #[must_use]
    pub fn placement(self, placement: Placement) -> Self {
        Self { placement, ..self }
    }

    /// Sets the most bytes that a body may have.
    #[must_use]
    pub fn body_limit(self, body_limit: u64) -> Self {
        Self { body_limit, ..self }
    }

    /// Forces a set of vector instructions, for tests and benchmarks.
    #[must_use]
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// The most bytes that a body may have.
    pub fn max_body_len(&self) -> u64 {
        self.body_limit
    }

    /// The modern revisions that are accepted.
    pub fn versions(&self) -> impl Iterator<Item = &str> {
        self.versions.iter()
    }

    /// The full name of the header of each item of `mirror`.
    #[cfg(feature = "std")]
    pub fn mirrored_headers(&self) -> impl Iterator<Item = std::string::String> {
        self.mirrors.iter().map(|mirror| [crate::header::PARAM_PREFIX, mirror.token].concat())
    }

    /// Whether a request that claims this era has its missing headers filled in.
    #[inline]
    pub(crate) fn derives(&self, era: Option<Era>) -> bool {
        self.derive == Derive::All || (self.derive == Derive::Legacy && era == Some(Era::Legacy))
    }

    /// Whether a call of a tool that `catalog` lacks is refused.
    #[inline]
    pub(crate) fn rejects_unknown_tools(&self, catalog: &Catalog<'_>) -> bool {
        self.unknown_tools.map_or(catalog.is_given(), |choice| choice == UnknownTools::Reject)
    }

    /// Sets one setting from text, as configuration files and flags give it.
    ///
    /// # Errors
    ///
    /// The name is not one of [`NAMES`](Self::NAMES), or the value does not suit it. The settings
    /// are then unchanged.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), SettingError> {
        let mut changed = self.clone();
        changed.parse(name, value.trim_ascii())?;
        if changed.placement == Placement::AfterRules && changed.derive == Derive::All {
            return Err(SettingError(
                "derive cannot be all where placement is after-rules: the rules would not see the derived headers",
            ));
        }
        #[cfg(feature = "std")]
        if changed.placement == Placement::AfterRules && !changed.mirrors.is_empty() {
            return Err(SettingError(
                "mirror cannot be set where placement is after-rules: the rules would not see its headers",
            ));
        }
        *self = changed;
        Ok(())
    }

    fn parse(&mut self, name: &str, value: &str) -> Result<(), SettingError> {
        match name {
            "versions" => self.versions = Versions::parse(value)?,
            "derive" => {
                let modes =
                    [("off", Derive::Off), ("legacy", Derive::Legacy), ("all", Derive::All)];
                self.derive = choose(value, modes)
                    .ok_or(SettingError("derive must be off, legacy or all"))?;
            }
            "unknown_tools" => {
                let modes = [("pass", UnknownTools::Pass), ("reject", UnknownTools::Reject)];
                self.unknown_tools = Some(
                    choose(value, modes)
                        .ok_or(SettingError("unknown_tools must be pass or reject"))?,
                );
            }
            "placement" => {
                let places = [
                    ("before-rules", Placement::BeforeRules),
                    ("after-rules", Placement::AfterRules),
                ];
                self.placement = choose(value, places)
                    .ok_or(SettingError("placement must be before-rules or after-rules"))?;
            }
            "body_limit" => {
                self.body_limit = parse_size(value).ok_or(SettingError(
                    "body_limit must be a size above 0, such as 65536, 512k or 16m",
                ))?;
            }
            "named_methods" => self.named_methods = self.named_methods.extended(value)?,
            #[cfg(feature = "std")]
            "mirror" => self.mirrors = self.mirrors.extended(value).map_err(SettingError)?,
            #[cfg(not(feature = "std"))]
            "mirror" => return Err(SettingError("mirror needs a heap, which this build lacks")),
            _ => return Err(SettingError("there is no such setting")),
        }
        Ok(())
    }
}

/// Why [`Settings::set`] did not take a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SettingError(&'static str);

impl SettingError {
    /// What is wrong, for a person to read.
    pub fn message(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for SettingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl core::error::Error for SettingError {}

fn parse_size(text: &str) -> Option<u64> {
    let (number, unit) =
        text.split_at_checked(text.bytes().take_while(u8::is_ascii_digit).count())?;
    let units = [("", 0), ("k", 10), ("kib", 10), ("m", 20), ("mib", 20), ("g", 30), ("gib", 30)];
    let size = number.parse::<u64>().ok()?.checked_mul(1 << choose(unit.trim_ascii(), units)?)?;
    (size > 0).then_some(size)
}
