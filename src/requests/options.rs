//! Keyword options. One table gives a command both its parser and its help.

use super::argument::{Argument, integer_in};
use super::dialect::{self, Abbreviation};
use super::sender::Sender;
use super::syntax::{ITEM, Kind, Param};
use crate::error::{Error, Result, quoted};

/// What follows an option's keyword.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub keyword: &'static str,
    argument: Option<&'a dyn Argument>,
}

impl<'a> Value<'a> {
    pub fn required(self) -> Result<&'a dyn Argument> {
        self.argument.ok_or(Error::Arity)
    }

    /// A whole number from 1 to `most`, with the error that our own options share.
    pub fn count<T>(self, most: T) -> Result<T>
    where
        T: Copy + PartialOrd + From<u8> + TryFrom<i64> + std::fmt::Display,
    {
        let refusal =
            || format!("ERR {} must be an integer in the range [1, {most}]", self.keyword);
        Ok(integer_in(self.required()?, T::from(1)..=most).ok_or_else(refusal)?)
    }
}

type Store<'a, Request> = fn(&mut Request, Value<'a>) -> Result;

/// One option: its keyword and help, and how its value is checked and put in a request.
pub struct Rule<'a, Request> {
    param: Param,
    store: Store<'a, Request>,
    is_secret: bool,
    is_replicated: bool,
}

impl<'a, Request> Rule<'a, Request> {
    pub const fn new(param: Param, store: Store<'a, Request>) -> Self {
        Self { param, store, is_secret: false, is_replicated: true }
    }

    /// `ITEMS`, which ends the options.
    pub const fn items() -> Self {
        Self::new(ITEMS, |_, _| Ok(()))
    }

    /// Its value is kept out of the server's logs.
    pub const fn secret(self) -> Self {
        Self { is_secret: true, ..self }
    }

    /// Replicas are told its effect in some other way.
    pub const fn never_replicated(self) -> Self {
        Self { is_replicated: false, ..self }
    }
}

pub const ITEMS: Param = ITEM.many().after("ITEMS");
pub const NOCREATE: Param = Param::flag("NOCREATE").optional();

/// The body of most rules.
pub fn set<T>(field: &mut Option<T>, value: T) -> Result {
    *field = Some(value);
    Ok(())
}

/// The body of a flag's rule.
pub fn turn_on(flag: &mut bool) -> Result {
    *flag = true;
    Ok(())
}

/// What a command makes of a word that is none of its keywords.
pub enum Unknown {
    /// An error that quotes it, unless RedisBloom skipped it.
    Quoted,
    /// This error, unless RedisBloom took it for one of the abbreviations.
    Refused(&'static str, &'static [Abbreviation]),
}

/// A command's options.
pub struct Options<'a, Request> {
    /// In the order of the help. They come in groups so that commands can share some.
    pub groups: &'a [&'a [Rule<'a, Request>]],
    pub unknown: Unknown,
}

impl<'a, Request> Options<'a, Request> {
    pub fn help(&self) -> Vec<Param> {
        self.rules().map(|rule| rule.param).collect()
    }

    /// Reads options into `request`, up to `ITEMS` or the end, and gives the arguments left.
    #[inline]
    pub fn read<A: Argument>(
        &self,
        mut rest: &'a [A],
        request: &mut Request,
        sender: &dyn Sender,
    ) -> Result<&'a [A]> {
        while let Some(word) = rest.split_off_first() {
            let Some(rule) = self.rule_for(word.bytes(), sender)? else { continue };
            let argument = match rule.param.kind {
                _ if rule.param.is_repeated => break,
                Kind::Flag => None,
                _ => rest.split_off_first().map(|argument| argument as &dyn Argument),
            };
            (rule.store)(request, Value { keyword: rule.param.keyword, argument })?;
            if rule.is_secret {
                sender.hide_argument(rest.len());
            }
        }
        Ok(rest)
    }

    /// The same, for a command that needs at least one item.
    #[inline]
    pub fn read_to_items<A: Argument>(
        &self,
        arguments: &'a [A],
        request: &mut Request,
        sender: &dyn Sender,
    ) -> Result<&'a [A]> {
        let items = self.read(arguments, request, sender)?;
        if items.is_empty() { Err(Error::Arity) } else { Ok(items) }
    }

    fn rules(&self) -> impl Iterator<Item = &'a Rule<'a, Request>> + use<'a, Request> {
        self.groups.iter().copied().flatten()
    }

    fn named(&self, word: &[u8]) -> Option<&'a Rule<'a, Request>> {
        self.rules().find(|rule| word.eq_ignore_ascii_case(rule.param.keyword.as_bytes()))
    }

    /// Nothing for a word that is to be skipped.
    fn rule_for(&self, word: &[u8], sender: &dyn Sender) -> Result<Option<&'a Rule<'a, Request>>> {
        if let Some(rule) = self.named(word)
            && (rule.is_replicated || !dialect::lacks_unreplicated_options(sender))
        {
            return Ok(Some(rule));
        }
        match self.unknown {
            Unknown::Quoted if dialect::skips_unknown_words(sender) => Ok(None),
            Unknown::Quoted => Err(format!("ERR unknown option {}", quoted(word)).into()),
            Unknown::Refused(error, abbreviations) => {
                let keyword = dialect::unabbreviated(word, abbreviations, sender).ok_or(error)?;
                Ok(self.named(keyword.as_bytes()))
            }
        }
    }
}
