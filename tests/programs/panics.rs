//! A panic that passes a destructor and is caught.
use std::panic;
use std::sync::atomic::{AtomicUsize, Ordering};

static EFFECTS: AtomicUsize = AtomicUsize::new(0);

struct Guard;

impl Drop for Guard {
    #[inline(always)]
    fn drop(&mut self) {
        steps::release();
    }
}

mod steps {
    use super::{panic, Guard, Ordering, EFFECTS};

    #[inline(never)]
    pub fn release() {
        EFFECTS.fetch_add(1, Ordering::SeqCst);
    }

    #[inline(never)]
    pub fn after() {
        EFFECTS.fetch_add(10, Ordering::SeqCst);
    }

    #[inline(never)]
    pub fn fail(really: bool) {
        assert!(!really, "failed");
    }

    #[inline(never)]
    pub fn guarded(really: bool) {
        let _guard: Guard = Guard;
        fail(really);
        after();
    }

    #[inline(never)]
    pub fn attempt(really: bool) -> bool {
        let failed: bool = panic::catch_unwind(|| guarded(really)).is_err();
        after();
        failed
    }
}

fn main() {
    panic::set_hook(Box::new(|_| {}));
    for round in 0..3 {
        println!("{}", steps::attempt(round != std::env::args().count()));
    }
    println!("{}", EFFECTS.load(Ordering::SeqCst));
}
