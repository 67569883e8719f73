//! The files that the ranks of a job write before MPE merges them. Only the file of rank 0 defines the states.

use std::cell::RefCell;
use std::collections::BTreeMap;

use std::rc::Rc;

use itertools::Itertools;
use tracedrop_trace::{Fragment, Order, ProblemKind, SourceId};

use super::recorder::Recorder;
use super::{BINARY, TEXT, binary, text};
use crate::ImportError;
use crate::file_set_format::{Destination, HeldFile, RemainingWork, SetFormat};
use crate::format::{Input, Start};
use crate::parse::lines;
use crate::parse::scan::find;

pub const SET: SetFormat = SetFormat { id: BINARY.id, title: BINARY.title, wants, read };

const MISSING_RANKS: ProblemKind = ProblemKind::lost(
    "missing_ranks",
    "jobs with missing ranks",
    "The files of some ranks are missing, so the job's totals are too low. \
     Open the files of all ranks together, or open the merged log.",
);

/// The logs that have been read and wait for the other ranks of their jobs.
pub type Waiting = Rc<RefCell<Vec<(SourceId, Recorder)>>>;

fn is_binary(head: &[u8]) -> bool {
    (BINARY.starts)(&Start::new(head, true))
}

/// A text that has lost its header is judged by whether its first records are of one rank.
fn wants(_: &str, head: &[u8]) -> bool {
    if is_binary(head) {
        return find(head, "is_finalzed=\0FALSE").is_some();
    }
    let lines = || Start::each_line(head);
    if !(TEXT.starts)(&Start::new(head, true)) {
        return false;
    }
    match lines().find_map(|start| text::is_finalized(start.line())) {
        Some(is_finalized) => !is_finalized,
        None => {
            let members = lines().filter_map(|start| Some(text::head(start.line())?.0.member));
            members.filter(|member| member.communicator == 0).all_equal()
        }
    }
}

fn read(held: &mut Vec<HeldFile>, destination: &mut dyn Destination) -> RemainingWork {
    let mut files = held.extract_if(.., |file| wants(&file.name, &file.bytes.head())).collect_vec();
    files.order_by(|a, b| a.name.cmp(&b.name));
    let (first, waiting) = (destination.next_source().index(), Waiting::default());
    let (mut fragments, mut counts) = (Vec::new(), Vec::new());
    for file in &files {
        let source = SourceId::new(first + fragments.len());
        match import(file, &Input { source, offset: 0, options: destination.options() }, &waiting) {
            Ok(of_file) => {
                counts.push((&file.name, of_file.len()));
                fragments.extend(of_file);
            }
            Err(cause) => {
                waiting.borrow_mut().retain(|(earlier, _)| *earlier < source);
                destination.keep(&file.name, Err(cause));
            }
        }
    }
    for job in into_jobs(waiting.take()) {
        record(job, &mut fragments, first);
    }
    let mut fragments = fragments.into_iter();
    for (name, count) in counts {
        destination.keep(name, Ok(fragments.by_ref().take(count).collect()));
    }
    None
}

fn import(file: &HeldFile, input: &Input<'_>, waiting: &Waiting) -> Result<Vec<Fragment>, ImportError> {
    let waiting = Rc::clone(waiting);
    let mut importer = if is_binary(&file.bytes.head()) {
        binary::importer(input, Some(waiting))
    } else {
        lines::importer(TEXT, input, move |_| text::Reader::new(Rc::clone(&waiting)))
    };
    file.bytes.for_each_chunk(|chunk| importer.push(chunk))?;
    importer.finish()
}

/// The files of a job agree on its size and its uuid. A rank that comes again is in a further job.
fn into_jobs(logs: Vec<(SourceId, Recorder)>) -> Vec<Vec<(SourceId, Recorder)>> {
    let (mut jobs, mut repeats) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, usize>::new());
    for (source, log) in logs {
        let rank = log.only_rank();
        let job = (log.ranks, log.job(), rank.is_none().then_some(source));
        let repeat = *repeats.entry((job.clone(), rank)).and_modify(|count| *count += 1).or_default();
        jobs.entry((job, repeat)).or_default().push((source, log));
    }
    jobs.into_values().collect()
}

/// `fragments` start at the source with index `first`. The job's first file gets all of the job's rows.
fn record(job: Vec<(SourceId, Recorder)>, fragments: &mut [Fragment], first: usize) {
    let files = job.len();
    let mut logs = job.into_iter();
    let Some((leader, mut whole)) = logs.next() else { return };
    let is_by_rank = (whole.is_unmerged || files > 1) && whole.only_rank().is_some();
    // Communicators that the first file does not know get negative ids, which no file uses.
    let mut free_id = 0;
    for (source, log) in logs {
        fragments[source.index() - first].source.group = leader;
        whole.absorb(log, &mut free_id);
    }
    let fragment = &mut fragments[leader.index() - first];
    if is_by_rank && (files as i64) < whole.ranks {
        fragment.problems.describe(&MISSING_RANKS, None, format!("Ranks with a file: {files} of {}.", whole.ranks));
    }
    whole.finish(fragment);
}
