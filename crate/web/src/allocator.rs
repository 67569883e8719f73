//! The page's allocator. The standard one copies its checks into each place that frees memory, which would make the
//! module a tenth larger.

use talc::base::binning::{Binning, linear_extent_then_linearly_divided_exponential_binning as bin_of};
use talc::cell::TalcSyncCell;
use talc::wasm::WasmGrowAndExtend;

#[global_allocator]
static ALLOCATOR: TalcSyncCell<WasmGrowAndExtend, FineBins> = TalcSyncCell::new_wasm(WasmGrowAndExtend::new());

/// With the usual two bins per power of two, a freed block often goes unused although it would fit.
struct FineBins;

impl Binning for FineBins {
    type AvailabilityBitField = [u64; 4];

    fn size_to_bin(size: usize) -> u32 {
        bin_of::<8, 4>(size)
    }
}
