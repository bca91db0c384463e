//! `numkeys source ...`, with which every merge begins.

use super::argument::{Argument, within};
use super::syntax::Param;

pub const NUMKEYS: Param = Param::integer("numkeys");
pub const SOURCES: Param = Param::key("source").many();

/// Each family words these in its own way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BadCount {
    NotANumber,
    NotPositive,
    TooFewKeys,
}

pub struct Sources<'a, A> {
    pub keys: &'a [A],
    /// The arguments after the last key.
    pub rest: &'a [A],
}

pub fn parse<A: Argument>(arguments: &[A]) -> Result<Sources<'_, A>, BadCount> {
    let (count, rest) = arguments.split_first().ok_or(BadCount::NotANumber)?;
    let count = count.integer().ok_or(BadCount::NotANumber)?;
    let count = within(count, 1..).ok_or(BadCount::NotPositive)?;
    let (keys, rest) = rest.split_at_checked(count).ok_or(BadCount::TooFewKeys)?;
    Ok(Sources { keys, rest })
}

/// The keys of a merge that takes no options.
pub fn without_options<A: Argument>(arguments: &[A]) -> crate::error::Result<&[A]> {
    match parse(arguments) {
        Ok(Sources { keys, rest: [] }) => Ok(keys),
        Ok(_) | Err(BadCount::TooFewKeys) => {
            Err("ERR numkeys does not match the number of source keys".into())
        }
        Err(_) => Err("ERR numkeys must be a positive integer".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::requests::plain::{refusal, words};

    #[test]
    fn the_count_parts_the_keys_from_the_options() {
        let arguments = words("2 a b OVERRIDE");
        let sources = parse(&arguments).unwrap();
        assert_eq!(sources.keys, words("a b"));
        assert_eq!(sources.rest, words("OVERRIDE"));
        assert_eq!(parse(&words("x a")).err(), Some(BadCount::NotANumber));
        assert_eq!(parse(&words("0 a")).err(), Some(BadCount::NotPositive));
        assert_eq!(parse(&words("2 a")).err(), Some(BadCount::TooFewKeys));
        assert!(refusal(without_options(&words("1 a b"))).contains("does not match"));
    }
}
