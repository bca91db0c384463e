//! Keyword options.

use ironbloom_core::Layout;

use crate::error::{Error, Result, quoted};
use crate::host::{Arg, Server};
use crate::settings;

/// A keyword, and the least of it that RedisBloom takes for the whole, if it takes less.
pub type Keyword = (&'static str, Option<&'static str>);

/// Reads options off the front of `rest`.
pub struct Options<'a> {
    pub rest: &'a [Arg],
    pub server: Server<'a>,
}

impl<'a> Options<'a> {
    /// The next keyword, or the word that is none of them.
    ///
    /// Clients must send whole keywords. A RedisBloom primary passes on the abbreviations that it
    /// accepted, and refusing those would lose its items.
    pub fn keyword(&mut self, known: &[Keyword]) -> Option<Result<&'static str, &'a Arg>> {
        let arg = self.rest.split_off_first()?;
        let word = arg.bytes();
        let starts = |least: &str| {
            word.get(..least.len()).is_some_and(|w| w.eq_ignore_ascii_case(least.as_bytes()))
        };
        let whole = known.iter().find(|(whole, _)| word.eq_ignore_ascii_case(whole.as_bytes()));
        let abbreviated = || {
            let found = known.iter().find(|(_, least)| least.is_some_and(starts));
            found.filter(|_| self.server.is_replaying())
        };
        Some(whole.or_else(abbreviated).map(|(whole, _)| *whole).ok_or(arg))
    }

    /// RedisBloom's `RESERVE` commands skip what they do not know, so its replica must too.
    pub fn refuse(&self, unknown: &Arg) -> Result {
        match self.server.is_replaying() {
            true => Ok(()),
            false => Err(format!("ERR unknown option {}", quoted(unknown.bytes())).into()),
        }
    }

    pub fn value(&mut self) -> Result<&'a Arg> {
        self.rest.split_off_first().ok_or(Error::Arity)
    }

    /// What follows `ITEMS`.
    pub fn items(&self) -> Result<&'a [Arg]> {
        if self.rest.is_empty() { Err(Error::Arity) } else { Ok(self.rest) }
    }

    pub fn layout(&mut self) -> Result<Layout> {
        Ok(settings::layout_named(self.value()?.bytes())
            .ok_or("ERR LAYOUT must be native or redisbloom")?)
    }
}

/// We always name a native layout when we replicate, so a replayed creation that names none is
/// RedisBloom's.
pub fn layout_or_default(named: Option<Layout>, server: Server) -> Layout {
    named.unwrap_or_else(|| {
        if server.is_replaying() { Layout::RedisBloom } else { settings::layout() }
    })
}

/// The value of `LAYOUT` in a replicated creation. RedisBloom would not know the option.
pub fn replicated_layout(layout: Layout) -> Option<&'static str> {
    (layout == Layout::Native).then_some(layout.name())
}
