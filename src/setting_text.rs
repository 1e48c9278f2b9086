//! The syntax that the values of all settings share.

/// The choice that `word` names, in any letter case.
pub fn choose<T, const N: usize>(word: &str, choices: [(&str, T); N]) -> Option<T> {
    choices.into_iter().find_map(|(name, choice)| word.eq_ignore_ascii_case(name).then_some(choice))
}

/// The items of a list that commas or white space divide.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ' ', '\t', '\r', '\n']).filter(|item| !item.is_empty())
}
