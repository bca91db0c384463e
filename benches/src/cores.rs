//! Which core runs what. While anything is timed, servers share one and the client has another.

pub const SERVER: &[usize] = &[0];
pub const CLIENT: &[usize] = &[1];
pub const BOTH: &[usize] = &[0, 1];
/// In place of a process id.
pub const THIS_THREAD: u32 = 0;

#[allow(unsafe_code)]
pub fn pin(process: u32, allowed: &[usize]) {
    // SAFETY: the set is plain data, and its size is given. A failure only leaves it unpinned.
    unsafe {
        let mut cores: libc::cpu_set_t = std::mem::zeroed();
        allowed.iter().for_each(|&core| libc::CPU_SET(core, &mut cores));
        libc::sched_setaffinity(process as libc::pid_t, size_of_val(&cores), &cores);
    }
}
