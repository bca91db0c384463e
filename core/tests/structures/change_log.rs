use ironbloom_core::bloom::BloomOptions;
use ironbloom_core::embedding::bloom::{Hash, RawBloom};
use ironbloom_core::embedding::change_log::{Change, ChangeLog, RECORD_BYTES, replay};
use ironbloom_core::embedding::{SystemMemory, Value};

#[test]
fn a_log_gives_exactly_the_changes_that_it_still_holds() {
    let (mut log, mut random) = (ChangeLog::default(), fastrand::Rng::with_seed(1));
    let mut has_forgotten = false;
    for number in 0..5000 {
        let held = log.memory();
        log.push(Change::Add(Hash(number, 0)), |more| {
            number > 3 && held + more <= 300 * RECORD_BYTES
        });
        if random.u16(..500) == 0 {
            log.forget_before(random.u64(..=number + 5));
        }
        assert!(log.memory() <= 300 * RECORD_BYTES && log.read(number + 2, 1).is_none());
        let from = random.u64(number.saturating_sub(400)..=number);
        let Some(records) = log.read(from, 50) else {
            has_forgotten = true;
            continue;
        };
        let numbers = records
            .chunks(RECORD_BYTES)
            .map(|record| u64::from_le_bytes(record[1..9].try_into().unwrap()));
        assert!(numbers.eq((from..=number).take(50)));
    }
    assert!(has_forgotten && log.read(4999, 1).is_some());
}

#[test]
fn a_copy_that_is_ahead_of_its_log_misses_nothing() {
    let options = BloomOptions { window_seconds: Some(3), ..BloomOptions::new(50, 0.1) };
    for (log_start, copy_start) in [(0, 0), (100, 900), (900, 1100), (500, 2700)] {
        let mut original = RawBloom::new(options, &SystemMemory).unwrap();
        let (mut log, mut copy) = (ChangeLog::default(), None);
        let items: Vec<_> = (0..4000_u64).map(u64::to_le_bytes).collect();
        for (step, item) in (0..).zip(&items) {
            let now = 1_000_000 + step;
            if step == copy_start {
                copy = original.try_clone(&SystemMemory).ok();
            }
            let has_rotated = original.rotate(now, &SystemMemory).unwrap();
            original.add([&item[..]].into_iter(), &SystemMemory, |_| {});
            let rotation = has_rotated.then(|| Change::rotation(&original, now));
            if step >= log_start {
                let changes = rotation.into_iter().chain([Change::add(&original, item)]);
                changes.for_each(|change| log.push(change, |_| true));
            }
        }
        let mut copy = copy.unwrap();
        replay(&mut copy, &log.read(0, usize::MAX).unwrap(), &SystemMemory).unwrap();
        let in_window = items[1000..].iter().map(|item| &item[..]);
        copy.may_contain(in_window, &|| 1_004_000, |found| assert!(!found.contains(&false)));
    }
}

#[test]
fn a_copy_that_does_not_renew_takes_the_originals_false_positives() {
    let options =
        BloomOptions { window_seconds: Some(3), norenew: true, ..BloomOptions::new(50, 0.1) };
    let mut original = RawBloom::new(options, &SystemMemory).unwrap();
    let mut copy = original.try_clone(&SystemMemory).unwrap();
    // These stand for the false positives of the original that the copy does not share.
    let unshared: Vec<_> = (0..20_u64).map(u64::to_le_bytes).collect();
    for filter in [&mut original, &mut copy] {
        filter.rotate(1_000_000, &SystemMemory).unwrap();
        filter.add([&b"shared"[..]].into_iter(), &SystemMemory, |_| {});
    }
    let items = || unshared.iter().map(|item| &item[..]);
    original.add(items(), &SystemMemory, |_| {});

    let mut log = ChangeLog::default();
    assert!(original.rotate(1_002_000, &SystemMemory).unwrap());
    log.push(Change::rotation(&original, 1_002_000), |_| true);
    for item in items().chain([&b"shared"[..]]) {
        original.add([item].into_iter(), &SystemMemory, |new| assert_eq!(new, [false]));
        log.push(Change::add(&original, item), |_| true);
    }
    replay(&mut copy, &log.read(0, usize::MAX).unwrap(), &SystemMemory).unwrap();
    copy.may_contain(items(), &|| 1_002_000, |found| assert!(!found.contains(&false)));
    let shared = [&b"shared"[..]].into_iter();
    copy.may_contain(shared, &|| 1_004_500, |found| assert_eq!(found, [false], "it was renewed"));
}

#[test]
fn a_copy_passes_over_nothing_on_the_word_of_an_expired_generation() {
    let options =
        BloomOptions { window_seconds: Some(3), norenew: true, ..BloomOptions::new(50, 0.1) };
    let (mut copy, item) = (RawBloom::new(options, &SystemMemory).unwrap(), &b"item"[..]);
    copy.rotate(1_000_000, &SystemMemory).unwrap();
    copy.add([item].into_iter(), &SystemMemory, |_| {});
    copy.rotate(1_003_500, &SystemMemory).unwrap();

    // The item's generation expires within a turn, and then the original errs that it has it.
    let mut log = ChangeLog::default();
    log.push(Change::rotation(&copy, 1_004_200), |_| true);
    log.push(Change::PassedOver(copy.hash(item)), |_| true);
    replay(&mut copy, &log.read(0, usize::MAX).unwrap(), &SystemMemory).unwrap();
    copy.may_contain([item].into_iter(), &|| 1_004_200, |found| assert_eq!(found, [true]));
}

#[test]
fn records_that_cannot_be_followed_are_refused() {
    let mut copy = RawBloom::new(BloomOptions::new(50, 0.1), &SystemMemory).unwrap();
    for records in [&[b'a'; RECORD_BYTES - 1][..], &[b'?'; RECORD_BYTES], &[b'r'; RECORD_BYTES]] {
        assert!(replay(&mut copy, records, &SystemMemory).is_err());
    }
}
