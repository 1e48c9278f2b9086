//! All that is known of a request.

use super::fault::Mirror;
use super::http::Route;
use crate::catalog::Tool;
use crate::check::headers::{Headers, Line, Mirrored};
use crate::check::locate::envelope::ID;
use crate::check::rules::Rules;
use crate::json::{self, Found, Kind, Slot, Span};
use crate::limits::MAX_ID_LEN;
use crate::verdict::Pass;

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

impl<'a> Case<'_, 'a> {
    /// The mirror of the tool's param with this index.
    #[inline]
    pub(super) fn param(&self, index: usize) -> Option<(Mirror, bool)> {
        let param = self.tool.param(index)?;
        let mirror = Mirror::of_string(Pass::FIRST_PARAM + index, param.slot);
        Some((Mirror { types: param.types, ..mirror }, param.is_derived))
    }

    #[inline(always)]
    pub(super) fn line(&self, mirror: Mirror) -> Line<'a> {
        match mirror.header.into() {
            Pass::VERSION => self.mirrored.version,
            Pass::METHOD => self.mirrored.method,
            Pass::NAME => self.mirrored.name,
            param => {
                self.headers.param(self.mirrored.first_param, &self.tool, param - Pass::FIRST_PARAM)
            }
        }
    }

    pub(super) fn header_names(&self) -> impl Iterator<Item = &'a [u8]> {
        (0..).map_while(|index| self.headers.name(index))
    }

    /// The text of a string that is valid Unicode, or else nothing.
    #[inline(always)]
    pub(super) fn string(&self, slot: Slot) -> &[u8] {
        let value = self.found.value(slot);
        if matches!(value.kind, Kind::Plain | Kind::String) {
            self.found.text(value.span)
        } else {
            &[]
        }
    }

    /// The request's `id` token, if a reply can repeat it.
    #[inline]
    pub(super) fn id(&self) -> Option<Span> {
        let id = self.found.value(ID);
        let token = if id.kind.is_string() { id.span.quoted() } else { id.span };
        (id.kind >= Kind::Number && token.len as usize <= MAX_ID_LEN).then_some(token)
    }
}
