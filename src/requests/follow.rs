//! `BF.FOLLOW`.

use super::argument::{Argument, integer_in};
use super::syntax::Param;
use crate::error::{Error, Result};

const CURSOR: Param = Param::group("cursor", &[Param::string("log"), Param::integer("position")]);
const DUMP: Param = Param::flag("DUMP");

pub const HELP: &[Param] = &[Param::one_of("start", &[CURSOR, DUMP]).optional()];

#[derive(Debug, PartialEq, Eq)]
pub struct FollowRequest<'a> {
    /// A log's name and a position in it, or nothing from a mirror that has no copy yet.
    pub cursor: Option<(&'a [u8], u64)>,
    pub begins_dump: bool,
}

impl<'a> FollowRequest<'a> {
    pub fn parse(arguments: &'a [impl Argument]) -> Result<Self> {
        match arguments {
            [] => Ok(Self { cursor: None, begins_dump: false }),
            [keyword] if keyword.is(DUMP.keyword) => Ok(Self { cursor: None, begins_dump: true }),
            [log, position] => {
                let position = integer_in(position, ..)
                    .ok_or("ERR the position must be an integer, 0 or more")?;
                Ok(Self { cursor: Some((log.bytes(), position)), begins_dump: false })
            }
            _ => Err(Error::Arity),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::requests::plain::{refusal, words};

    #[test]
    fn a_cursor_is_a_name_and_a_position() {
        assert_eq!(FollowRequest::parse(&words("abc 7")).unwrap().cursor, Some((&b"abc"[..], 7)));
        assert!(refusal(FollowRequest::parse(&words("abc -1"))).contains("position"));
        assert!(refusal(FollowRequest::parse(&words("abc"))).contains("number of arguments"));
    }
}
