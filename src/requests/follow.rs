//! `BF.FOLLOW`.

use super::argument::{Argument, integer_in};
use super::syntax::Param;
use crate::error::{Error, Result};

pub const HELP: &[Param] =
    &[Param::group("cursor", &[Param::string("log"), Param::integer("position")]).optional()];

/// A log's name and a position in it, or nothing from a mirror that has no copy yet.
pub fn cursor(arguments: &[impl Argument]) -> Result<Option<(&[u8], u64)>> {
    match arguments {
        [] => Ok(None),
        [log, position] => {
            let position =
                integer_in(position, ..).ok_or("ERR the position must be an integer, 0 or more")?;
            Ok(Some((log.bytes(), position)))
        }
        _ => Err(Error::Arity),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::requests::plain::{refusal, words};

    #[test]
    fn a_cursor_is_a_name_and_a_position() {
        assert_eq!(cursor(&words("abc 7")).unwrap(), Some((&b"abc"[..], 7)));
        assert!(refusal(cursor(&words("abc -1"))).contains("position"));
        assert!(refusal(cursor(&words("abc"))).contains("number of arguments"));
    }
}
