//! The calls that applications make, and their files.

use std::io::{self, Read};

use ironbloom_core::bloom::BloomOptions;
use ironbloom_core::{Bloom, CountMin, Cuckoo, Error, Layout, Result, TDigest, TopK};

use crate::{counters, ones};

#[test]
fn single_batch_and_streaming_calls_agree() {
    let (items, asked) = (counters(0..1000), counters(500..2000));
    let [mut single, mut batched] = [(); 2].map(|()| Bloom::new(100, 0.05).unwrap());
    let new: Vec<_> = items.iter().map(|item| single.insert(item).unwrap()).collect();
    assert_eq!(batched.clone().insert_all(items.clone()).unwrap(), single.len());
    assert_eq!(batched.insert_many(&items).unwrap(), new);
    let found: Vec<_> = asked.iter().map(|item| single.contains(item)).collect();
    assert_eq!(batched.contains_many(&asked), found);
    let endless = (500..).map(|number: u64| number.to_string());
    assert!(batched.contains_each(endless).take(1500).eq(found));

    let [mut single, mut batched] = [(); 2].map(|()| Cuckoo::new(100, 0.05).unwrap());
    items.iter().for_each(|item| single.insert(item).unwrap());
    batched.insert_all(&items).unwrap();
    assert_eq!(single.insert_if_absent("7"), Ok(false));
    assert_eq!(single.to_bytes(), batched.to_bytes());
    assert!(asked.iter().map(|item| single.contains(item)).eq(batched.contains_many(&asked)));

    let [mut single, mut batched] = [(); 2].map(|()| CountMin::with_dimensions(50, 3).unwrap());
    items.iter().for_each(|item| _ = single.insert(item).unwrap());
    batched.insert_all(&items).unwrap();
    assert!(asked.iter().map(|item| single.count(item)).eq(batched.count_many(&asked)));

    let [mut single, mut batched] = [(); 2].map(|()| TopK::new(5).unwrap());
    items.iter().chain(&asked).for_each(|item| _ = single.insert(item));
    batched.insert_all(items.iter().chain(&asked));
    assert_eq!(single.leaders(), batched.leaders());
    assert!(asked.iter().map(|item| single.count(item)).eq(batched.count_many(&asked)));
}

#[test]
fn the_current_error_rate_is_the_one_that_lookups_meet() {
    let absent = counters(1_000_000..1_400_000);
    let usual = BloomOptions::new(10_000, 0.05);
    let classic = BloomOptions { layout: Layout::RedisBloom, ..usual };
    for options in [usual, classic, BloomOptions { window_seconds: Some(3600), ..usual }] {
        let mut filter = Bloom::with_options(options).unwrap();
        assert_eq!(filter.current_error_rate(), 0.0);
        // Partly filled, full, and grown.
        for items in [0..6000, 6000..10_000, 10_000..50_000] {
            filter.insert_all(counters(items)).unwrap();
            let met = ones(&filter.contains_many(&absent)) as f64 / absent.len() as f64;
            let told = filter.current_error_rate();
            assert!((told / met - 1.0).abs() < 0.15, "{told} for {met} with {options:?}");
            assert!(told <= filter.error_rate());
        }
    }
}

#[test]
fn a_refusal_names_its_cause() {
    let cause = |result: Result<Bloom>| result.unwrap_err().to_string();
    assert!(cause(Bloom::new(0, 0.01)).contains("capacity must be in the range [1, "));
    assert!(cause(Bloom::new(10, f64::NAN)).contains("error rate must be above 0 and below 1"));
    assert!(cause(Bloom::new(1 << 48, 0.01)).contains("would need"));
    assert_eq!(Bloom::new(1 << 42, 0.01).unwrap_err(), Error::OutOfMemory);
    assert!(Cuckoo::new(10, 1e-12).is_err() && CountMin::new(0.0, 0.1).is_err());

    let fixed = BloomOptions { nonscaling: true, ..BloomOptions::new(2, 1e-9) };
    let mut filter = Bloom::with_options(fixed).unwrap();
    assert_eq!(filter.insert_many(["a", "b", "c"]), Err(Error::Full));
    assert_eq!(filter.contains_many(["a", "b", "c"]), [true, true, false]);
    let mut sketch = CountMin::new(0.01, 0.01).unwrap();
    assert_eq!(sketch.increment_all([("a", -1), ("b", 3)]), Err(Error::Underflow));
    assert_eq!(sketch.count("b"), 3);
}

#[test]
fn threads_share_a_filter_and_merge_their_own() {
    let (empty, items) = (Bloom::new(4000, 0.01).unwrap(), counters(0..4000));
    let mut whole = empty.clone();
    std::thread::scope(|scope| {
        let mut workers = Vec::new();
        for part in items.chunks(1000) {
            let empty = &empty;
            workers.push(scope.spawn(move || {
                let mut filter = empty.clone();
                filter.insert_all(part).map(|_| filter)
            }));
        }
        for worker in workers {
            whole.merge(&worker.join().unwrap().unwrap()).unwrap();
        }
    });
    assert!(whole.contains_each(&items).all(|found| found));
}

/// Opens a file as one of the types, and saves it again.
type Reopen = fn(&[u8]) -> Result<Vec<u8>>;

fn files() -> Vec<(Vec<u8>, Reopen)> {
    let items = counters(0..150);
    let mut files: Vec<(_, Reopen)> = Vec::new();
    for layout in Layout::ALL {
        let mut bloom =
            Bloom::with_options(BloomOptions { layout, ..BloomOptions::new(50, 0.01) }).unwrap();
        bloom.insert_all(&items).unwrap();
        files.push((bloom.to_bytes(), |file| Ok(Bloom::from_bytes(file)?.to_bytes())));
    }
    let mut cuckoo = Cuckoo::new(50, 0.01).unwrap();
    cuckoo.insert_all(&items).unwrap();
    files.push((cuckoo.to_bytes(), |file| Ok(Cuckoo::from_bytes(file)?.to_bytes())));
    let mut sketch = CountMin::new(0.1, 0.1).unwrap();
    sketch.insert_all(&items).unwrap();
    files.push((sketch.to_bytes(), |file| Ok(CountMin::from_bytes(file)?.to_bytes())));
    let mut top = TopK::new(3).unwrap();
    top.insert_all(&items);
    files.push((top.to_bytes(), |file| Ok(TopK::from_bytes(file)?.to_bytes())));
    let mut digest = TDigest::new(10).unwrap();
    digest.insert_all((0..300).map(f64::from)).unwrap();
    files.push((digest.to_bytes(), |file| Ok(TDigest::from_bytes(file)?.to_bytes())));
    files
}

#[test]
fn a_file_that_is_cut_or_damaged_anywhere_is_an_error() {
    for (file, reopen) in files() {
        assert_eq!(reopen(&file).as_ref(), Ok(&file));
        assert!(reopen(&[&file[..], b"\n"].concat()).is_err());
        for position in 0..file.len() {
            assert_eq!(reopen(&file[..position]), Err(Error::Corrupt("the file is cut short")));
            for bit in 0..8 {
                let mut damaged = file.clone();
                damaged[position] ^= 1 << bit;
                assert!(reopen(&damaged).is_err(), "bit {bit} of byte {position}");
            }
        }
    }
}

#[test]
fn a_file_says_why_it_cannot_be_opened() {
    let file = Bloom::new(10, 0.01).unwrap().to_bytes();
    let cause = |file: &[u8]| Bloom::from_bytes(file).unwrap_err().to_string();
    assert!(cause(b"ada\ngrace\n").contains("not an Ironbloom file"));
    assert!(cause(&TopK::new(3).unwrap().to_bytes()).contains("another kind of structure"));
    assert_eq!(cause(&[&file[..8], &[2], &file[9..]].concat()), "file version 2 is not supported");

    struct Failing;
    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::TimedOut.into())
        }
    }
    let failure = Bloom::read_from(file[..40].chain(Failing)).unwrap_err();
    assert!(matches!(failure, Error::Io(io::ErrorKind::TimedOut, _)));
    assert!(Bloom::new(10, 0.01).unwrap().write_to(&mut [0; 50][..]).is_err());
}

#[test]
fn a_large_array_is_read_in_steps() {
    let mut sketch = CountMin::with_dimensions(5_000_000, 2).unwrap();
    sketch.insert_all(counters(0..1000)).unwrap();
    let copy = CountMin::from_bytes(&sketch.to_bytes()).unwrap();
    assert!(copy.count_each(counters(0..1000)).all(|count| count == 1));
}
