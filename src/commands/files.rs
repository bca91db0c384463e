//! `EXPORT` and `IMPORT`: a value of any type as the core's file, in parts.
//!
//! `DUMP` and `RESTORE` would not do: a server refuses a payload from a later version, and any
//! argument that is longer than `proto-max-bulk-len`.

use std::ffi::CStr;
use std::io::{self, Read, Write};

use ironbloom_core::embedding::file::{read_file, write_file};

use crate::error::{EXISTS, Error, NOT_FOUND, Result};
use crate::host::{Call, OpenArray, Replicator, Stored};
use crate::requests::argument::{Argument, items};
use crate::requests::syntax::Param;

/// Below the lowest `proto-max-bulk-len`, so that any server takes the parts as they are.
const PART_BYTES: usize = 512 << 10;

const REPLACE: Param = Param::flag("REPLACE");

pub const IMPORT_HELP: &[Param] = &[REPLACE.optional(), Param::string("part").many()];

/// One reply has all of the parts, so no write can come between two of them.
pub fn export<T: Stored>(Call { key, keys, reply, .. }: Call) -> Result {
    let value = keys.read::<T>(key)?.ok_or(NOT_FOUND)?;
    write_file(&*value, Parts(OpenArray::begin(reply))).expect("a reply takes any bytes");
    Ok(())
}

pub fn import<T: Stored>(
    Call { key, args, mut keys, reply, server }: Call,
    event: &CStr,
) -> Result {
    // No file starts with this word.
    let may_replace = args[0].is(REPLACE.keyword);
    let parts @ [_, ..] = &args[usize::from(may_replace)..] else { return Err(Error::Arity) };
    let mut entry = keys.write::<T>(key)?;
    if !entry.is_vacant() && !may_replace {
        return Err(EXISTS.into());
    }
    entry.overwrite(read_file(Joined { part: &[], later: items(parts) }, &server)?);
    entry.commit(event, Replicator::verbatim);
    reply.ok()
}

/// Replies with what is written to it, in parts.
struct Parts<'a>(OpenArray<'a>);

impl Write for Parts<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        bytes.chunks(PART_BYTES).for_each(|part| self.0.push(part));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Reads parts as one file.
struct Joined<'a, Later> {
    part: &'a [u8],
    later: Later,
}

impl<'a, Later: Iterator<Item = &'a [u8]>> Read for Joined<'a, Later> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.part.is_empty()
            && let Some(next) = self.later.next()
        {
            self.part = next;
        }
        self.part.read(buffer)
    }
}
