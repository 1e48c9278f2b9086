//! The last step for a guard behind the rules. They have judged the headers as sent, so it is too
//! late to add, respell or remove one, and one that nothing verifies may have misled them.

use super::case::Case;
use super::fault::{Fault, Mirror, Subject};
use crate::check::headers::{Status, mirrors_the_body};
use crate::json::TOP;
use crate::verdict::{Pass, Reason};

impl<'a> Case<'_, 'a> {
    #[inline(never)]
    pub(super) fn behind_rules(&self, pass: &Pass<'a>, is_notification: bool) -> Result<(), Fault> {
        for header in (Pass::METHOD..64).filter(|header| pass.edits >> header & 1 == 1) {
            let mirror = Mirror::of_string(header, TOP);
            let detail = match self.line(mirror).status {
                Status::Absent if is_notification => continue,
                Status::Absent => "{subject} was not sent, and rules have acted without it",
                _ => "{subject} is not in its plainest spelling, and rules have acted on it",
            };
            return mirror.fault(Reason::HeaderUnverifiable, detail);
        }
        let pass = Pass { text: self.found.kept(), ..*pass };
        let is_verified =
            |name: &[u8]| pass.verified_bytes().any(|(known, _)| known.eq_ignore_ascii_case(name));
        let unverified =
            self.header_names().position(|name| mirrors_the_body(name) && !is_verified(name));
        let detail = "{subject} mirrors nothing in this request, and rules may have acted on it";
        unverified
            .map_or(Ok(()), |index| Subject::Line(index).fault(Reason::HeaderUnverifiable, detail))
    }
}
