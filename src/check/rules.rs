//! All that a check depends on, apart from the request.

use super::locate::envelope::Envelope;
use crate::catalog::Catalog;
use crate::settings::Settings;

#[derive(Clone)]
pub struct Rules<'m> {
    pub settings: Settings,
    pub catalog: Catalog<'m>,
    pub(super) envelope: Envelope,
}

impl<'m> Rules<'m> {
    pub fn new(settings: Settings, catalog: Catalog<'m>) -> Self {
        Self { envelope: Envelope::new(&settings.named_methods), settings, catalog }
    }
}
