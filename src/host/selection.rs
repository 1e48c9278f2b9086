//! The setting `variables`, for proxies that pay for each variable whether or not a rule reads it.

use arrayvec::ArrayVec;

use super::Verdict;
use super::variables::{ParamName, Variable, VariableName, params};

const PARAM_PREFIX: &[u8] = b"param_";
const MAX_PARAMS_LEN: usize = 1024;

/// Which variables a host sets after a pass. The default is all of them.
///
/// ```
/// use mcp_header_guard::Guard;
/// use mcp_header_guard::host::Selection;
///
/// let guard = Guard::default();
/// let mut storage = vec![0; guard.storage_len()];
/// let body = br#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"deploy"}}"#;
/// let verdict = guard.check("POST", &[("Content-Type", "application/json")], body, &mut storage);
///
/// let selection = Selection::parse(b"verdict, tool, param_region").unwrap();
/// let mut values = Vec::new();
/// selection.try_for_each(&verdict, |_, value| str::from_utf8(value).map(|text| values.push(text)))?;
/// assert_eq!(values, ["pass", "deploy"]);
/// # Ok::<(), std::str::Utf8Error>(())
/// ```
#[derive(Clone, Debug)]
#[repr(C)] // What each request reads comes first, in one cache line.
pub struct Selection {
    /// A bit for each [`Variable`].
    fixed: u32,
    all_params: bool,
    /// Names of `param_*` variables, each followed by a space.
    params: ArrayVec<u8, MAX_PARAMS_LEN>,
}

impl Default for Selection {
    fn default() -> Self {
        Self { fixed: u32::MAX, all_params: true, params: ArrayVec::new() }
    }
}

impl Selection {
    /// Reads a list of names that commas or white space divide. `param_*` stands for all of those.
    ///
    /// # Errors
    ///
    /// The cause, for a person to read.
    pub fn parse(list: &[u8]) -> Result<Self, &'static str> {
        let mut selection = Self { fixed: 0, all_params: false, params: ArrayVec::new() };
        let names = list.split(|byte| *byte == b',' || byte.is_ascii_whitespace());
        let mut names = names.filter(|name| !name.is_empty()).peekable();
        names.peek().ok_or("variables must name at least one")?;
        names.try_for_each(|name| selection.add(name))?;
        Ok(selection)
    }

    fn add(&mut self, name: &[u8]) -> Result<(), &'static str> {
        let is_spelled = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        match (Variable::named(name), param_token(name)) {
            (Some(variable), _) => self.fixed |= 1 << variable as u32,
            (_, Some(b"*")) => self.all_params = true,
            (_, Some(token)) if token.iter().all(is_spelled) => {
                let mut bytes = name.iter().chain(b" ");
                let added = bytes.try_for_each(|&byte| self.params.try_push(byte));
                added.or(Err("variables may name 1,024 bytes of params; write param_* for all"))?;
            }
            _ => {
                return Err("variables must be names without the proxy's prefix, such as \
                            verdict, tool, param_dry_run or param_*");
            }
        }
        Ok(())
    }

    /// Whether the variable of this name is visited whenever it is set.
    pub fn contains(&self, name: &[u8]) -> bool {
        match Variable::named(name) {
            Some(Variable::Reason) => true,
            Some(variable) => self.fixed >> variable as u32 & 1 == 1,
            None => param_token(name).is_some() && self.has_param(ParamName(name)),
        }
    }

    /// Visits the selected variables that are set. After a refusal, that is all that are set.
    ///
    /// # Errors
    ///
    /// The first that `visit` returns.
    #[inline]
    pub fn try_for_each<'a, E>(
        &self,
        verdict: &Verdict<'a>,
        mut visit: impl FnMut(VariableName<'a>, &'a [u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut selected = if verdict.is_ok() { self.fixed } else { u32::MAX };
        while let Some(&variable) = Variable::ALL.get(selected.trailing_zeros() as usize) {
            selected &= selected - 1;
            if let Some(value) = variable.value(verdict) {
                visit(VariableName::Fixed(variable), value)?;
            }
        }
        match verdict {
            Ok(pass) if self.all_params || !self.params.is_empty() => {
                params(pass, |name| self.has_param(name))
                    .try_for_each(|(name, value)| visit(VariableName::Param(name), value))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn has_param(&self, name: ParamName<'_>) -> bool {
        self.all_params || self.params.split(|&byte| byte == b' ').any(|listed| name.is(listed))
    }
}

/// What follows `param_`.
fn param_token(name: &[u8]) -> Option<&[u8]> {
    let (prefix, token) = name.split_at_checked(PARAM_PREFIX.len())?;
    (prefix.eq_ignore_ascii_case(PARAM_PREFIX) && !token.is_empty()).then_some(token)
}
