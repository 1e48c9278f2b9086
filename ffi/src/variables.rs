//! The values that a proxy offers to rules and logs, under names that every proxy can spell.

use core::mem::MaybeUninit;

use ::guard::Era;

use crate::check::{Verdict, judged, mhg_check};
use crate::request::mhg_header;
use crate::result::*;
use crate::text::{array_mut, mhg_buffer, mhg_str};

const HEADER_PREFIX: &str = "Mcp-";

/// How a variable's name spells each byte of a header's.
static SPELLING: [u8; 256] = {
    let (mut table, mut byte) = ([b'_'; 256], 0u8);
    while byte.is_ascii() {
        if byte.is_ascii_alphanumeric() {
            table[byte as usize] = byte.to_ascii_lowercase();
        }
        byte += 1;
    }
    table
};

fn spelled(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().map(|byte| SPELLING[usize::from(byte)])
}

/// If `A-B` and `A_B` shared a variable, a client could choose which argument a rule sees. So of
/// such headers only the one with hyphens has it, whichever were sent.
pub(crate) fn owns_variable<'a>(header: &str, mut declared: impl Iterator<Item = &'a str>) -> bool {
    header.bytes().zip(spelled(header)).all(|(byte, spelling)| (spelling != b'_') | (byte == b'-'))
        || declared.all(|other| other == header || spelled(other).ne(spelled(header)))
}

/// Visits each variable that is set, under a name that is not [`spelled`] yet, until `visit` ends the
/// call with a code.
fn each_variable(
    verdict: &Verdict,
    mut visit: impl FnMut(&'static str, &'static str) -> Fallible<()>,
) -> Fallible<()> {
    let pass = match verdict {
        Ok(pass) => pass,
        Err(refusal) => {
            visit("verdict", "refuse")?;
            return visit("reason", refusal.reason().name());
        }
    };
    visit("verdict", "pass")?;
    match pass.era() {
        Some(Era::Modern) => {
            visit("era", "modern")?;
            pass.version().map_or(Ok(()), |version| visit("version", version))?;
        }
        Some(Era::Legacy) => visit("era", "legacy")?,
        None => {}
    }
    let mut owners = pass.verified().filter(|(header, _)| owns_variable(header, pass.declared()));
    owners.try_for_each(|(header, value)| {
        visit(header.get(HEADER_PREFIX.len()..).unwrap_or(header), value)
    })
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
        each_variable(judged(check)?.0, |name, found| {
            if is_wanted(name) {
                *value = found.into();
                return Err(MHG_OK);
            }
            Ok(())
        })?;
        Ok(MHG_ABSENT)
    })
}

/// Lists the variables that are set. Their names are written to `names`, each after `prefix`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_check_variables(
    check: Option<&mhg_check>,
    prefix: mhg_str,
    variables: *mut mhg_header,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
    names: Option<&mut mhg_buffer>,
) -> mhg_result {
    // SAFETY: the header's contract.
    code_of(|| unsafe {
        let (count, names) = (required(count)?.write(0), required(names)?);
        names.len = 0;
        let prefix = prefix.bytes()?;
        let mut places = array_mut::<MaybeUninit<_>>(variables.cast(), capacity)?.iter_mut();
        let mut room = array_mut::<MaybeUninit<u8>>(names.data.cast(), names.capacity)?;

        each_variable(judged(check)?.0, |key, value| {
            let name = room.split_off_mut(..prefix.len() + key.len());
            let (place, name) = places.next().zip(name).ok_or(MHG_ERROR_SHORT_BUFFER)?;
            let (front, back) = name.split_at_mut_checked(prefix.len()).unwrap_or_default();
            front.iter_mut().zip(prefix).for_each(|(place, &byte)| _ = place.write(byte));
            back.iter_mut().zip(spelled(key)).for_each(|(place, byte)| _ = place.write(byte));
            let name = mhg_str { data: name.as_ptr().cast(), len: name.len() };
            place.write(mhg_header { name, value: value.into() });
            names.len += name.len;
            *count += 1;
            Ok(())
        })?;
        Ok(MHG_OK)
    })
}
