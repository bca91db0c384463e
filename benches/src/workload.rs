//! The items that the benchmarks send.

use std::ops::{Range, RangeInclusive};

use ironbloom_tests::Command;

pub const USUAL: RangeInclusive<usize> = 16..=40;
/// No filter is given items from here on.
const NEVER_ADDED: u64 = 1 << 40;

/// A printable item that is unique to its number, of a pseudo-random length in `lengths`.
pub fn item_of(number: u64, lengths: RangeInclusive<usize>) -> Vec<u8> {
    let scrambled = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let length = fastrand::Rng::with_seed(number).usize(lengths);
    // Six bits a byte, so that short items differ in as many bits as they can.
    let letter = |place: usize| b'0' + (scrambled >> (6 * (place % 11)) & 63) as u8;
    (0..length).map(letter).collect()
}

pub fn item(number: u64) -> Vec<u8> {
    item_of(number, USUAL)
}

/// Numbers drawn from those that were added.
pub fn present(added: u64) -> impl Iterator<Item = u64> {
    let mut random = fastrand::Rng::with_seed(added);
    std::iter::repeat_with(move || random.u64(..added))
}

pub fn absent() -> Range<u64> {
    NEVER_ADDED..u64::MAX
}

/// An endless run of commands, each `head` and the next `size` words.
pub fn batches(
    head: &str,
    size: usize,
    mut words: impl Iterator<Item = Vec<u8>>,
) -> impl Iterator<Item = Command> {
    let head = Command::new(head);
    std::iter::from_fn(move || {
        let mut command = head.clone();
        command.0.extend(words.by_ref().take(size));
        (command.0.len() > head.0.len()).then_some(command)
    })
}

/// Commands that each pack `size` items into one argument, with `separator` after each.
pub fn packed(
    head: &str,
    size: usize,
    separator: &'static [u8],
    items: impl Iterator<Item = Vec<u8>>,
) -> impl Iterator<Item = Command> {
    let head = Command::new(head);
    batches("", size, items)
        .map(move |items| head.clone().arg([&items.0.join(separator), separator].concat()))
}
