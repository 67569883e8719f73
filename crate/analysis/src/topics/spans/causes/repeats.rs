//! Does the program make many calls where one would do?

use tracedrop_report::{Finding, grouped};
use tracedrop_trace::TrackKind;

use super::program::{calls, lasting};
use super::{ALONE, Program};
use crate::Context;
use crate::derived::call_sites::Site;
use crate::producers::{Activity, has_word};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted};

/// The calls take this share of the active time, not counting imports.
const MIN_SHARE: f64 = 0.35;
const MIN_TOTAL: f64 = 20e6;
const MIN_CALLS: usize = 20;
/// A loop makes this many calls each time that it runs.
const MIN_FAN_OUT: usize = 10;
/// A longer call is not small.
pub const MAX_MEAN: f64 = 80e6;
/// If a loop runs only once, each of its turns must do little else than the call.
const MIN_SHARE_OF_TURN: f64 = 0.85;

const ROUND_TRIPS: &str = "query sql select insert db rpc http fetch redis commit fsync";
/// These words may also name work in memory.
const ACCESSES: &str = "get load find lookup read write send put save store update call request";
const LIBRARY_ROUND_TRIPS: &str =
    "execute commit fetchone fetchall flush fsync fdatasync stat urlopen request send sendall";
const BATCHES: &str = "batch batched batches bulk many chunk block page";
/// Each of these is a job of its own, which its caller cannot merge with the next.
const JOBS: &str = "handle handler serve job task step frame tick";
/// Library calls that prepare something that could be kept, and those that search a whole list.
const SET_UP: &str = "compile deepcopy open connect strptime";
const SETTINGS: &str = "config configuration settings schema template";
const SCANS: [&str; 5] = ["list.index", "list.count", "list.remove", "list.insert", "list.pop"];

pub const MANY_CALLS: Rule = Rule::new("spans.many_calls", Severity::ByCost, many_calls)
    .fires_when(|| {
        format!(
            "At least {MIN_CALLS} round trips of under {} take {} of the active time, and a loop makes {MIN_FAN_OUT} \
             of them each time that it runs. A round trip is a call that blocks, or whose name has a word such as \
             query or fetch. If the loop runs only once, it must be on one thread, and the round trip must take \
             {} of each turn. Calls whose names speak of batches do not count.",
            lasting(MAX_MEAN),
            percent(MIN_SHARE),
            percent(MIN_SHARE_OF_TURN)
        )
    })
    .advising(&[
        "Handle all the items in one call, such as one query with a join or one batch. If that is impossible, make \
         the calls concurrently.",
    ])
    .replacing(&["threads.waiting", "threads.off_cpu"]);

pub const LIBRARY_CALL: Rule = Rule::new("spans.library_call", Severity::ByCost, library_call)
    .fires_when(|| {
        format!(
            "A Python function makes {MIN_CALLS} calls into a library that take {} of the active time, and the call \
             prepares something ({}), parses settings, starts a process or goes through a whole list.",
            percent(MIN_SHARE),
            SET_UP.replace(' ', ", ")
        )
    })
    .advising(&[
        "If the calls have the same arguments, make the call once, outside the loop, and reuse its result. Otherwise look \
         for a cheaper call.",
        "Use a set, a dict or a deque in place of the list.",
    ])
    .replacing(&["spans.many_calls", "threads.waiting"]);

fn is_costly(program: &Program<'_>, site: &Site) -> bool {
    let imports: f64 = program.all().iter().filter(|site| program.is_import(site)).map(Site::active).sum();
    let work = program.active() - imports.min(program.active() / 2.0);
    site.count >= MIN_CALLS && site.total >= MIN_TOTAL && site.total >= MIN_SHARE * work
}

/// The site that a loop calls to reach `site`, and how often the loop runs.
fn turn_of_loop<'a>(program: &'a Program<'_>, site: &'a Site) -> Option<(&'a Site, usize)> {
    for turn in std::iter::successors(Some(site), |site| program.above(site)).take(8) {
        if has_word(program.name(turn.callee), BATCHES) {
            return None;
        }
        let runs = turn.caller.map_or(turn.threads, |caller| program.calls[caller] as usize);
        if turn.count >= MIN_FAN_OUT * runs {
            return Some((turn, runs));
        }
    }
    None
}

fn many_calls(context: Context<'_>) -> Option<Finding> {
    let program = &Program::of(context)?;
    let sites = program.large(0.1).into_iter().rev();
    sites.filter(|site| is_costly(program, site) && site.mean() < MAX_MEAN).find_map(|site| round_trips(program, site))
}

fn round_trips(program: &Program<'_>, site: &Site) -> Option<Finding> {
    let (name, (turn, runs)) = (program.name(site.callee), turn_of_loop(program, site)?);
    let is_repeated = runs >= 3 * turn.threads;
    let is_round_trip = if site.time(Activity::Blocked) >= site.total / 2.0 {
        // A loop that sleeps by itself polls or keeps a pace.
        !(std::ptr::eq(turn, site) && has_word(name, "sleep backoff"))
    } else if program.is_library(site) {
        has_word(name, LIBRARY_ROUND_TRIPS)
            || ["posix.read", "posix.write", "_io.FileIO."].iter().any(|it| name.starts_with(it))
    } else if program.functions.is_python {
        has_word(name, ROUND_TRIPS) && is_repeated
    } else {
        !site.has_callees && (has_word(name, ROUND_TRIPS) || is_repeated && has_word(name, ACCESSES))
    };
    if !is_round_trip || !(is_repeated || is_bare_loop(program, site, turn)) {
        return None;
    }
    let looper = turn.caller.map_or("The program".to_owned(), |caller| quoted(program.name(caller)));
    let each = if runs > 1 {
        format!(", about {} each time that it runs", grouped((turn.count / runs) as i64))
    } else {
        String::new()
    };
    let within = site.caller.filter(|&caller| caller != turn.callee && Some(caller) != turn.caller);
    let within = within.map(|caller| format!(" from {}", quoted(program.name(caller)))).unwrap_or_default();
    let inner = if std::ptr::eq(turn, site) {
        "The calls".to_owned()
    } else {
        format!("Their {} of {}{within}", calls(site.count), program.callee(site))
    };
    let share = program.share_of_work(site.total);
    let text = format!(
        "{looper} makes {} of {} one at a time{each}. {inner} take {} on average and {} in all, {} of the active time. \
         So many small calls suggest an N+1 pattern, where one batch would do.",
        calls(turn.count),
        program.callee(turn),
        lasting(site.mean()),
        lasting(site.total),
        percent(share),
    );
    let title = format!("{} makes many small calls.", turn.caller.map_or(looper, |caller| program.brief(caller)));
    Some(
        program
            .finding(site, title, text)
            .warning()
            .costing(share)
            .with("total", site.total as i128)
            .with("runs", runs),
    )
}

/// Whether a loop that runs once only gathers or stores items. A loop that serves requests is no fault.
fn is_bare_loop(program: &Program<'_>, site: &Site, turn: &Site) -> bool {
    let (name, item) = (program.name(site.callee), program.name(turn.callee));
    let is_job = has_word(item, JOBS) || item.eq_ignore_ascii_case("request");
    // A sleep does not say what it stands for, but its callers may.
    let names_access = |name| has_word(name, ROUND_TRIPS) || has_word(name, ACCESSES);
    let is_access =
        !has_word(name, "sleep") || names_access(item) || site.caller.is_some_and(|it| names_access(program.name(it)));
    let libraries = program.all().iter().filter(|other| other.caller == site.caller && program.is_library(other));
    let time = libraries.map(|other| other.total).sum::<f64>().max(site.total);
    let is_alone = if program.kind == TrackKind::Thread {
        site.threads == 1
    } else {
        program.at_once_during(program.context, &site.sample) < ALONE
    };
    !is_job && is_access && is_alone && time >= MIN_SHARE_OF_TURN * turn.total
}

fn library_call(context: Context<'_>) -> Option<Finding> {
    let program = &Program::of(context)?;
    let is_scan = |site: &Site| SCANS.contains(&program.name(site.callee));
    let is_avoidable = |site: &Site| {
        let name = program.name(site.callee);
        let reads_settings =
            has_word(name, "load loads parse") && has_word(program.name(program.owner(site)), SETTINGS);
        reads_settings || has_word(name, SET_UP) || name.contains("(subprocess.py") || is_scan(site)
    };
    let mut sites = program.large(0.1).into_iter().filter(|site| program.is_library(site) && site.caller.is_some());
    let site = sites.find(|site| is_avoidable(site) && is_costly(program, site))?;
    let share = program.share_of_work(site.total);
    let text = format!(
        "{} takes {} in {}, {} of the active time. {}.",
        program.subject(site),
        lasting(site.total),
        calls(site.count),
        percent(share),
        if is_scan(site) {
            "Each call goes through the list"
        } else {
            "The trace does not show whether the calls repeat each other"
        },
    );
    let title = format!("{} calls {} over and over.", program.brief(program.owner(site)), program.brief(site.callee));
    let finding = program.finding(site, title, text).warning().costing(share).with("total", site.total as i128);
    Some(finding.advising(LIBRARY_CALL.advice[usize::from(is_scan(site))]))
}
