//! The strings, functions, mappings and locations that samples refer to.

use std::ops::Range;

use tracedrop_trace::{Function, NameId, Names, ProblemKind, Problems, SampleTag, SampledRuntime};

use super::{FUNCTION, LOCATION, MAPPING, PERIOD_TYPE, STRING};
use crate::formats::profiles::builder::ProfileBuilder;
use crate::formats::profiles::native::unnamed;
use crate::limits::MAX_INLINED_FUNCTIONS;
use crate::parse::id_map::IdMap;
use crate::parse::protobuf::{Field, Fields};

const MAX_UNIT_BYTES: usize = 32;

const DANGLING: ProblemKind = ProblemKind::damaged(
    "The profile refers to locations, functions or names that it does not hold. Their samples were kept, and such \
     frames are named after their library or as [unknown].",
);

/// The first ending that any source file has decides the runtime.
const RUNTIMES: &[(&str, SampledRuntime)] = &[
    (".go", SampledRuntime::Go),
    (".java", SampledRuntime::Jvm),
    (".js", SampledRuntime::JavaScript),
    (".py", SampledRuntime::Unknown),
    (".rs", SampledRuntime::Native),
    (".c", SampledRuntime::Native),
    (".cc", SampledRuntime::Native),
    (".cpp", SampledRuntime::Native),
];

#[derive(Default)]
pub struct Symbols {
    /// The string of the period's type.
    pub period_type: u64,
    strings: Vec<NameId>,
    /// The strings of each function's name, mangled name and file.
    functions: IdMap<[u64; 3]>,
    /// The string of each mapping's file.
    mappings: IdMap<u64>,
    locations: Vec<Location>,
    /// By its id, where a location's lines start and end in `lines`.
    lines_of: IdMap<[u32; 2]>,
    /// The id of each line's function, or 0 for a location without a symbol.
    function_ids: Vec<u64>,
    /// Each line's function in the profile, once it is resolved, and its number. The innermost line comes first.
    lines: Vec<[u32; 2]>,
    dangling: u64,
}

struct Location {
    mapping: u64,
    lines: Range<usize>,
}

impl Symbols {
    pub fn take(&mut self, field: Field<'_>, names: &mut Names) {
        let value = |number| field.id(number) as u64;
        match field.number {
            STRING => self.strings.push(names.intern_bytes(field.text())),
            FUNCTION => self.functions.insert(value(1), [2, 3, 4].map(value)),
            MAPPING => self.mappings.insert(value(1), value(5)),
            PERIOD_TYPE => self.period_type = value(1),
            LOCATION => {
                let first = self.lines.len();
                for line in field.fields().all(4).take(MAX_INLINED_FUNCTIONS) {
                    self.function_ids.push(line.id(1) as u64);
                    self.lines.push([0, line.id(2).try_into().unwrap_or(0)]);
                }
                if self.lines.len() == first {
                    self.function_ids.push(0);
                    self.lines.push([0, 0]);
                }
                self.lines_of.insert(value(1), [first as u32, self.lines.len() as u32]);
                self.locations.push(Location { mapping: value(2), lines: first..self.lines.len() });
            }
            _ => {}
        }
    }

    pub fn string(&self, index: u64) -> Option<NameId> {
        self.strings.get(usize::try_from(index).ok()?).copied()
    }

    fn string_or_empty(&mut self, index: u64) -> NameId {
        let found = self.string(index);
        self.dangling += u64::from(found.is_none());
        found.unwrap_or_default()
    }

    /// Gives each line its function, once the whole file has been read.
    pub fn resolve(&mut self, profile: &mut ProfileBuilder, names: &mut Names) {
        for Location { mapping, lines } in std::mem::take(&mut self.locations) {
            let module = self.string_or_empty(self.mappings.get(mapping).unwrap_or(0));
            for line in lines {
                let (id, empty) = (self.function_ids[line], NameId::default());
                let strings = self.functions.get(id);
                self.dangling += u64::from(id != 0 && strings.is_none());
                let [name, mangled, file] = strings.unwrap_or_default().map(|index| self.string_or_empty(index));
                let name = [name, mangled].into_iter().find(|&name| name != empty);
                let name = name.unwrap_or_else(|| unnamed(module, names));
                self.lines[line][0] = profile.function(Function { name, file, module });
            }
        }
        let table = &mut profile.table;
        let is_used = |ending: &str| table.functions.iter().any(|function| names[function.file].ends_with(ending));
        table.runtime = RUNTIMES.iter().find(|it| is_used(it.0)).map_or(SampledRuntime::Unknown, |it| it.1);
    }

    /// The leaf's frame and line, for locations that come leaf first. `None` if the tree outgrows `max_frames`.
    pub fn stack(
        &mut self,
        locations: &[u64],
        max_frames: usize,
        profile: &mut ProfileBuilder,
        names: &mut Names,
    ) -> Option<(u32, u32)> {
        let (mut leaf, mut leaf_line) = (None, 0);
        for &id in locations.iter().rev() {
            if let Some([first, end]) = self.lines_of.get(id) {
                for &[function, line] in self.lines[first as usize..end as usize].iter().rev() {
                    (leaf, leaf_line) = (Some(profile.frame(leaf, function)), line);
                }
            } else {
                self.dangling += 1;
                let function = Function { name: unnamed(NameId::default(), names), ..Function::default() };
                let function = profile.function(function);
                (leaf, leaf_line) = (Some(profile.frame(leaf, function)), 0);
            }
            if profile.table.frames.len() > max_frames {
                return None;
            }
        }
        Some((leaf.unwrap_or_else(|| profile.no_stack(names)), leaf_line))
    }

    /// What a sample's labels say. `None` for a sample of the baseline in a saved difference.
    pub fn tag(&mut self, sample: Fields<'_>, names: &mut Names) -> Option<SampleTag> {
        let mut tag = SampleTag::default();
        for label in sample.all(3) {
            let [key, mut value, unit] = [1, 2, 4].map(|number| self.string_or_empty(label.id(number) as u64));
            if label.id(2) == 0 {
                let unit = Some(&names[unit]).filter(|unit| unit.len() <= MAX_UNIT_BYTES).unwrap_or_default();
                let text = format!("{} {unit}", label.id(3));
                value = names.intern(text.trim_end());
            }
            match &names[key] {
                "pprof::base" => return None,
                "pid" | "process id" | "process_id" => tag.pid = value,
                "tid" | "thread id" | "thread_id" => tag.tid = value,
                "thread" | "thread name" | "thread_name" => tag.thread = value,
                _ => tag.labels.push((key, value)),
            }
        }
        Some(tag)
    }

    pub fn report(&self, problems: &mut Problems) {
        problems.record_many(&DANGLING, self.dangling, None);
    }
}
