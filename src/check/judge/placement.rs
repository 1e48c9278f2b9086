//! The last step for a guard behind the rules. They have judged the headers as sent, so it is too
//! late to add, respell or remove one, and one that nothing verifies may have misled them.

use super::Case;
use super::fault::{Fault, Mirror, Subject};
use crate::check::headers::{Status, mirrors_the_body};
use crate::json::TOP;
use crate::verdict::{Pass, Reason};

impl<'a> Case<'_, 'a> {
    #[inline(never)]
    pub(super) fn behind_rules(&self, pass: &Pass<'a>, is_notification: bool) -> Result<(), Fault> {
        let params = (0..self.tool.param_count() as u8).map(Mirror::Param);
        for mirror in [Mirror::Method, Mirror::Name].into_iter().chain(params) {
            let is_excused = is_notification && self.line(mirror).status == Status::Absent;
            if pass.edits & mirror.edit() != 0 && !is_excused {
                let detail = match self.line(mirror).status {
                    Status::Absent => "{subject} was not sent, and rules have acted without it",
                    _ => "{subject} is not in its plainest spelling, and rules have acted on it",
                };
                let subject = Subject::Header(mirror, TOP);
                return Err(Fault::new(Reason::HeaderUnverifiable, detail).about(subject));
            }
        }
        let text = self.found.kept();
        for (index, name) in self.names().enumerate() {
            let mut verified = Pass { text, ..*pass }.verified_bytes();
            if mirrors_the_body(name)
                && !verified.any(|(known, _)| known.eq_ignore_ascii_case(name))
            {
                let detail =
                    "{subject} mirrors nothing in this request, and rules may have acted on it";
                return Err(
                    Fault::new(Reason::HeaderUnverifiable, detail).about(Subject::Line(index))
                );
            }
        }
        Ok(())
    }
}
