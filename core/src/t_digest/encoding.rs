//! RedisBloom's snapshot format for t-digest. docs/formats.md describes it.

use super::anchors::Anchor;
use super::nodes::{Node, Sortable, total, weight};
use super::{MAX_COMPRESSION, MAX_WEIGHT, TDigest};
use crate::error::ensure;
use crate::memory::{Budget, Defragmenter, allocated_size};
use crate::persist::{Format, Sink, Source, Value};
use crate::{Error, Result};

impl Value for TDigest {
    const FORMATS: &'static [Format] = &[Format { name: "TDIS-TYPE", version: 0 }];

    fn save(&self, sink: &mut dyn Sink) {
        let nodes = self.all_nodes();
        [self.compression.into(), self.sorted.min, self.sorted.max]
            .into_iter()
            .for_each(|x| sink.double(x));
        for field in [self.capacity() as u64, nodes.len() as u64, 0, self.compressions] {
            sink.unsigned(field);
        }
        sink.double(total(&nodes) as f64);
        sink.double(0.0);
        nodes.iter().for_each(|node| sink.double(node.mean));
        (0..nodes.len()).for_each(|index| sink.double(weight(&nodes, index) as f64));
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

        let mut highest = f64::MIN;
        for _ in 0..count {
            let mean = source.double()? + 0.0;
            ensure(mean.is_finite(), "a mean is not finite")?;
            // Rounding can leave RedisBloom's means slightly out of order.
            highest = highest.max(mean);
            digest.sorted.nodes.push(Node { mean: highest, end: 0 });
        }
        let mut end = 0;
        for node in &mut digest.sorted.nodes {
            let weight = source.double()?;
            ensure(weight >= 1.0 && weight.fract() == 0.0, "a weight is not a count")?;
            end = (weight as u64).saturating_add(end);
            ensure(end <= MAX_WEIGHT, "there are more than 2^53 observations")?;
            node.end = end;
        }
        if let Some(lowest) = digest.sorted.nodes.first() {
            ensure(min.is_finite() && max.is_finite(), "an extreme is not finite")?;
            (digest.sorted.min, digest.sorted.max) =
                (min.min(lowest.mean) + 0.0, max.max(highest) + 0.0);
        }
        Ok(digest.within_limit())
    }

    #[inline]
    fn memory(&self) -> usize {
        let nodes = allocated_size(self.sorted.nodes.capacity() * size_of::<Node>());
        let anchors = allocated_size(self.sorted.anchors.capacity() * size_of::<Anchor>());
        Self::BOXED
            + nodes
            + anchors
            + allocated_size(self.pending.capacity() * size_of::<Sortable>())
    }

    fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        defragmenter.vec(&mut self.sorted.nodes);
        defragmenter.vec(&mut self.sorted.anchors);
        defragmenter.vec(&mut self.pending);
    }
}
