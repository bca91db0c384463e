//! Writing a filter to a file, without risking the file that is there.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use ironbloom_core::{Bloom, Error as LocalError};

use crate::error::Result;
use crate::system::random;

/// Writes a file for [`Bloom::read_from`]. It appears whole or not at all.
pub fn save(filter: &Bloom, path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    let draft = path.with_file_name(format!(".ironbloom-{:016x}", random()));
    write_and_rename(filter, &draft, path).map_err(|error| {
        _ = fs::remove_file(&draft);
        match error {
            LocalError::Io(kind, reason) => {
                LocalError::Io(kind, format!("{path:?}: {reason}").into())
            }
            other => other,
        }
        .into()
    })
}

fn write_and_rename(filter: &Bloom, draft: &Path, path: &Path) -> Result<(), LocalError> {
    let file = File::create_new(draft)?;
    // The file holds the filter's seed, so one that was private must stay so.
    if let Ok(old) = fs::metadata(path) {
        file.set_permissions(old.permissions())?;
    }
    let mut output = BufWriter::new(&file);
    filter.write_to(&mut output)?;
    output.flush()?;
    file.sync_all()?;
    Ok(fs::rename(draft, path)?)
}
