//! The values that a proxy offers to rules and logs, under names that every proxy can spell.

use core::mem::MaybeUninit;

use ::guard::{Era, Pass};

use crate::check::{Verdict, judged, mhg_check};
use crate::result::*;
use crate::text::{self, mhg_buffer, mhg_str};

const HEADER_PREFIX: &str = "Mcp-";

/// A variable's name, or a header's less its prefix, as a variable's name.
fn spelled(name: &str) -> impl Iterator<Item = u8> {
    name.bytes()
        .map(|byte| if byte.is_ascii_alphanumeric() { byte.to_ascii_lowercase() } else { b'_' })
}

/// If `A-B` and `A_B` shared a variable, a client could choose which argument a rule sees. So of
/// such headers only the one with hyphens has it, whichever were sent.
pub(crate) fn owns_variable<'a>(header: &str, mut declared: impl Iterator<Item = &'a str>) -> bool {
    header.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        || declared.all(|other| other == header || spelled(other).ne(spelled(header)))
}

fn of_headers(pass: &Pass<'static>) -> impl Iterator<Item = (&'static str, &'static str)> {
    let owners = pass
        .verified()
        .filter(|(header, _)| owns_variable(header, pass.verified().map(|(name, _)| name)));
    owners.filter_map(|(header, value)| Some((header.get(HEADER_PREFIX.len()..)?, value)))
}

/// Each variable that is set, with a name that is not [`spelled`] yet.
fn variables(verdict: &Verdict) -> impl Iterator<Item = (&'static str, &'static str)> {
    let own = match verdict {
        Err(refusal) => {
            [Some(("verdict", "refuse")), Some(("reason", refusal.reason().name())), None]
        }
        Ok(pass) => {
            let (era, version) = match pass.era() {
                Some(Era::Modern) => (Some("modern"), pass.version()),
                Some(Era::Legacy) => (Some("legacy"), None),
                None => (None, None),
            };
            [Some(("verdict", "pass")), Some("era").zip(era), Some("version").zip(version)]
        }
    };
    own.into_iter().flatten().chain(verdict.iter().flat_map(of_headers))
}

/// Gets a variable of a finished check, or MHG_ABSENT if it is not set. The names are verdict,
/// reason, era, version, method, name and param_*; docs/c-api.md defines them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_check_variable(
    check: Option<&mhg_check>,
    name: mhg_str,
    value: Option<&mut MaybeUninit<mhg_str>>,
) -> mhg_result {
    code_of(|| {
        let value = required(value)?.write(mhg_str::ABSENT);
        // SAFETY: the header's contract.
        let wanted = unsafe { name.bytes() }?;
        let is_wanted = |name: &str| {
            name.len() == wanted.len()
                && spelled(name).eq(wanted.iter().map(u8::to_ascii_lowercase))
        };
        let (_, found) =
            variables(judged(check)?.0).find(|(name, _)| is_wanted(name)).ok_or(MHG_ABSENT)?;
        *value = found.into();
        Ok(MHG_OK)
    })
}

/// Lists the variables that are set: MHG_OK for index 0, 1 and so on, then MHG_ABSENT. No name is
/// longer than its header's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_check_variable_at(
    check: Option<&mhg_check>,
    index: usize,
    name: Option<&mut mhg_buffer>,
    value: Option<&mut MaybeUninit<mhg_str>>,
) -> mhg_result {
    code_of(|| {
        let value = required(value)?.write(mhg_str::ABSENT);
        let (key, found) = variables(judged(check)?.0).nth(index).ok_or(MHG_ABSENT)?;
        *value = found.into();
        // SAFETY: the header's contract.
        Ok(unsafe { text::write(name, spelled(key)) })
    })
}
