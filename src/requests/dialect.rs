//! RedisBloom's dialect: what its commands mean when they reach us from its primary or its AOF.
//!
//! RedisBloom replicates a command as its client spelled it, and refusing one would lose data. We
//! cannot tell its stream from our own, so each rule here covers only what we never replicate.
//! Clients get none of this leniency.

use ironbloom_core::Layout;
use ironbloom_core::embedding::count_min::OnOverflow;
use ironbloom_core::top_k::TopKOptions;

use super::sender::Sender;

/// RedisBloom takes any word that starts with `prefix` for `keyword`.
pub struct Abbreviation {
    prefix: &'static str,
    keyword: &'static str,
}

/// The first that fits wins.
pub const BLOOM_INSERT: &[Abbreviation] = &[
    Abbreviation { prefix: "i", keyword: "ITEMS" },
    Abbreviation { prefix: "c", keyword: "CAPACITY" },
    Abbreviation { prefix: "er", keyword: "ERROR" },
    Abbreviation { prefix: "noc", keyword: "NOCREATE" },
    Abbreviation { prefix: "e", keyword: "EXPANSION" },
    Abbreviation { prefix: "n", keyword: "NONSCALING" },
];

pub const CUCKOO_INSERT: &[Abbreviation] = &[
    Abbreviation { prefix: "i", keyword: "ITEMS" },
    Abbreviation { prefix: "c", keyword: "CAPACITY" },
    Abbreviation { prefix: "n", keyword: "NOCREATE" },
];

/// The keyword that `word` stands for.
pub fn unabbreviated(
    word: &[u8],
    known: &[Abbreviation],
    sender: &dyn Sender,
) -> Option<&'static str> {
    let fits = |abbreviation: &&Abbreviation| {
        let prefix = abbreviation.prefix.as_bytes();
        word.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    let abbreviation = known.iter().find(fits)?;
    sender.may_be_redisbloom().then_some(abbreviation.keyword)
}

/// An option that we never replicate, such as `EX`, is then just a word, which RedisBloom skipped
/// or took for an abbreviation.
pub fn lacks_unreplicated_options(sender: &dyn Sender) -> bool {
    sender.may_be_redisbloom()
}

/// Its `RESERVE` commands skip what they do not know.
pub fn skips_unknown_words(sender: &dyn Sender) -> bool {
    sender.may_be_redisbloom()
}

/// The layout of a creation that names none. We always name a native one when we replicate.
pub fn default_layout(configured: Layout, sender: &dyn Sender) -> Layout {
    if configured == Layout::RedisBloom || sender.may_be_redisbloom() {
        Layout::RedisBloom
    } else {
        configured
    }
}

/// The value of `LAYOUT` in a replicated creation. RedisBloom would not know the option.
pub fn replicated_layout(layout: Layout) -> Option<&'static str> {
    (layout != Layout::RedisBloom).then_some(layout.name())
}

/// The size of a Top-K sketch that was given none. We always replicate the size.
pub fn default_top_k(k: u32, sender: &dyn Sender) -> TopKOptions {
    if sender.may_be_redisbloom() { TopKOptions::redisbloom(k) } else { TopKOptions::for_k(k) }
}

/// Its counters saturate. We replicate no increment that we refused.
pub fn on_count_overflow(sender: &dyn Sender) -> OnOverflow {
    if sender.may_be_redisbloom() { OnOverflow::Saturate } else { OnOverflow::Refuse }
}

/// Its snapshots do not say that a filter is half loaded, so the rest may follow as chunks.
pub fn loads_chunks_into_live_filters(sender: &dyn Sender) -> bool {
    sender.may_be_redisbloom()
}
