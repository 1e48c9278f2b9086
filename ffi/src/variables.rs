//! The values that a proxy offers to rules and logs.

use core::mem::MaybeUninit;

use ::guard::host::{Variable, variable};

use crate::check::{judged, mhg_check};
use crate::guard::mhg_guard;
use crate::memory::room;
use crate::request::mhg_header;
use crate::result::*;
use crate::text::{mhg_buffer, mhg_str};

/// Gets a variable of a finished check, or MHG_ABSENT if it is not set. docs/c-api.md lists them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_check_variable(
    check: Option<&mhg_check>,
    name: mhg_str,
    value: Option<&mut MaybeUninit<mhg_str>>,
) -> mhg_result {
    code_of(|| {
        let value = required(value)?.write(mhg_str::ABSENT);
        // SAFETY: the header's contract.
        let name = unsafe { name.bytes() }?;
        *value = variable(judged(check)?.0, name).ok_or(MHG_ABSENT)?.into();
        Ok(MHG_OK)
    })
}

/// Lists the variables that are set: after a pass, those that the setting `variables` selects.
/// Their names are written to `names`, each after `prefix`.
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
        let count = required(count)?.write(0);
        let (mut free, used) = required(names)?.cleared()?;
        let (prefix, mut places) = (prefix.bytes()?, room(variables, capacity)?.iter_mut());

        let (verdict, state) = judged(check)?;
        state.selection.variables(verdict).try_for_each(|(key, value)| {
            let name = free.split_off_mut(..prefix.len() + key.bytes().len());
            let (place, name) = places.next().zip(name).ok_or(MHG_ERROR_SHORT_BUFFER)?;
            let (front, back) = name.split_at_mut_checked(prefix.len()).unwrap_or_default();
            front.iter_mut().zip(prefix).for_each(|(place, &byte)| _ = place.write(byte));
            back.iter_mut().zip(key.bytes()).for_each(|(place, byte)| _ = place.write(byte));
            let name = mhg_str { data: name.as_ptr().cast(), len: name.len() };
            place.write(mhg_header { name, value: value.into() });
            *used += name.len;
            *count += 1;
            Fallible::Ok(())
        })?;
        Ok(MHG_OK)
    })
}

/// Whether mhg_check_variables lists the variable of this name whenever it is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_guard_lists_variable(
    guard: Option<&mhg_guard>,
    name: mhg_str,
) -> bool {
    // SAFETY: the header's contract.
    let name = unsafe { name.bytes() }.ok();
    guard.zip(name).is_some_and(|(guard, name)| guard.selection.contains(name))
}

/// Lists the name of every variable but param_*: MHG_OK for index 0, 1 and so on, then MHG_ABSENT.
/// The text is static.
#[unsafe(no_mangle)]
pub extern "C" fn mhg_variable_at(
    index: usize,
    name: Option<&mut MaybeUninit<mhg_str>>,
) -> mhg_result {
    code_of(|| {
        required(name)?.write(Variable::ALL.get(index).ok_or(MHG_ABSENT)?.name().into());
        Ok(MHG_OK)
    })
}
