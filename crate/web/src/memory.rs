//! Grows WebAssembly's memory in large steps. The allocator grows it by just what it lacks, and each growth makes the
//! browser collect garbage, which took a third of a load.

const STEP_BYTES: usize = 192 << 20;

/// Whether that much is now free. Pages cost the machine nothing until they are written.
pub fn make_room() -> bool {
    let mut room = Vec::<u8>::new();
    let is_free = room.try_reserve_exact(STEP_BYTES).is_ok();
    std::hint::black_box(&room);
    is_free
}
