//! The items and values that the benchmarks send.

use std::iter::repeat_with;
use std::ops::{Range, RangeInclusive};

use ironbloom_tests::Command;

pub const USUAL: RangeInclusive<usize> = 16..=40;
/// No filter is given items from here on.
const NEVER_ADDED: u64 = 1 << 40;

/// Appends a printable item that is unique to its number, of a pseudo-random length in `lengths`.
pub fn push_item(bytes: &mut Vec<u8>, number: u64, lengths: RangeInclusive<usize>) {
    let scrambled = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let end = bytes.len() + fastrand::Rng::with_seed(number).usize(lengths);
    // Six bits a byte, so that short items differ in as many bits as they can.
    let letters: [u8; 11] =
        std::array::from_fn(|place| b'0' + (scrambled >> (6 * place) & 63) as u8);
    while bytes.len() < end {
        bytes.extend_from_slice([letters; 4].as_flattened());
    }
    bytes.truncate(end);
}

pub fn item_of(number: u64, lengths: RangeInclusive<usize>) -> Vec<u8> {
    let mut item = Vec::new();
    push_item(&mut item, number, lengths);
    item
}

pub fn item(number: u64) -> Vec<u8> {
    item_of(number, USUAL)
}

/// Numbers drawn from those that were added.
pub fn present(added: u64) -> impl Iterator<Item = u64> {
    let mut random = fastrand::Rng::with_seed(added);
    repeat_with(move || random.u64(..added))
}

pub fn absent() -> Range<u64> {
    NEVER_ADDED..u64::MAX
}

/// Lognormal, to the microsecond, as latencies in milliseconds are.
pub fn latencies(mut random: fastrand::Rng) -> impl Iterator<Item = f64> {
    repeat_with(move || {
        let normal = (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
        (20_000.0 * normal.exp()).round() / 1000.0
    })
}

pub fn spelled(number: impl ToString) -> Vec<u8> {
    number.to_string().into_bytes()
}

/// Each item, and then the weight.
pub fn weighted(
    items: impl Iterator<Item = Vec<u8>>,
    weight: u32,
) -> impl Iterator<Item = Vec<u8>> {
    items.flat_map(move |item| [item, spelled(weight)])
}

/// Commands that are each `head` and the next `size` words.
pub fn batches<Words: Iterator<Item = Vec<u8>>>(
    head: &str,
    size: usize,
    mut words: Words,
) -> impl Iterator<Item = Command> + use<Words> {
    let head = Command::new(head);
    std::iter::from_fn(move || {
        let mut command = head.clone();
        command.0.extend(words.by_ref().take(size));
        (command.0.len() > head.0.len()).then_some(command)
    })
}

/// A count as titles give it, such as `23.4M`.
pub fn short(count: u64) -> String {
    match count {
        1_000_000.. => format!("{:.1}M", count as f64 / 1e6),
        10_000.. => format!("{:.0}k", count as f64 / 1e3),
        _ => count.to_string(),
    }
}
