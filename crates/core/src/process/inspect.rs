//! What the system knows of a process that is not this one's child. Only Linux has the files; elsewhere it is less.

use rustix::process::{Pid, test_kill_process};

const EXITING: u64 = 0x4;
const KILL_PENDING: u64 = 1 << 8;

fn read(pid: i32, file: &str) -> String {
    std::fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default()
}

pub fn is_dying(pid: i32) -> bool {
    let stat = read(pid, "stat");
    // Counted from the field after the program's name: the flags, and the signals that are pending.
    let field = |index| stat.rsplit_once(')')?.1.split_whitespace().nth(index)?.parse::<u64>().ok();
    let has = |index, bit| field(index).is_some_and(|bits| bits & bit != 0);
    has(6, EXITING) || has(28, KILL_PENDING) || Pid::from_raw(pid).is_none_or(|pid| test_kill_process(pid).is_err())
}

/// The child of `pid` that is called `program`, if `pid` itself is not.
pub fn wrapped(pid: i32, program: &str) -> Option<i32> {
    let is_program = |pid: &i32| read(*pid, "comm").trim_end() == program;
    let children = read(pid, &format!("task/{pid}/children"));
    children.split_whitespace().filter_map(|child| child.parse().ok()).find(is_program).filter(|_| !is_program(&pid))
}
