//! The cursors of `SCANDUMP` and `LOADCHUNK`.

use super::argument::{Argument, integer_in, within};
use super::syntax::Param;
use crate::error::Result;

pub const DUMP_HELP: &[Param] = &[Param::integer("iterator")];
pub const LOAD_HELP: &[Param] = &[Param::integer("iterator"), Param::string("data")];

/// Nothing for a negative cursor, which ends the dump.
pub fn bloom_dump_cursor(cursor: &impl Argument) -> Result<Option<u64>> {
    Ok(within(cursor.integer().ok_or("Second argument must be numeric")?, ..))
}

pub fn bloom_load_cursor(cursor: &impl Argument) -> Result<u64> {
    const NOT_POSITIVE: &str =
        "ERR the cursor must be the one that SCANDUMP returned with the chunk; 0 only ends a dump";
    let cursor = cursor.integer().ok_or("ERR Second argument must be numeric")?;
    Ok(within(cursor, 1..).ok_or(NOT_POSITIVE)?)
}

pub fn cuckoo_dump_cursor(cursor: &impl Argument) -> Result<u64> {
    Ok(integer_in(cursor, ..).ok_or("Invalid position")?)
}

pub fn cuckoo_load_cursor(cursor: &impl Argument) -> Result<u64> {
    Ok(integer_in(cursor, 1..).ok_or("Invalid position")?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zero_begins_a_dump_and_loads_nothing() {
        let (zero, negative) = (b"0".to_vec(), b"-1".to_vec());
        assert_eq!(bloom_dump_cursor(&zero).unwrap(), Some(0));
        assert_eq!(bloom_dump_cursor(&negative).unwrap(), None);
        assert_eq!(cuckoo_dump_cursor(&zero).unwrap(), 0);
        assert!(cuckoo_dump_cursor(&negative).is_err());
        assert!(bloom_load_cursor(&zero).is_err() && cuckoo_load_cursor(&zero).is_err());
    }
}
