//! RedisBloom's snapshot format for t-digest. docs/formats.md describes it.

use super::digest::{Contents, Digest, MAX_COMPRESSION, MAX_OBSERVATIONS};
use super::node;
use super::sizing::{most_loadable, most_nodes};
use crate::error::ensure;
use crate::memory::{Budget, Defragmenter};
use crate::persist::{Format, Sink, Source, Value};
use crate::{Error, Result};

/// Reads each node's mean and weight, and gives them with the total weight.
fn read_nodes(source: &mut dyn Source, count: usize) -> Result<(Vec<(f64, f64)>, u64)> {
    // The count is not yet known to be true, so it decides no large allocation.
    let mut nodes = Vec::with_capacity(count.min(1024));
    let mut highest = f64::MIN;
    for _ in 0..count {
        let mean = source.double()? + 0.0;
        ensure(mean.is_finite(), "a mean is not finite")?;
        // Rounding can leave RedisBloom's means slightly out of order.
        highest = highest.max(mean);
        nodes.push((highest, 0.0));
    }
    let mut total = 0;
    for (_, weight) in &mut nodes {
        *weight = source.double()?;
        let count = *weight as u64;
        total = count.saturating_add(total);
        ensure(total <= MAX_OBSERVATIONS, "there are more than 2^53 observations")?;
        ensure(count >= 1 && count as f64 == *weight, "a weight is not a count")?;
    }
    Ok((nodes, total))
}

impl Value for Digest {
    const FORMATS: &'static [Format] = &[Format { name: "TDIS-TYPE", version: 0 }];

    fn save(&self, sink: &mut dyn Sink) {
        for field in [self.compression.into(), self.min, self.max] {
            sink.double(field);
        }
        for field in [self.capacity() as u64, self.nodes() as u64, 0, self.compressions] {
            sink.unsigned(field);
        }
        sink.double(self.observations() as f64);
        sink.double(0.0);
        match &self.contents {
            Contents::Exact(exact) => {
                exact.sorted().iter().for_each(|&value| sink.double(value));
                exact.values().iter().for_each(|_| sink.double(1.0));
            }
            Contents::Summary(summary) => {
                for node in summary.nodes() {
                    (0..node.saved_count()).for_each(|_| sink.double(node.mean));
                }
                for node in summary.nodes() {
                    if node.is_repeat() {
                        let half = (node.weight / 2.0).floor();
                        sink.double(half);
                        sink.double(node.weight - half);
                    } else {
                        sink.double(node.weight);
                    }
                }
            }
        }
    }

    fn load(_format: usize, source: &mut dyn Source, budget: &dyn Budget) -> Result<Self> {
        let (compression, min, max) = (source.double()?, source.double()?, source.double()?);
        if compression > MAX_COMPRESSION.into() {
            return Err(Error::unsupported(format!("a compression above {MAX_COMPRESSION}")));
        }
        ensure(compression >= 1.0 && compression.fract() == 0.0, "the compression is invalid")?;
        let mut digest = Self::new(compression as u32, budget)?;
        let (_capacity, count) = (source.unsigned()?, source.unsigned()?);
        ensure(count <= digest.capacity() as u64, "there are more nodes than fit")?;
        ensure(source.unsigned()? == 0, "there are unmerged nodes")?;
        digest.compressions = source.unsigned()?;
        let (_weight, _unmerged_weight) = (source.double()?, source.double()?);

        let (weighted, observations) = read_nodes(source, count as usize)?;
        if let Some((lowest, highest)) = weighted.first().zip(weighted.last()) {
            ensure(min.is_finite() && max.is_finite(), "an extreme is not finite")?;
            (digest.min, digest.max) = (min.min(lowest.0) + 0.0, max.max(highest.0) + 0.0);
        }
        digest.set_nodes(node::from_ascending(weighted.into_iter()), observations);
        // RedisBloom's few more nodes are kept until a write needs the room. Version 0.1.0 saved
        // hundreds, with recent values scattered among them, which queries would take for edges.
        let tolerated = most_nodes(digest.compression, observations) * 3 / 2;
        if digest.nodes() > tolerated.min(most_loadable(digest.compression)) {
            digest.shrink(1.0);
        }
        Ok(digest)
    }

    #[inline]
    fn memory(&self) -> usize {
        match &self.contents {
            Contents::Exact(exact) => Self::BOXED + exact.memory(),
            Contents::Summary(summary) => Self::BOXED + summary.memory(),
        }
    }

    fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        match &mut self.contents {
            Contents::Exact(exact) => exact.relocate(defragmenter),
            Contents::Summary(summary) => summary.relocate(defragmenter),
        }
    }
}
