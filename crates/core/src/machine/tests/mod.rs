//! The machine on a virtual clock, and the recognisers against recordings of the real CLIs.

mod asking;
mod cli;
mod deciders;
mod delivery;
mod dialogs;
mod feed;
mod hooks;
mod interrupts;
mod lifecycle;
mod loops;
mod menus;
mod queue;
mod random;
mod readiness;
mod recordings;
mod rig;
mod schemas;
mod stats;
mod turns;

/// A xorshift generator, so that a failure can be had again from its seed.
struct Random(u64);

impl Random {
    fn new(seed: u64) -> Self {
        Self(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1)
    }

    fn below(&mut self, end: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 32) as usize % end
    }
}
