//! Who sent how much to whom?

use rustc_hash::FxHashMap;
use tracedrop_report::{Column, Table, Unit, cells, counted};
use tracedrop_trace::{MpiLog, Ordered};

use crate::Context;

pub fn table(context: Context<'_>, log: &MpiLog) -> Table {
    let mut pairs = FxHashMap::<(i32, i32), (u64, i128)>::default();
    for message in log.messages.iter().filter(|message| context.range.contains(message.time)) {
        let (count, bytes) = pairs.entry((message.sender, message.receiver)).or_default();
        (*count, *bytes) = (*count + 1, *bytes + i128::from(message.bytes));
    }
    let columns = vec![
        Column::new("sender", "From rank", Unit::Id),
        Column::new("receiver", "To rank", Unit::Id),
        Column::count("count", "Messages"),
        Column::new("bytes", "Bytes", Unit::Bytes),
    ];
    let rows = pairs
        .into_iter()
        .ordered_by(Ord::cmp)
        .map(|((from, to), (count, bytes))| cells![i64::from(from), i64::from(to), count, bytes]);
    let (sends, receives) = (counted(log.messages.len() as u64, "send"), counted(log.receives, "receive"));
    Table::new("mpi.messages", "Messages between ranks", columns)
        .described(format!("Messages are counted at their sender. The whole log has {sends} and {receives}."))
        .with_rows(rows)
        .ranked_by("bytes")
}
