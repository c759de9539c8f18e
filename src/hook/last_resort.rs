//! The only writer of stdout, and the fallback for failures that cannot be caught as errors: a stack
//! overflow, an abort, and running out of time.
//!
//! A host runs the tool if its hook crashes or times out, so the hook must reply even then. The replies are
//! rendered in advance, and a signal handler prints the right one. Handlers cost a few system calls to set
//! up, where a watchdog thread would add a tenth to the time of every call.
#![expect(unsafe_code, reason = "the standard library has no signal handlers")]

use std::io::{self, Write};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::time::{Duration, Instant};

use super::fallback::Fallback;

/// Replies that are ready to print, one for each fallback, as a handler may not allocate.
struct Prepared {
    crashed: [Vec<u8>; 3],
    late: [Vec<u8>; 3],
}

static PREPARED: AtomicPtr<Prepared> = AtomicPtr::new(ptr::null_mut());
static HAS_PRINTED: AtomicBool = AtomicBool::new(false);

pub fn install() {
    // Rust's own handler turns a stack overflow into SIGABRT, on a spare stack.
    for signal in [libc::SIGABRT, libc::SIGALRM] {
        // SAFETY: the handler makes only async-signal-safe calls.
        unsafe { libc::signal(signal, on_signal as extern "C" fn(libc::c_int) as libc::sighandler_t) };
    }
}

/// Sets what to print for each cause, and when to give up.
pub fn prepare(render: impl Fn(Fallback, &str) -> Vec<u8>, deadline: Instant) {
    let for_each = |cause| Fallback::ALL.map(|fallback| render(fallback, cause));
    let crashed = for_each("internal error (out of stack or memory); please report it");
    let late = for_each("it ran out of time");
    PREPARED.store(Box::leak(Box::new(Prepared { crashed, late })), Ordering::SeqCst);
    set_deadline(deadline);
}

pub fn set_deadline(deadline: Instant) {
    // A timer of zero would be no timer.
    let left = deadline.saturating_duration_since(Instant::now()).max(Duration::from_millis(1));
    let never = libc::timeval { tv_sec: 0, tv_usec: 0 };
    let after = libc::timeval { tv_sec: left.as_secs() as _, tv_usec: left.subsec_micros() as _ };
    // SAFETY: the first pointer is to a live value, and the second may be null.
    unsafe {
        libc::setitimer(
            libc::ITIMER_REAL,
            &libc::itimerval { it_interval: never, it_value: after },
            ptr::null_mut(),
        )
    };
}

pub fn print_once(output: &[u8]) {
    if !HAS_PRINTED.swap(true, Ordering::SeqCst) {
        // If the host has gone, there is nobody left to tell.
        let _ = io::stdout().write_all(output);
    }
}

extern "C" fn on_signal(signal: libc::c_int) {
    // SAFETY: the pointer is null or from `Box::leak`, so it is never freed or written through.
    let Some(prepared) = (unsafe { PREPARED.load(Ordering::SeqCst).as_ref() }) else { return };
    if !HAS_PRINTED.swap(true, Ordering::SeqCst) {
        let outputs = if signal == libc::SIGALRM { &prepared.late } else { &prepared.crashed };
        let output = &outputs[Fallback::current() as usize];
        // SAFETY: the buffer is valid for its length, and both calls are async-signal-safe.
        unsafe {
            libc::write(libc::STDOUT_FILENO, output.as_ptr().cast(), output.len());
            libc::_exit(0);
        }
    }
}

/// Lets tests see each failure that no input is known to cause. Not in release builds.
#[cfg(debug_assertions)]
pub fn fail_if_asked() {
    fn recurse(depth: u64) -> u64 {
        if std::hint::black_box(depth) == u64::MAX { 0 } else { recurse(depth + 1) + depth }
    }
    match std::env::var("HOLDPOINT_TEST_FAULT").as_deref() {
        Ok("panic") => panic!("a test asked for this"),
        Ok("overflow") => _ = recurse(0),
        _ => {}
    }
}
