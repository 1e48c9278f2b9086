//! A check needs no heap.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;

use mcp_header_guard::{Pass, Refusal};

use crate::cases::{Case, all_cases};
use crate::generate::Generator;
use crate::prelude::*;
use crate::rig::stream;

thread_local! {
    /// Counted by thread, since other tests run meanwhile.
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does the work. The other methods default to calls of these two.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        BYTES.set(BYTES.get() + layout.size());
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the pointer came from `System.alloc`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

pub fn allocations_in(work: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

pub fn bytes_allocated_in(work: impl FnOnce()) -> usize {
    let before = BYTES.get();
    work();
    BYTES.get() - before
}

fn read(result: Result<Pass, Refusal>) {
    match result {
        Ok(pass) => black_box(pass.verified().count() + pass.edits().count()),
        Err(refusal) => black_box(refusal.reply().len() + refusal.message().len()),
    };
}

fn assert_none(rig: &Rig, request: &Request) {
    let mut storage = vec![0; rig.guard().storage_len()];
    let cuts: Vec<_> = (0..request.body.len()).step_by(50).collect();
    let count = allocations_in(|| {
        for guard in &rig.guards {
            read(guard.check(&request.method, &request.headers, &request.body, &mut storage));
            read(stream(guard, request, &cuts, &mut storage));
            read(guard.headers_for(&request.body, &mut storage));
        }
    });
    assert_eq!(count, 0, "{request:?}");
}

#[test]
fn the_counter_counts() {
    assert_eq!(allocations_in(|| drop(black_box(vec![1]))), 1);
    assert_eq!(bytes_allocated_in(|| drop(black_box(vec![1_u8; 7]))), 7);
}

#[test]
fn none_in_a_pass_a_refusal_or_a_derivation() {
    for Case { rig, request, .. } in all_cases() {
        assert_none(&rig, &request);
    }
    for seed in 0..40 {
        let mut generator = Generator::new(seed);
        let world = generator.world();
        let rig = Rig::new(world.config.clone());
        for _ in 0..25 {
            assert_none(&rig, &generator.request(&world));
        }
    }
}
