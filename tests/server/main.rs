//! The module inside a real server, a behaviour to a file.

mod recorded_replies;
