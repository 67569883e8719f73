//! MPE's logs of MPI calls, and of ADLB under Swift/T.

use super::{PLAIN, Pattern, Producer, Role, Sign};

/// The calls that return only once another rank has done its part.
const BLOCKING_CALLS: [&str; 17] = [
    "Barrier",
    "Wait",
    "Recv",
    "Probe",
    "Mprobe",
    "Sendrecv",
    "Ssend",
    "Bcast",
    "Reduce",
    "All",
    "Gather",
    "Scatter",
    "Scan",
    "Exscan",
    "Comm_split",
    "Comm_dup",
    "Win_fence",
];

pub const MPE: Producer = Producer {
    title: "MPE",
    signs: &[Sign::Facts(&["mpe.version"])],
    roles: &[
        (Pattern::Name("ADLB_wkr_get"), Role::Wait),
        (Pattern::Name("ADLB_Get"), Role::Wait),
        (Pattern::Name("ADLB_all_init"), Role::Wait),
        (Pattern::Name("ADLB_all_finalize"), Role::Wait),
        (Pattern::Name("ADLB_Init"), Role::Wait),
        (Pattern::Name("ADLB_Finalize"), Role::Wait),
        (Pattern::Test(is_blocking_call), Role::Wait),
        (Pattern::NameEnd("_waited"), Role::Wait),
        (Pattern::Name("CLOG_Buffer_write2disk"), Role::Wrapper),
    ],
    ..PLAIN
};

fn is_blocking_call(name: &str, _: &str) -> bool {
    name.strip_prefix("MPI_")
        .is_some_and(|call| call != "Alloc_mem" && BLOCKING_CALLS.iter().any(|start| call.starts_with(start)))
}
