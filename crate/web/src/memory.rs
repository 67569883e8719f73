//! Grows WebAssembly's memory ahead of need. The allocator grows it by just what it lacks, and each growth makes the
//! browser collect garbage, which took a third of a load. Pages cost the machine nothing until they are written.

use std::sync::atomic::{AtomicBool, Ordering};

const PIECE_BYTES: usize = 64 << 20;
const MIN_PIECES: usize = 3;

static IS_LOADING: AtomicBool = AtomicBool::new(false);

/// After a load, the analyses may use the memory that was kept free for them.
pub fn set_loading(is_loading: bool) {
    IS_LOADING.store(is_loading, Ordering::Relaxed);
}

/// Whether reading may go on. The analyses need about a quarter of all memory, so that much is kept free, beside
/// the room into which packed rows will be unpacked.
pub fn has_room() -> bool {
    if !IS_LOADING.load(Ordering::Relaxed) {
        return true;
    }
    let memory = js_sys::WebAssembly::Memory::from(wasm_bindgen::memory());
    let size = js_sys::Reflect::get(&memory.buffer(), &"byteLength".into()).ok().and_then(|size| size.as_f64());
    let wanted = ((size.unwrap_or(0.0) / 4.0) as usize / PIECE_BYTES).max(MIN_PIECES);
    let wanted = wanted + tracedrop_engine::memory_needed_later() / PIECE_BYTES;
    free_pieces(wanted) == wanted
}

/// As many of these bytes as the tab still has, to within a piece.
pub fn available_memory(bytes: usize) -> usize {
    bytes.min(free_pieces(bytes.div_ceil(PIECE_BYTES)).saturating_mul(PIECE_BYTES))
}

fn free_pieces(most: usize) -> usize {
    let reserve = |_| {
        let mut piece = Vec::<u8>::new();
        piece.try_reserve_exact(PIECE_BYTES).ok().map(|()| piece)
    };
    std::hint::black_box((0..most).map_while(reserve).collect::<Vec<_>>()).len()
}
