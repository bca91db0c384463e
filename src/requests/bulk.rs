//! `BF.BULKADD` and `BF.BULKEXISTS`: many items in one argument, which the server parses once.

use ironbloom_core::embedding::bulk::{Framing, Packed};

use super::argument::{Argument, integer_in};
use super::syntax::Param;
use crate::error::{Error, Result};

const LINES: Param = Param::flag("LINES");
const WIDTH: Param = Param::integer("bytes").after("WIDTH");
const BITMAP: Param = Param::flag("BITMAP").optional();
const SYNTAX: &str = "ERR expected LINES or WIDTH n, then optionally BITMAP, then the data";

pub const HELP: &[Param] =
    &[Param::one_of("framing", &[LINES, WIDTH]), BITMAP, Param::string("data")];

pub struct BulkRequest<'a> {
    pub packed: Packed<'a>,
    pub wants_bitmap: bool,
}

impl<'a> BulkRequest<'a> {
    pub fn parse(arguments: &'a [impl Argument]) -> Result<Self> {
        let (data, options) = arguments.split_last().ok_or(Error::Arity)?;
        let (framing, rest) = match options {
            [keyword, rest @ ..] if keyword.is(LINES.keyword) => (Framing::Lines, rest),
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
        Ok(Self { packed: Packed::new(data.bytes(), framing)?, wants_bitmap })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::requests::plain::{refusal, words};

    #[test]
    fn the_last_argument_is_the_data_whatever_it_spells() {
        let arguments = words("width 3 BITMAP");
        let request = BulkRequest::parse(&arguments).unwrap();
        assert!(request.packed.items().eq([b"BIT", b"MAP"]) && !request.wants_bitmap);
        assert!(BulkRequest::parse(&words("LINES bitmap a")).unwrap().wants_bitmap);
        assert_eq!(refusal(BulkRequest::parse(&words("BITMAP LINES a"))), SYNTAX);
        assert!(refusal(BulkRequest::parse(&words("WIDTH 0 a"))).contains("positive"));
    }
}
