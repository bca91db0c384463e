//! `BF.BULKADD` and `BF.BULKEXISTS`: many items in one argument, which the server parses once.

use ironbloom_core::embedding::bulk::{Framing, Packed};

use super::argument::{Argument, integer_in};
use super::options::NOCREATE;
use super::syntax::Param;
use crate::error::{Error, Result};

const LINES: Param = Param::flag("LINES");
const WIDTH: Param = Param::integer("bytes").after("WIDTH");
const LENGTHS: Param = Param::flag("LENGTHS");
const PRIMARY: Param = Param::flag("PRIMARY");
const CONFIRMED: Param = Param::flag("CONFIRMED");
const BITMAP: Param = Param::flag("BITMAP").optional();
const SYNTAX: &str =
    "ERR expected LINES or WIDTH n or LENGTHS, then optionally BITMAP, then the data";

const EXISTS: Param = Param::flag(NOCREATE.keyword);
const FRAMING: Param = Param::one_of("framing", &[LINES, WIDTH, LENGTHS]);
const DATA: Param = Param::string("data");

pub const ADD_HELP: &[Param] =
    &[Param::one_of("condition", &[EXISTS, PRIMARY]).optional(), FRAMING, BITMAP, DATA];
pub const LOOKUP_HELP: &[Param] =
    &[Param::one_of("condition", &[EXISTS, PRIMARY, CONFIRMED]).optional(), FRAMING, BITMAP, DATA];

/// What must hold, or the command fails. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    None,
    Exists,
    Primary,
    Confirmed,
}

pub struct BulkRequest<'a> {
    pub condition: Condition,
    pub packed: Packed<'a>,
    pub wants_bitmap: bool,
}

impl<'a> BulkRequest<'a> {
    pub fn for_add(arguments: &'a [impl Argument]) -> Result<Self> {
        let request = Self::for_lookup(arguments)?;
        match request.condition {
            Condition::Confirmed => Err("ERR CONFIRMED is only for lookups".into()),
            _ => Ok(request),
        }
    }

    pub fn for_lookup(arguments: &'a [impl Argument]) -> Result<Self> {
        let (data, options) = arguments.split_last().ok_or(Error::Arity)?;
        let (condition, options) = match options {
            [keyword, rest @ ..] if keyword.is(EXISTS.keyword) => (Condition::Exists, rest),
            [keyword, rest @ ..] if keyword.is(PRIMARY.keyword) => (Condition::Primary, rest),
            [keyword, rest @ ..] if keyword.is(CONFIRMED.keyword) => (Condition::Confirmed, rest),
            _ => (Condition::None, options),
        };
        let (framing, rest) = match options {
            [keyword, rest @ ..] if keyword.is(LINES.keyword) => (Framing::Lines, rest),
            [keyword, rest @ ..] if keyword.is(LENGTHS.keyword) => (Framing::Lengths, rest),
            [keyword, width, rest @ ..] if keyword.is(WIDTH.keyword) => {
                let width = integer_in(width, 1..).ok_or("ERR WIDTH must be a positive integer")?;
                (Framing::Width(width), rest)
            }
            _ => return Err(SYNTAX.into()),
        };
        let wants_bitmap = match rest {
            [] => false,
            [keyword] if keyword.is(BITMAP.keyword) => true,
            _ => return Err(SYNTAX.into()),
        };
        Ok(Self { condition, packed: Packed::new(data.bytes(), framing)?, wants_bitmap })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::requests::plain::{refusal, words};

    #[test]
    fn the_last_argument_is_the_data_whatever_it_spells() {
        let arguments = words("width 3 BITMAP");
        let request = BulkRequest::for_add(&arguments).unwrap();
        assert!(request.packed.items().eq([b"BIT", b"MAP"]) && !request.wants_bitmap);
        assert!(BulkRequest::for_add(&words("LINES bitmap a")).unwrap().wants_bitmap);
        assert_eq!(refusal(BulkRequest::for_add(&words("BITMAP LINES a"))), SYNTAX);
        assert!(refusal(BulkRequest::for_add(&words("WIDTH 0 a"))).contains("positive"));
    }

    #[test]
    fn one_condition_may_come_first() {
        let condition =
            |text| BulkRequest::for_lookup(&words(text)).map(|request| request.condition);
        assert_eq!(condition("LINES NOCREATE").unwrap(), Condition::None);
        assert_eq!(condition("nocreate LINES a").unwrap(), Condition::Exists);
        assert_eq!(condition("CONFIRMED WIDTH 1 BITMAP a").unwrap(), Condition::Confirmed);
        assert_eq!(refusal(condition("LINES NOCREATE a")), SYNTAX);
        assert!(refusal(BulkRequest::for_add(&words("CONFIRMED LINES a"))).contains("lookups"));
    }
}
