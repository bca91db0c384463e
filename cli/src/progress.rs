//! Progress bars. They are drawn only if standard error is a terminal.

use std::ops::ControlFlow;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ironbloom_client::Progress;

use crate::interruption::is_interrupted;

/// A bar that counts bytes, and is wiped when it is dropped.
pub fn bar(doing: &'static str, total: Option<u64>) -> ProgressBar {
    let template = match total {
        Some(_) => "{msg} {wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left",
        None => "{msg} {bytes}, {bytes_per_sec}",
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
    bar.with_style(style).with_message(doing).with_finish(ProgressFinish::AndClear)
}

/// Shows an upload or a download, and stops it after Ctrl-C.
pub fn watcher(doing: &'static str) -> impl FnMut(Progress) -> ControlFlow<()> {
    let bar = bar(doing, Some(0));
    move |Progress { done, total }| {
        bar.set_length(total);
        bar.set_position(done);
        if is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
