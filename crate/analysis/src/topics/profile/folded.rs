//! The chosen samples as folded stacks, for other flame graph tools.

use std::io::{self, Write};

use tracedrop_report::Block;

use crate::Context;
use crate::blocks::samples;
use crate::derived::samples::Selection;
use crate::topic::SectionSpec;

pub const SECTION: SectionSpec = SectionSpec {
    is_on_request: true,
    ..SectionSpec::new("folded", "Folded stacks", |analyzer| !analyzer.trace().samples.is_empty(), blocks)
};

/// The page holds the text several times over.
const MAX_BYTES_IN_PAGE: usize = 16 << 20;

fn blocks(context: Context<'_>) -> Vec<Block> {
    let (samples, mut blocks) = samples::chosen(context);
    let mut text = io::Cursor::new(vec![0; MAX_BYTES_IN_PAGE].into_boxed_slice());
    blocks.push(match write(&samples, &mut text) {
        Ok(()) => Block::output(
            "folded.stacks",
            "Folded stacks",
            "stacks.folded",
            &text.get_ref()[..text.position() as usize],
        ),
        Err(_) => {
            Block::note("These stacks take over 16 MiB as text. `tracedrop folded FILE` prints them at any size.")
        }
    });
    blocks
}

/// Writes one line per distinct stack of the chosen measure, threads and range. A trace without samples gives no lines.
pub fn write_folded(context: Context<'_>, out: &mut dyn Write) -> io::Result<()> {
    if context.trace.samples.is_empty() { Ok(()) } else { write(&samples::chosen(context).0, out) }
}

fn write(samples: &Selection<'_>, out: &mut dyn Write) -> io::Result<()> {
    // The format has no quoting, so a name must not hold what ends a frame or a line.
    let safe = |function| samples.name(function).replace(';', ":").replace(char::is_control, " ");
    let names: Vec<_> = (0..samples.tree.functions.len()).map(safe).collect();
    // The stack of the last node, and the length of each node's stack.
    let (mut stack, mut lengths) = (String::new(), vec![0; samples.tree.nodes.len()]);
    for (index, (node, sums)) in samples.tree.nodes.iter().zip(samples.by_node()).enumerate().skip(1) {
        stack.truncate(lengths[node.parent as usize]);
        stack.extend([if node.parent == 0 { "" } else { ";" }, &names[node.function as usize]]);
        lengths[index] = stack.len();
        if sums.self_weight != 0 {
            writeln!(out, "{stack} {}", samples.cell(sums.self_weight).exact(tracedrop_report::Unit::Number))?;
        }
    }
    Ok(())
}
