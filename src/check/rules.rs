//! All that a check depends on, apart from the request.

use super::locate::{self, envelope::Envelope};
use crate::catalog::Catalog;
use crate::json::Limits;
use crate::settings::Settings;

#[derive(Clone)]
pub struct Rules<'m> {
    pub settings: Settings,
    pub catalog: Catalog<'m>,
    pub(super) envelope: Envelope,
    pub(super) limits: Limits,
}

impl<'m> Rules<'m> {
    pub fn new(settings: Settings, catalog: Catalog<'m>) -> Self {
        let (envelope, limits) = (Envelope::new(&settings.named_methods), locate::limits(&catalog));
        Self { settings, catalog, envelope, limits }
    }
}
