//! The arguments of `TOPK.*`.

use std::ffi::CStr;

use ironbloom_core::embedding::PerItem;
use ironbloom_core::top_k::TopKOptions;

use super::argument::{Argument, integer_in, ordinary_double};
use super::dialect;
use super::lifetime::{HasLifetime, Lifetime};
use super::options::{Options, Unknown};
use super::replicated::{CommandWriter, Creation};
use super::sender::Sender;
use super::syntax::Param;
use crate::error::{Error, Result};

/// RedisBloom's limit. As our replica it would refuse more.
const MAX_INCREMENT: u32 = 100_000;

const SIZE: &[Param] = &[Param::integer("width"), Param::integer("depth"), Param::double("decay")];
const WITHCOUNT: Param = Param::flag("WITHCOUNT").optional();

pub const RESERVE_HELP: &[Param] = &[
    Param::integer("k"),
    Param::group("size", SIZE).optional(),
    Param::listed(|| TopKCreation::OPTIONS.help()),
];
pub const LIST_HELP: &[Param] = &[WITHCOUNT];

/// `TOPK.RESERVE` with its arguments counted. A key that exists is reported before their values.
pub struct TopKRequest<'a, A> {
    k: &'a A,
    size: Option<&'a [A; 3]>,
    options: &'a [A],
}

impl<'a, A: Argument> TopKRequest<'a, A> {
    #[inline]
    pub fn new(arguments: &'a [A]) -> Result<Self> {
        let (k, rest) = arguments.split_first().ok_or(Error::Arity)?;
        let sized = rest.iter().take(3).take_while(|word| !Lifetime::is_keyword(*word)).count();
        match rest.split_at(sized) {
            (_, options) if !options.len().is_multiple_of(2) => Err(Error::Arity),
            ([], options) => Ok(Self { k, size: None, options }),
            (size, options) => {
                Ok(Self { k, size: Some(size.try_into().or(Err(Error::Arity))?), options })
            }
        }
    }

    #[inline]
    pub fn settle(&self, sender: &dyn Sender) -> Result<TopKCreation> {
        let mut creation = self.sized(sender)?;
        TopKCreation::OPTIONS.read(self.options, &mut creation, sender)?;
        creation.is_spelled_out &= self.options.is_empty();
        creation.lifetime.check().map(|()| creation)
    }

    #[inline]
    fn sized(&self, sender: &dyn Sender) -> Result<TopKCreation> {
        let lifetime = Lifetime::default();
        let k = integer_in(self.k, 1..).ok_or("TopK: invalid k")?;
        let Some([width, depth, decay]) = self.size else {
            return Ok(TopKCreation {
                options: dialect::default_top_k(k, sender),
                lifetime,
                is_spelled_out: false,
            });
        };
        let width = integer_in(width, 1..).ok_or("TopK: invalid width")?;
        let depth = integer_in(depth, 1..).ok_or("TopK: invalid depth")?;
        // Another server might read an unusual spelling differently.
        let ordinary_decay = ordinary_double(decay.bytes());
        let decay = ordinary_decay
            .or_else(|| decay.unusual_double())
            .filter(|&decay| decay > 0.0 && decay <= 1.0)
            .ok_or("TopK: invalid decay value. must be '<= 1' & '> 0'")?;
        let options = TopKOptions { k, width, depth, decay };
        Ok(TopKCreation { options, lifetime, is_spelled_out: ordinary_decay.is_some() })
    }
}

pub struct TopKCreation {
    pub options: TopKOptions,
    pub lifetime: Lifetime,
    is_spelled_out: bool,
}

impl HasLifetime for TopKCreation {
    fn lifetime(&mut self) -> &mut Lifetime {
        &mut self.lifetime
    }
}

impl<'a> TopKCreation {
    const OPTIONS: Options<'a, Self> = Options {
        groups: &[&Lifetime::rules()],
        unknown: Unknown::Refused("TopK: unknown argument", &[]),
    };
}

impl Creation for TopKCreation {
    const COMMAND: &'static CStr = c"TOPK.RESERVE";

    fn write(&self, command: &mut impl CommandWriter) {
        let TopKOptions { k, width, depth, decay } = self.options;
        command.word(k).word(width).word(depth).word(decay);
        self.lifetime.write(command);
    }

    fn ttl_seconds(&self) -> Option<u64> {
        self.lifetime.ttl_seconds
    }

    fn is_spelled_out(&self) -> bool {
        self.is_spelled_out
    }
}

/// Fills the caller's list, which is too large to return cheaply.
#[inline(always)]
pub fn read_increments<'a>(
    arguments: &'a [impl Argument],
    increments: &mut PerItem<(&'a [u8], u32)>,
) -> Result {
    let (pairs, []) = arguments.as_chunks() else { return Err(Error::Arity) };
    for [item, increment] in pairs {
        let increment = integer_in(increment, ..=MAX_INCREMENT).ok_or_else(|| {
            format!("TopK: increment must be an integer in the range [0, {MAX_INCREMENT}]")
        })?;
        increments.push((item.bytes(), increment));
    }
    Ok(())
}

/// Whether `TOPK.LIST` is to give the counts too.
pub fn wants_counts(arguments: &[impl Argument]) -> Result<bool> {
    match arguments {
        [] => Ok(false),
        [keyword] if keyword.is(WITHCOUNT.keyword) => Ok(true),
        [_] => Err("WITHCOUNT keyword expected".into()),
        _ => Err(Error::Arity),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::requests::plain::Origin::{self, Client, Primary};
    use crate::requests::plain::{refusal, words, written};

    fn reserve(text: &str, origin: Origin) -> Result<TopKCreation> {
        TopKRequest::new(&words(text))?.settle(&origin)
    }

    #[test]
    fn the_default_size_depends_on_the_dialect() {
        assert_eq!(written(&reserve("10", Client).unwrap()), words("10 47 7 0.9"));
        assert_eq!(written(&reserve("10", Primary).unwrap()), words("10 8 7 0.9"));
    }

    #[test]
    fn only_a_whole_size_in_ordinary_digits_is_passed_on() {
        assert!(reserve("10 8 7 0.9", Client).unwrap().is_spelled_out());
        assert!(!reserve("10 8 7 1e-320", Client).unwrap().is_spelled_out());
        assert!(!reserve("10", Client).unwrap().is_spelled_out());
        assert!(matches!(reserve("x 8", Client), Err(Error::Arity)));
    }

    #[test]
    fn increments_stay_within_redisblooms_limit() {
        let (arguments, mut increments) = (words("a 100000 b 100001"), PerItem::new());
        assert!(refusal(read_increments(&arguments, &mut increments)).ends_with("[0, 100000]"));
        assert_eq!(increments[..], [(&b"a"[..], 100_000)]);
    }
}
