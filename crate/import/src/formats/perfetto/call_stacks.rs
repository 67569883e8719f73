//! The interned call stacks of samples. Their names may follow at the end of the file.

use rustc_hash::FxHashMap;
use tracedrop_trace::{Function, NameId, Names};

use crate::formats::profiles::builder::ProfileBuilder;
use crate::formats::profiles::native::unnamed;
use crate::limits::{MAX_INLINED_FUNCTIONS, MAX_PERFETTO_STACK_DEPTH};
use crate::parse::protobuf::{Field, fields};

// The fields of `InternedData`.
const FUNCTION_NAMES: u64 = 5;
const FRAMES: u64 = 6;
pub const CALL_STACKS: u64 = 7;
const BUILD_IDS: u64 = 16;
const MAPPING_PATHS: u64 = 17;
const SOURCE_PATHS: u64 = 18;
const MAPPINGS: u64 = 19;

const MAX_PATH_BYTES: usize = 4096;

/// A sequence's entries, by the field of `InternedData` and the id. Each is a name's index or an index in [`CallStacks`].
pub type Interned = FxHashMap<(u64, u64), usize>;

/// A module's build id, or else its path, and an address within the module.
type Address = (u64, u64);

#[derive(Clone, Copy, Default)]
struct Place {
    function: Function,
    line: u32,
}

#[derive(Default)]
pub struct CallStacks {
    /// Each mapping's path, and what its symbols are found by.
    mappings: Vec<[NameId; 2]>,
    frames: Vec<(Place, Address)>,
    /// The frames of each stack, root first.
    stacks: Vec<Vec<usize>>,
    /// The index in `inlined` of what is at an address.
    symbols: FxHashMap<Address, usize>,
    /// The innermost function comes first.
    inlined: Vec<Vec<Place>>,
}

pub fn is_part(number: u64) -> bool {
    matches!(number, FUNCTION_NAMES..=CALL_STACKS | BUILD_IDS..=MAPPINGS)
}

impl CallStacks {
    /// The entries of a packet come in any order, so those that others refer to are taken first.
    pub fn intern(&mut self, packet: &[u8], interned: &mut Interned, names: &mut Names) {
        for number in [FUNCTION_NAMES, BUILD_IDS, MAPPING_PATHS, SOURCE_PATHS, MAPPINGS, FRAMES, CALL_STACKS] {
            for entry in fields(packet).all(12).flat_map(|data| data.fields().all(number)) {
                let key = (number, entry.id(1) as u64);
                match self.add(entry, interned, names) {
                    Some(index) => interned.insert(key, index),
                    None => interned.remove(&key),
                };
            }
        }
    }

    fn add(&mut self, entry: Field<'_>, interned: &Interned, names: &mut Names) -> Option<usize> {
        let find = |number, id| interned.get(&(number, id)).copied();
        let name = |number, id| find(number, id).map(NameId::new).unwrap_or_default();
        let value = |number| entry.id(number) as u64;
        Some(match entry.number {
            BUILD_IDS => build_id(entry.fields().bytes(2), names).index(),
            MAPPINGS => {
                let mut path = String::new();
                for part in entry.fields().values(7).map(|id| &names[name(MAPPING_PATHS, id)]) {
                    if path.len() + part.len() < MAX_PATH_BYTES {
                        path.extend([if part.starts_with(['/', '[']) { "" } else { "/" }, part]);
                    }
                }
                let (path, id) = (names.intern(&path), name(BUILD_IDS, value(2)));
                self.mappings.push([path, if id == NameId::default() { path } else { id }]);
                self.mappings.len() - 1
            }
            FRAMES => {
                let [module, key] = find(MAPPINGS, value(3)).map(|index| self.mappings[index]).unwrap_or_default();
                let function =
                    Function { name: name(FUNCTION_NAMES, value(2)), file: name(SOURCE_PATHS, value(5)), module };
                self.frames.push((Place { function, line: value(6) as u32 }, (key.index() as u64, value(4))));
                self.frames.len() - 1
            }
            CALL_STACKS => {
                self.stacks.push(entry.fields().values(2).map(|id| find(FRAMES, id)).collect::<Option<_>>()?);
                self.stacks.len() - 1
            }
            _ => names.intern_bytes(entry.fields().bytes(2)).index(),
        })
    }

    /// Takes a `ModuleSymbols`.
    pub fn take_symbols(&mut self, module: Field<'_>, names: &mut Names) {
        let key = match module.fields().bytes(2) {
            [] => names.intern_bytes(module.fields().bytes(1)),
            id => build_id(id, names),
        };
        for entry in module.fields().all(3) {
            let mut places = Vec::new();
            for line in entry.fields().all(2).take(MAX_INLINED_FUNCTIONS) {
                let [name, file] = [1, 2].map(|number| names.intern_bytes(line.fields().bytes(number)));
                places
                    .push(Place { function: Function { name, file, ..Function::default() }, line: line.id(3) as u32 });
            }
            if !places.is_empty() {
                self.symbols.insert((key.index() as u64, entry.id(1) as u64), self.inlined.len());
                self.inlined.push(places);
            }
        }
    }

    pub fn count(&self) -> usize {
        self.stacks.len()
    }

    /// The frame and the line of a stack's leaf, and whether the stack was too deep.
    pub fn resolve(&self, stack: usize, profile: &mut ProfileBuilder, names: &mut Names) -> (u32, u32, bool) {
        let (mut functions, mut leaf_line) = (Vec::new(), None);
        for (own, address) in self.stacks[stack].iter().rev().map(|&frame| &self.frames[frame]) {
            let places = self.symbols.get(address).map_or(std::slice::from_ref(own), |&index| &self.inlined[index]);
            for &Place { function: Function { name, file, .. }, line } in places {
                let module = own.function.module;
                let name = if name == NameId::default() { unnamed(module, names) } else { name };
                functions.push(profile.function(Function { name, file, module }));
                leaf_line.get_or_insert(line);
            }
            if functions.len() > MAX_PERFETTO_STACK_DEPTH {
                break;
            }
        }
        let is_cut = functions.len() > MAX_PERFETTO_STACK_DEPTH;
        functions.truncate(MAX_PERFETTO_STACK_DEPTH);
        (profile.stack(functions.drain(..).rev(), names), leaf_line.unwrap_or(0), is_cut)
    }
}

/// A build id is raw bytes.
fn build_id(bytes: &[u8], names: &mut Names) -> NameId {
    names.intern(&bytes.iter().map(|&byte| char::from(byte)).collect::<String>())
}
