//! The page that `cargo build --timings` writes. Only its list of units is read, and its script never runs.

use rustc_hash::FxHashMap;
use tracedrop_trace::{Build, BuildStep, Fragment, Nanos, ProblemKind, TimeRange};

use crate::ImportError;
use crate::format::{Format, Importer};
use crate::limits::MAX_RECORD_BYTES;
use crate::parse::json::{Cursor, Kind, Value};
use crate::parse::scan::{Scan, find};

pub const FORMAT: Format = Format {
    id: "cargo-timings",
    title: "cargo timings",
    starts: |start| {
        start.line().trim_ascii_start().starts_with(b"<") && find(start.line(), "<title>Cargo Build Timings").is_some()
    },
    importer: |input| {
        Box::new(Page { fragment: Fragment::new(input.source, FORMAT.id), offset: input.offset, text: Vec::new() })
    },
};

const LIST: &str = "const UNIT_DATA = ";
const TRUNCATED: ProblemKind =
    ProblemKind::truncated("The list of units is cut short or damaged. The units before that place were read.");
const SKIPPED: ProblemKind = ProblemKind::skipped("Units were skipped because they lack a usable start or duration.");

const FAILED: ProblemKind = ProblemKind::lost(
    "failed_build",
    "failed builds",
    "cargo reports that the build failed, so the units after the failure did not run. Fix the error, and build again.",
);

struct Page {
    fragment: Fragment,
    offset: u64,
    text: Vec<u8>,
}

/// cargo rounds its seconds to hundredths, which a float does not hold exactly.
fn time(seconds: Value<'_>) -> Option<Nanos> {
    let hundredths = (seconds.number().filter(|seconds| (0.0..1e9).contains(seconds))? * 100.0).round();
    Some(Nanos(hundredths as i64 * 10_000_000))
}

/// The numbers of a list.
fn ids(list: Value<'_>) -> impl Iterator<Item = u32> {
    list.bytes.split(|byte| !byte.is_ascii_digit()).filter_map(|digits| Scan(digits).integer())
}

/// The time from a unit's start until its metadata was ready.
fn metadata_time(unit: Value<'_>) -> Option<Nanos> {
    time(unit.member("rmeta_time")).or_else(|| {
        let section = Scan(unit.member("sections").bytes).past("\"frontend\"")?.0;
        let section = Cursor::at(&section[memchr::memchr(b'{', section)?..], 0).value(0).ok()?;
        time(section.member("end"))
    })
}

fn step(unit: Value<'_>, fragment: &mut Fragment, offset: u64) -> Option<BuildStep> {
    let text = |key| String::from_utf8_lossy(&unit.member(key).text()).into_owned();
    let (start, target) = (time(unit.member("start"))?, text("target"));
    let kind = match () {
        () if text("mode") == "run-custom-build" => "run of a build script",
        () if ["build-script", "build script", "custom-build"].contains(&target.trim()) => "build script",
        () if target.is_empty() => "library",
        () => "program or test",
    };
    let label = fragment.label(&format!("{} v{}{target}", text("name"), text("version")), kind);
    let range = TimeRange { start, end: start + time(unit.member("duration"))? };
    Some(BuildStep { label, range, unblocked_by: None, file_offset: fragment.file_offset(offset) })
}

impl Importer for Page {
    fn push(&mut self, chunk: &[u8]) -> Result<(), ImportError> {
        self.text.extend_from_slice(chunk);
        match self.text.len() > MAX_RECORD_BYTES {
            true => {
                Err(ImportError::PastLimit { what: "over 64 MB of cargo's timings", offset: MAX_RECORD_BYTES as u64 })
            }
            false => Ok(()),
        }
    }

    fn finish(self: Box<Self>) -> Result<Vec<Fragment>, ImportError> {
        let Page { mut fragment, offset, text } = *self;
        let list = Scan(&text).past(LIST).map_or(&[][..], |scan| scan.0);
        if Cursor::at(list, 0).value(0).is_err() {
            fragment.problems.record(&TRUNCATED, None);
        }
        let (mut units, mut steps, mut positions) = (Vec::new(), Vec::new(), FxHashMap::default());
        for unit in (Value { kind: Kind::Container, bytes: list }).objects() {
            let offset = offset + (unit.bytes.as_ptr().addr() - text.as_ptr().addr()) as u64;
            fragment.source.events += 1;
            let Some(step) = step(unit, &mut fragment, offset) else {
                fragment.problems.record(&SKIPPED, fragment.file_offset(offset));
                continue;
            };
            positions.extend(unit.member("i").index().map(|id| (id, steps.len())));
            units.push(unit);
            steps.push(step);
        }
        if find(&text, "class=\"error-text\">Error").is_some() {
            fragment.problems.record(&FAILED, None);
        }
        // A build that finds everything fresh may still list its units.
        if steps.iter().all(|step| step.range.length() == Nanos::ZERO) {
            let cause =
                "is a report of cargo without any units that ran; change a file or run `cargo clean`, and build again";
            return Err(ImportError::Damaged(cause.to_owned()));
        }
        for (position, unit) in units.into_iter().enumerate() {
            let TimeRange { start, end } = steps[position].range;
            let metadata = metadata_time(unit).map_or(end, |time| (start + time).min(end));
            let lists = [
                ("unblocked_units", end),
                ("unlocked_units", end),
                ("unblocked_rmeta_units", metadata),
                ("unlocked_rmeta_units", metadata),
            ];
            for (key, time) in lists {
                for &other in
                    ids(unit.member(key)).filter_map(|id| positions.get(&id)).filter(|&&other| other != position)
                {
                    // Rounding may put the time after the other unit's start.
                    steps[other].unblocked_by = Some((position as u32, time.min(steps[other].range.start)));
                }
            }
        }
        let jobs = Scan(&text).past("(jobs=").and_then(Scan::integer);
        fragment.builds.push(Build { source: fragment.source_id, jobs, steps, ..Build::default() });
        Ok(vec![fragment])
    }
}
