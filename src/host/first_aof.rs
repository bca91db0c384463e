//! Starts the AOF from the snapshot, where there is a snapshot and no AOF yet.
//!
//! With `appendonly yes` a server ignores its snapshot, starts empty, and later overwrites it. No
//! setting of its own avoids that while still reading an AOF that exists. But modules load before
//! the data does, and a copy of a snapshot is a valid AOF, which Redis 7 moves into its directory.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use redis_module::raw::REDISMODULE_CTX_FLAGS_AOF;

use super::inquiry::{self, Section};
use super::log;
use super::server::Server;
use crate::settings::LOAD_SNAPSHOT;

/// A snapshot of nothing is no larger.
const EMPTY_SNAPSHOT_BYTES: u64 = 128;

pub(super) fn seed() -> Result<(), String> {
    let is_wanted =
        LOAD_SNAPSHOT.is_on() && Server::without_client().has_flag(REDISMODULE_CTX_FLAGS_AOF);
    // A client means `MODULE LOAD`, on a server whose files are in use.
    if !is_wanted || Section::named(c"clients").number(c"connected_clients") > 0 {
        return Ok(());
    }
    // The server has already changed to its `dir`.
    let snapshot = configured("dbfilename", "dump.rdb");
    let aof = configured("appendfilename", "appendonly.aof");
    let in_directory = configured("appenddirname", "appendonlydir").join(&aof);
    let manifest = with_suffix(&in_directory, ".manifest");
    if size(&aof) > 0 {
        return Ok(());
    }
    let is_redis_6 = optional_api!(RedisModule_RegisterStringConfig).is_none();
    if manifest.exists() && is_redis_6 {
        return Err(format!(
            "this server would ignore {}; use Redis 7 or later",
            manifest.display()
        ));
    }
    let unused = unused_files(&in_directory);
    if size(&snapshot) == 0 || (manifest.exists() && unused.is_none()) {
        return Ok(());
    }
    let failure =
        |error| format!("{} cannot be copied to {}: {error}", snapshot.display(), aof.display());
    unused.iter().flatten().try_for_each(fs::remove_file).map_err(failure)?;
    copy(&snapshot, &aof).map_err(failure)?;
    log::notice(&format!("Ironbloom starts the AOF from {}", snapshot.display()));
    Ok(())
}

fn configured(setting: &str, default: &str) -> PathBuf {
    inquiry::setting(setting).map_or(default.into(), |name| OsString::from_vec(name).into())
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// 0 only if it is empty or missing, so that a file which cannot be examined is never passed over.
fn size(path: &Path) -> u64 {
    match fs::metadata(path) {
        Ok(metadata) => metadata.len(),
        Err(error) => u64::from(error.kind() != io::ErrorKind::NotFound),
    }
}

/// The files of an AOF directory that a server made when it started empty, and never wrote to.
fn unused_files(prefix: &Path) -> Option<[PathBuf; 3]> {
    /// The opcodes that come before a database's keys, around its number.
    const SELECT: u8 = 0xfe;
    const RESIZE: u8 = 0xfb;
    let files =
        [".manifest", ".1.base.rdb", ".1.incr.aof"].map(|suffix| with_suffix(prefix, suffix));
    let [manifest, base, writes] = &files;
    let is_unused = fs::read_to_string(manifest).ok()?.lines().count() == 2
        && fs::metadata(writes).ok()?.len() == 0
        && size(base) <= EMPTY_SNAPSHOT_BYTES
        && !fs::read(base).ok()?.windows(3).any(|bytes| matches!(bytes, [SELECT, _, RESIZE]));
    is_unused.then_some(files)
}

fn copy(snapshot: &Path, aof: &Path) -> io::Result<()> {
    let write = |path: &Path| {
        let mut file = File::create(path)?;
        let copied = io::copy(&mut File::open(snapshot)?, &mut file).and_then(|_| file.sync_all());
        copied.inspect_err(|_| drop(file.set_len(0)))
    };
    // Redis 6.2 has created the file already, and holds it open.
    if aof.exists() {
        return write(aof);
    }
    let unfinished = with_suffix(aof, ".unfinished");
    write(&unfinished)?;
    fs::rename(unfinished, aof)
}
