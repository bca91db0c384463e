//! What replies must be. A wrong one ends the run, since its time would mean nothing.

use ironbloom_tests::{Command, Reply};

#[derive(Clone, Copy)]
pub enum Expect<'a> {
    /// The status `OK`.
    Done,
    /// 1 for each item, except for 0 in at most this share of them.
    Yes(f64),
    /// 0 for each item, except for 1 in at most this share of them.
    No(f64),
    /// An answer for each item, which this accepts for that item.
    Each(&'a dyn Fn(&[u8], &Reply) -> bool),
    /// One reply for each command, which this accepts for that command.
    Whole(&'a dyn Fn(&Command, &Reply) -> bool),
}

/// An array's elements, or else the reply itself.
pub fn answers(reply: &Reply) -> &[Reply] {
    if let Reply::Array(answers) = reply { answers } else { std::slice::from_ref(reply) }
}

/// Asserts that chance explains `wrong` answers in `total`, if each is wrong at `rate`.
pub fn assert_few(wrong: usize, total: usize, rate: f64, what: &str) {
    // Wide, because a run makes thousands of these checks.
    let expected = rate * total as f64;
    let allowed = if rate > 0.0 { expected + 6.0 * expected.sqrt() + 6.0 } else { 0.0 };
    assert!(wrong as f64 <= allowed, "{what}: {wrong} of {total} answers are wrong");
}

impl Expect<'_> {
    /// Each command ends in `items` items, which are `stride` words apart.
    pub fn check(
        self,
        what: &str,
        commands: &[Command],
        replies: &[Reply],
        (items, stride): (usize, usize),
    ) {
        assert_eq!(replies.len(), commands.len(), "{what}: the number of replies");
        let mut ones = 0;
        for (command, reply) in commands.iter().zip(replies) {
            let answers = answers(reply);
            let is_right = match self {
                Self::Done => *reply == "OK",
                Self::Whole(accepts) => !reply.is_error() && accepts(command, reply),
                _ if answers.len() != items || answers.iter().any(Reply::is_error) => false,
                Self::Each(accepts) => {
                    let asked = command.0[command.0.len() - items * stride..].iter();
                    asked.step_by(stride).zip(answers).all(|(item, answer)| accepts(item, answer))
                }
                Self::Yes(_) | Self::No(_) => {
                    ones += answers.iter().filter(|answer| answer.int() == 1).count();
                    answers.iter().all(|answer| matches!(answer.int(), 0 | 1))
                }
            };
            assert!(is_right, "{what}: {command:?} was answered {reply:?}");
        }
        let total = commands.len() * items;
        match self {
            Self::Yes(rate) => assert_few(total - ones, total, rate, what),
            Self::No(rate) => assert_few(ones, total, rate, what),
            _ => {}
        }
    }
}

/// The floor answers zeros, or `OK`.
pub const FROM_THE_FLOOR: Expect = Expect::Whole(&|_, reply| {
    matches!(reply, Reply::Status(_)) || answers(reply).iter().all(|answer| answer.int() == 0)
});
