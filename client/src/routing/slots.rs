//! A cluster's hash slots.

use crc::{CRC_16_XMODEM, Crc};

pub const SLOTS: usize = 16_384;

pub fn slot_of(key: &[u8]) -> usize {
    static CHECKSUM: Crc<u16> = Crc::<u16>::new(&CRC_16_XMODEM);
    usize::from(CHECKSUM.checksum(hash_tag(key).unwrap_or(key))) % SLOTS
}

/// What lies between the first `{` and the next `}`, if anything does.
fn hash_tag(key: &[u8]) -> Option<&[u8]> {
    let rest = &key[key.iter().position(|&byte| byte == b'{')? + 1..];
    Some(&rest[..rest.iter().position(|&byte| byte == b'}')?]).filter(|tag| !tag.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_are_those_of_the_cluster_specification() {
        assert_eq!(slot_of(b"123456789"), 0x31c3);
        assert_eq!(slot_of(b"{user1000}.following"), slot_of(b"user1000"));
        assert_eq!(slot_of(b"foo{{bar}}zap"), slot_of(b"{bar"));
        assert_eq!(slot_of(b"foo{bar}{zap}"), slot_of(b"bar"));
        assert_eq!(hash_tag(b"foo{}{bar}"), None);
    }
}
