use ironbloom_core::embedding::bulk::{Framing, Packed, answers_in, push_with_length};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::*;

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn lines_are_the_same_however_they_were_saved(
        lines in vec(prop_oneof!["[ \t]{0,2}", "[a-z é]{1,3}", "[a-z]{50,150}"], 1..600),
        ending in prop::sample::select(vec!["\n", "\r\n"]),
        (has_mark, has_last_ending) in any::<(bool, bool)>(),
    ) {
        let is_ended = has_last_ending || lines[lines.len() - 1].is_empty();
        let text = ["\u{feff}"].repeat(has_mark.into()).concat() + &lines.join(ending) + if is_ended { ending } else { "" };
        let packed = Packed::new(text.as_bytes(), Framing::Lines).unwrap();
        let items: Vec<_> = lines.iter().filter(|line| !line.trim().is_empty()).map(String::as_bytes).collect();
        prop_assert_eq!(&packed.items().collect::<Vec<_>>(), &items);

        let half = Packed::new(packed.prefix(items.len() / 2), Framing::Lines).unwrap();
        prop_assert_eq!(half.items().collect::<Vec<_>>(), &items[..items.len() / 2]);

        let answers: Vec<_> = items.iter().map(|item| item.len() % 2 == 1).collect();
        let mut bitmap = vec![0; lines.len().div_ceil(8)];
        for (index, line) in lines.iter().enumerate() {
            bitmap[index / 8] |= u8::from(line.len() % 2 == 1 && !line.trim().is_empty()) << (7 - index % 8);
        }
        prop_assert_eq!(packed.bitmap(&answers), bitmap);
    }

    #[test]
    fn records_are_cut_at_their_width(data in vec(any::<u8>(), 0..600), width in 1..9_usize) {
        let Ok(packed) = Packed::new(&data, Framing::Width(width)) else {
            prop_assert!(!data.len().is_multiple_of(width));
            return Ok(());
        };
        prop_assert!(packed.items().eq(data.chunks_exact(width)));
        let answers: Vec<_> = packed.items().map(|item| item[0] > 127).collect();
        let bitmap = packed.bitmap(&answers);
        prop_assert!((0..answers.len()).all(|index| (bitmap[index / 8] << (index % 8) > 127) == answers[index]));
    }
}

#[test]
fn text_that_would_be_misread_is_refused_with_its_cause() {
    let cases: [(&[u8], &str); 4] = [
        (b"one\ntwo\ncaf\xe9\n", "not UTF-8 at line 3 (byte offset 11)"),
        (b"\xff\xfea\0\n\0", "not UTF-8 at line 1"),
        (b"a\0\n\0", "not UTF-8 at line 1"),
        (b"one\rtwo\r", "bare CR"),
    ];
    for (text, cause) in cases {
        let error = Packed::new(text, Framing::Lines).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn lengths_carry_any_bytes(items in vec(vec(any::<u8>(), 0..6), 1..300)) {
        let mut data = Vec::new();
        items.iter().for_each(|item| push_with_length(&mut data, item).unwrap());
        let packed = Packed::new(&data, Framing::Lengths).unwrap();
        prop_assert!(packed.items().eq(&items));
        let half = Packed::new(packed.prefix(items.len() / 2), Framing::Lengths).unwrap();
        prop_assert!(half.items().eq(&items[..items.len() / 2]));

        let answers: Vec<_> = items.iter().map(Vec::is_empty).collect();
        prop_assert!(answers_in(&packed.bitmap(&answers), items.len()).unwrap().eq(answers));
        prop_assert!(Packed::new(&data[..data.len() - 1], Framing::Lengths).is_err());
    }
}
