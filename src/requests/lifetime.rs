//! How long things last, in any structure: a key's `EX`, and a `WINDOW` with its rotation.

use ironbloom_core::Window;
use ironbloom_core::bloom::MAX_WINDOW_SECONDS;

use super::argument::{Argument, integer_in};
use super::options::{ITEMS, Rule, Value, set};
use super::replicated::CommandWriter;
use super::syntax::Param;
use crate::error::{Error, Result};

/// A century. The deadline stays far from overflowing.
const MAX_TTL_SECONDS: u64 = 3_155_760_000;

const EX: Param = Param::integer("ttl").option("EX");
pub const WINDOW: Param = Param::integer("seconds").option("WINDOW");
const SLICES: Param = Param::integer("slices").option("SLICES");

/// A request that takes `EX`.
pub trait Expiring {
    fn expire_after(&mut self, seconds: u64);
}

/// A replica would count the seconds from a later time, so it is sent `PEXPIREAT` instead.
pub const fn ex<'a, Request: Expiring>() -> Rule<'a, Request> {
    let rule = Rule::new(EX, |request: &mut Request, value| {
        request.expire_after(value.count(MAX_TTL_SECONDS)?);
        Ok(())
    });
    rule.never_replicated()
}

/// The `EX` among any creating command's arguments, for a caller that cannot parse them.
pub fn likely_ttl_seconds(arguments: &[impl Argument]) -> Option<i64> {
    let mut options = arguments.windows(2).take_while(|pair| !pair[0].is(ITEMS.keyword));
    integer_in(&options.find(|pair| pair[0].is(EX.keyword))?[1], 0..)
}

pub fn window_seconds(value: Value) -> Result<u32> {
    value.count(MAX_WINDOW_SECONDS)
}

/// The options that every sketch's creation takes: `[WINDOW seconds [SLICES n]] [EX seconds]`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lifetime {
    window_seconds: Option<u32>,
    slices: Option<u8>,
    pub ttl_seconds: Option<u64>,
}

/// A sketch's creation.
pub trait HasLifetime: Sized + 'static {
    fn lifetime(&mut self) -> &mut Lifetime;
}

impl<Request: HasLifetime> Expiring for Request {
    fn expire_after(&mut self, seconds: u64) {
        self.lifetime().ttl_seconds = Some(seconds);
    }
}

impl Lifetime {
    pub const fn rules<'a, Request: HasLifetime>() -> [Rule<'a, Request>; 3] {
        [
            Rule::new(WINDOW, |request, value| {
                set(&mut request.lifetime().window_seconds, window_seconds(value)?)
            }),
            Rule::new(SLICES, |request, value| {
                set(&mut request.lifetime().slices, value.count(Window::MAX_SLICES)?)
            }),
            ex(),
        ]
    }

    pub fn is_keyword(word: &impl Argument) -> bool {
        [WINDOW, SLICES, EX].iter().any(|param| word.is(param.keyword))
    }

    /// Follows the last option.
    #[inline]
    pub fn check(&self) -> Result {
        match (self.window_seconds, self.slices) {
            (None, Some(_)) => Err("ERR SLICES needs a WINDOW".into()),
            _ => Ok(()),
        }
    }

    #[inline]
    pub fn window(&self) -> Option<Window> {
        let usual = Window::new(self.window_seconds?);
        Some(Window { slices: self.slices.unwrap_or(usual.slices), ..usual })
    }

    pub fn write(&self, command: &mut impl CommandWriter) {
        if let Some(Window { seconds, slices }) = self.window() {
            command.option(WINDOW, Some(seconds)).option(SLICES, Some(slices));
        }
    }
}

/// What a sketch's `INFO` can be asked for by name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WindowField {
    Seconds,
    Slices,
}

impl WindowField {
    const CHOICES: &[Param] = &[Param::flag(WINDOW.keyword), Param::flag(SLICES.keyword)];
    pub const HELP: &[Param] = &[Param::one_of("field", Self::CHOICES).optional()];

    /// Nothing for the default reply.
    pub fn parse(arguments: &[impl Argument]) -> Result<Option<Self>> {
        match arguments {
            [] => Ok(None),
            [field] if field.is(WINDOW.keyword) => Ok(Some(Self::Seconds)),
            [field] if field.is(SLICES.keyword) => Ok(Some(Self::Slices)),
            _ => Err(Error::Arity),
        }
    }
}

/// `ROTATE key [time [FREE]]`
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rotation {
    /// Milliseconds since 1970.
    pub time: Option<u64>,
    /// Only frees what has expired, as a client's does. An add's may also take memory.
    pub only_frees: bool,
}

impl Rotation {
    pub const HELP: &[Param] = &[Param::integer("unix-time-milliseconds").optional()];
    const FREE: &str = "FREE";

    pub fn parse(arguments: &[impl Argument]) -> Result<Self> {
        let (time, only_frees) = match arguments {
            [] => return Ok(Self { time: None, only_frees: false }),
            [time] => (time, false),
            [time, free] if free.is(Self::FREE) => (time, true),
            _ => return Err(Error::Arity),
        };
        let time = integer_in(time, ..).ok_or("ERR the time must be in milliseconds since 1970")?;
        Ok(Self { time: Some(time), only_frees })
    }

    pub fn write(&self, command: &mut impl CommandWriter) {
        if let Some(time) = self.time {
            command.word(time);
        }
        if self.only_frees {
            command.word(Self::FREE);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::requests::plain::{refusal, words};

    #[test]
    fn a_rotation_is_written_as_it_is_read() {
        for text in ["", "17", "17 FREE"] {
            let mut written = Vec::new();
            Rotation::parse(&words(text)).unwrap().write(&mut written);
            assert_eq!(written, words(text));
        }
        assert!(refusal(Rotation::parse(&words("-1"))).contains("since 1970"));
        assert!(matches!(Rotation::parse(&words("-1 KEEP")), Err(Error::Arity)));
    }

    #[test]
    fn an_item_is_not_taken_for_a_ttl() {
        assert_eq!(likely_ttl_seconds(&words("0.1 10 ex 5")), Some(5));
        assert_eq!(likely_ttl_seconds(&words("ITEMS EX 5")), None);
    }
}
