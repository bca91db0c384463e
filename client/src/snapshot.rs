//! A value of any type in local memory, and its file.
//!
//! A sharded filter's file is a file of the type `IBshards-`, which holds the number of shards, and
//! then each shard's file. So one that is cut short between two shards does not open.

use std::io::{BufRead, BufReader, Read, Write};

use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::embedding::count_min::RawCountMin;
use ironbloom_core::embedding::cuckoo::RawCuckoo;
use ironbloom_core::embedding::file::{FileReader, write_file};
use ironbloom_core::embedding::t_digest::RawTDigest;
use ironbloom_core::embedding::top_k::RawTopK;
use ironbloom_core::embedding::{
    Budget, Defragmenter, Format, Plain, Sink, Source, SystemMemory, Value,
};
use ironbloom_core::{Bloom, CountMin, Cuckoo, Error as CoreError, TDigest, TopK};

use crate::error::Result;
use crate::kind::Kind;
use crate::shards::{MAX_SHARDS, Shards};

/// A value of any type in local memory, as [`export`](crate::Client::export) gives it.
#[derive(Clone, Debug)]
pub enum Snapshot {
    /// A Bloom filter, sharded or not.
    Bloom(Shards),
    /// A cuckoo filter.
    Cuckoo(Cuckoo),
    /// A count-min sketch.
    CountMin(CountMin),
    /// A Top-K sketch.
    TopK(TopK),
    /// A t-digest.
    TDigest(TDigest),
}

impl Snapshot {
    /// Its type.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Bloom(_) => Kind::Bloom,
            Self::Cuckoo(_) => Kind::Cuckoo,
            Self::CountMin(_) => Kind::CountMin,
            Self::TopK(_) => Kind::TopK,
            Self::TDigest(_) => Kind::TDigest,
        }
    }

    /// Writes its file. Unless it is sharded, that is the file that the core's own types read.
    pub fn write_to(&self, mut output: impl Write) -> Result<()> {
        Ok(match self {
            Self::Bloom(shards) => {
                if shards.len() > 1 {
                    write_file(&ShardCount(shards.len() as u64), &mut output)?;
                }
                shards.iter().try_for_each(|shard| shard.write_to(&mut output))
            }
            Self::Cuckoo(filter) => filter.write_to(output),
            Self::CountMin(sketch) => sketch.write_to(output),
            Self::TopK(sketch) => sketch.write_to(output),
            Self::TDigest(digest) => digest.write_to(output),
        }?)
    }

    /// Reads a file of any type to its end, and checks all of it.
    pub fn read_from(input: impl Read) -> Result<Self> {
        let mut input = BufReader::new(input);
        let file = FileReader::new(&mut input)?;
        let snapshot = if file.holds::<ShardCount>() {
            let ShardCount(count) = file.load(&SystemMemory)?;
            let shards = (0..count).map(|_| load::<Bloom>(FileReader::new(&mut input)?));
            Self::Bloom(Shards::new(shards.collect::<Result<_>>()?)?)
        } else if file.holds::<RawBloom>() {
            Self::Bloom(load::<Bloom>(file)?.into())
        } else if file.holds::<RawCuckoo>() {
            Self::Cuckoo(load(file)?)
        } else if file.holds::<RawCountMin>() {
            Self::CountMin(load(file)?)
        } else if file.holds::<RawTopK>() {
            Self::TopK(load(file)?)
        } else if file.holds::<RawTDigest>() {
            Self::TDigest(load(file)?)
        } else {
            return Err(CoreError::Unsupported("the type of value in the file".into()).into());
        };
        match input.fill_buf().map_err(CoreError::from)? {
            [] => Ok(snapshot),
            _ => Err(CoreError::Corrupt("the file has bytes after its end").into()),
        }
    }

    /// Whether `input` starts as such a file does.
    pub fn is_start_of_file(input: impl Read) -> bool {
        FileReader::new(input).is_ok()
    }
}

fn load<T: Plain>(file: FileReader<impl Read>) -> Result<T> {
    Ok(T::from_raw(file.load(&SystemMemory)?))
}

struct ShardCount(u64);

impl Value for ShardCount {
    const FORMATS: &'static [Format] = &[Format { name: "IBshards-", version: 1 }];

    fn save(&self, sink: &mut dyn Sink) {
        sink.unsigned(self.0);
    }

    fn load(_: usize, source: &mut dyn Source, _: &dyn Budget) -> ironbloom_core::Result<Self> {
        let count = Some(source.unsigned()?).filter(|&count| count <= MAX_SHARDS as u64);
        count.map(Self).ok_or(CoreError::Corrupt("it has too many shards"))
    }

    fn memory(&self) -> usize {
        size_of::<Self>()
    }

    fn relocate(&mut self, _: &mut Defragmenter) {}
}
