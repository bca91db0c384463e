//! How much memory eviction can free for a key without taking the key itself.
//!
//! The server evicts after a command, not before it, and never says what it would take. So we rank
//! a sample of the keys as its policy does, and count those that would go first. Where the sample
//! leaves doubt the estimate is low: a refusal costs less than a filter that is lost.

use std::cmp::Ordering;

use super::inquiry;
use super::sample::{self, Usage};
use super::server::Server;
use crate::requests::argument::Argument;
use crate::requests::lifetime::likely_ttl_seconds;

/// The server's starting count for `*-lfu`.
const NEW_KEY_FREQUENCY: i64 = 5;
/// Among keys that rank alike, chance decides. Taking one in this many seldom takes ours.
const SHARE_OF_EQUALS: usize = 16;
/// A key this large may be freed on another thread, while the server goes on evicting.
const FREED_LAZILY: usize = 1 << 20;
/// This many keys then keep it busy until it sees the memory come back.
const OUTLASTS_FREEING: usize = 64;

struct Policy<'a> {
    takes_any_key: bool,
    order: &'a str,
}

impl Policy<'_> {
    /// The highest goes first. Nothing means that the key is never taken.
    fn rank(&self, usage: Usage) -> Option<i64> {
        (self.takes_any_key || usage.milliseconds_left.is_some()).then(|| match self.order {
            "lru" | "lrm" => usage.milliseconds_idle,
            "lfu" => -usage.frequency,
            "ttl" => -usage.milliseconds_left.unwrap_or(0),
            _ => 0,
        })
    }
}

/// For the key that `server` is working on, which wants `more` bytes.
pub(super) fn evictable_bytes(server: Server, policy: &str, more: usize) -> usize {
    let Some((scope, order)) = policy.split_once('-') else { return 0 };
    let policy = Policy { takes_any_key: scope == "allkeys", order };
    let own_name = server.arguments.first().map(Argument::bytes);
    let own_rank = policy.rank(usage(server));
    let is_lazy = || inquiry::setting("lazyfree-lazy-eviction").is_none_or(|value| value == b"yes");
    // The time that it takes stays in proportion to what is asked for.
    let sample_size = (more >> 12).clamp(256, 4096);
    let in_database = |keys: usize| {
        let (mut sooner, mut equal) = (Vec::new(), Vec::new());
        let seen = sample::visit(sample_size, |key| match policy.rank(key.usage).cmp(&own_rank) {
            _ if Some(key.name.bytes()) == own_name => {}
            Ordering::Greater => sooner.push(key.bytes()),
            Ordering::Equal if own_rank.is_some() => equal.push(key.bytes()),
            _ => {}
        });
        let unseen = |count: usize| count * keys.saturating_sub(seen) / seen.max(1);
        if own_rank.is_some() && (1..OUTLASTS_FREEING).contains(&sooner.len()) && is_lazy() {
            sooner.retain(|&bytes| bytes < FREED_LAZILY);
        }
        let spare_equals = (equal.len() + unseen(equal.len())) / SHARE_OF_EQUALS;
        sooner.iter().sum::<usize>()
            + unseen(sooner.len()) * typical(&mut sooner)
            + spare_equals * typical(&mut equal)
    };
    sample::databases().map(in_database).sum()
}

/// A new key has a TTL only if the command that creates it says `EX`.
fn usage(server: Server) -> Usage {
    let key = server.arguments.first().filter(|_| !server.ctx.is_null());
    key.and_then(|key| Usage::of(server.ctx, key)).unwrap_or_else(|| {
        let seconds = server.arguments.get(1..).and_then(likely_ttl_seconds);
        Usage {
            milliseconds_left: seconds.map(|seconds| seconds.saturating_mul(1000)),
            milliseconds_idle: 0,
            frequency: NEW_KEY_FREQUENCY,
        }
    })
}

/// The mean without the largest few, which would stand for far more keys than there are like them.
fn typical(sizes: &mut [usize]) -> usize {
    sizes.sort_unstable();
    let usual = &sizes[..sizes.len() - sizes.len().div_ceil(32)];
    usual.iter().sum::<usize>() / usual.len().max(1)
}
