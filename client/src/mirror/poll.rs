//! One `BF.FOLLOW` and its reply.

use redis::{Value, cmd};

use crate::client::Client;
use crate::download::Download;
use crate::error::{Result, parse};
use crate::routing::Request;

/// A place in one of the server's logs.
#[derive(Clone)]
pub struct Cursor {
    log: String,
    position: u64,
}

/// Begins a download, and tells where the log of that very filter stands.
pub fn begin_download(client: &Client, key: &[u8]) -> Result<(Download, Cursor)> {
    type Chunk = (u64, Vec<u8>);
    let (log, position, .., (dump_cursor, header)): (_, _, Value, Value, Value, Value, Chunk) =
        client.read(key, cmd("BF.FOLLOW").arg(key).arg("DUMP"))?;
    Ok((Download::after_header(dump_cursor, &header)?, Cursor { log, position }))
}

pub struct Poll {
    /// Where to go on from.
    pub cursor: Cursor,
    /// Nothing if the server cannot tell what has changed, and the filter must be downloaded.
    pub changes: Option<Vec<u8>>,
    /// Whether no change is left unread.
    pub is_complete: bool,
    /// Milliseconds since 1970, by the server's clock.
    pub server_time: u64,
    pub is_confirmed: bool,
}

impl Poll {
    pub fn request(key: &[u8], cursor: Option<&Cursor>) -> Request {
        let cursor = cursor.map(|cursor| (&cursor.log, cursor.position));
        Request::new(key, cmd("BF.FOLLOW").arg(key).arg(cursor))
    }

    pub fn from_reply(reply: Value) -> Result<Self> {
        let (log, position, unread, server_time, is_confirmed, changes): (_, _, u64, _, _, _) =
            parse(reply)?;
        let cursor = Cursor { log, position };
        Ok(Self { cursor, changes, is_complete: unread == 0, server_time, is_confirmed })
    }
}
