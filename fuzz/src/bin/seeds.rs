//! Usage: seeds FUZZER DIRECTORY

use std::{env, fs, io};

fn main() -> io::Result<()> {
    let arguments: Vec<String> = env::args().collect();
    let [_, name, directory] = &arguments[..] else {
        return Err(io::Error::other("usage: seeds FUZZER DIRECTORY"));
    };
    fs::create_dir_all(directory)?;
    for (number, seed) in (ironbloom_fuzz::named(name).seeds)().iter().enumerate() {
        fs::write(format!("{directory}/seed-{number}"), seed)?;
    }
    Ok(())
}
