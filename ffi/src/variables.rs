//! The values that a proxy offers to rules and logs.

use core::mem::MaybeUninit;

use ::guard::host::{Variable, VariableName, variable};

use crate::check::{judged, mhg_check};
use crate::guard::mhg_guard;
use crate::memory::{copy, room};
use crate::request::mhg_header;
use crate::result::*;
use crate::text::{mhg_buffer, mhg_str};

/// Gets a variable of a finished check, or MHG_ABSENT if it is not set. docs/policy.md lists them.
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
/// Each name starts with `prefix`, and is written to `names` unless it is static.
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
        let (free, used) = required(names)?.cleared()?;
        let mut names = Names { prefix: prefix.bytes()?, free, used };
        let places = room(variables, capacity)?;

        let (verdict, state) = judged(check)?;
        state.selection.try_for_each(
            verdict,
            #[inline(always)]
            |name, value| {
                let place = places.get_mut(*count).ok_or(MHG_ERROR_SHORT_BUFFER)?;
                let name = names.spell(name).ok_or(MHG_ERROR_SHORT_BUFFER)?;
                place.write(mhg_header { name, value: value.into() });
                *count += 1;
                Fallible::Ok(())
            },
        )?;
        Ok(MHG_OK)
    })
}

/// The caller's buffer for the names of variables.
struct Names<'a> {
    prefix: &'a [u8],
    free: &'a mut [MaybeUninit<u8>],
    used: &'a mut usize,
}

impl Names<'_> {
    #[inline(always)]
    fn spell(&mut self, name: VariableName<'_>) -> Option<mhg_str> {
        match name {
            VariableName::Fixed(fixed) if self.prefix.is_empty() => Some(fixed.name().into()),
            VariableName::Fixed(fixed) => {
                self.add(fixed.name().len(), |room| _ = copy(fixed.name().as_bytes(), room))
            }
            VariableName::Param(param) => self.add(param.bytes().len(), |room| {
                room.iter_mut().zip(param.bytes()).for_each(|(to, byte)| _ = to.write(byte));
            }),
        }
    }

    #[inline(always)]
    fn add(&mut self, len: usize, write: impl FnOnce(&mut [MaybeUninit<u8>])) -> Option<mhg_str> {
        let name = self.free.split_off_mut(..self.prefix.len() + len)?;
        write(copy(self.prefix, name));
        *self.used += name.len();
        Some(mhg_str { data: name.as_ptr().cast(), len: name.len() })
    }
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
