//! What a trace's metadata declares, the same for CTF 1.8 and CTF 2.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::wanted_fields::Field;
use crate::limits::MAX_NESTING;

pub const TOO_DEEP: &str = "types are nested more than 256 deep";

pub const CUT_SHORT: &str = "it is cut short; copy the trace again";

/// What is wrong with the metadata.
pub type Parsed<T> = Result<T, String>;

#[derive(Default)]
pub struct Metadata {
    /// CTF 1.8 knows its special fields by name, and CTF 2 by role.
    pub is_tsdl: bool,
    pub is_big_endian: bool,
    pub uuid: String,
    pub environment: FxHashMap<String, String>,
    pub clocks: FxHashMap<String, Clock>,
    pub packet_header: Option<Class>,
    pub streams: FxHashMap<u64, StreamClass>,
    /// By the ids of the stream's class and of the event's.
    pub events: FxHashMap<(u64, u64), EventClass>,
    /// The last name of every path. No other field's value can be needed to decode.
    pub referenced: FxHashSet<String>,
}

#[derive(Clone, Copy)]
pub struct Clock {
    pub frequency: i128,
    pub offset_seconds: i128,
    pub offset_cycles: i128,
}

#[derive(Default)]
pub struct StreamClass {
    pub clock: Option<String>,
    pub packet_context: Option<Class>,
    pub event_header: Option<Class>,
    pub event_context: Option<Class>,
}

pub struct EventClass {
    pub name: String,
    pub context: Option<Class>,
    pub payload: Option<Class>,
}

/// The parts of a packet, in the order of decoding.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    PacketHeader,
    PacketContext,
    EventHeader,
    CommonContext,
    SpecificContext,
    Payload,
}

/// Where an earlier field is.
#[derive(Clone)]
pub struct Path {
    /// `None` for a relative path.
    pub origin: Option<Scope>,
    /// How many structures up a relative path starts, at least.
    pub up: usize,
    pub names: Vec<String>,
}

#[derive(Clone)]
pub enum Length {
    Fixed(u64),
    In(Path),
}

/// Inclusive. A signed bound is held as its bits.
pub type Ranges = Vec<(u64, u64)>;

#[derive(Clone)]
pub struct Class {
    pub shape: Rc<Shape>,
    /// A number of bits, which is a power of two.
    pub alignment: u64,
    depth: usize,
}

pub enum Shape {
    /// Also floats, booleans and bit maps, whose values nothing reads.
    Integer(Integer),
    VariableInteger(Integer),
    /// Up to a zero of this many bytes.
    String {
        unit: usize,
    },
    /// Text or a blob.
    Bytes(Length),
    Structure(Vec<(String, Class)>),
    Array(Length, Class),
    /// An optional field is a variant that may match none of its options.
    Variant {
        selector: Option<Path>,
        options: Vec<Alternative>,
        is_optional: bool,
    },
}

#[derive(Clone, Default)]
pub struct Integer {
    pub bits: u64,
    pub is_signed: bool,
    /// `None` is the trace's order.
    pub is_big_endian: Option<bool>,
    pub labels: Vec<(String, (u64, u64))>,
    /// The clock that it is a reading of.
    pub clock: Option<String>,
    pub role: Option<Field>,
}

#[derive(Clone)]
pub struct Alternative {
    pub name: String,
    /// `None` if the selector's label of the same name chooses it.
    pub ranges: Option<Ranges>,
    pub class: Class,
}

impl Class {
    /// `alignment` is the least, and members may raise it.
    pub fn new(shape: Shape, alignment: u64) -> Parsed<Class> {
        if !alignment.is_power_of_two() || alignment > 1 << 32 {
            return Err(format!("an alignment of {alignment} bits is not possible"));
        }
        let (inner, aligns_with_them): (Vec<&Class>, _) = match &shape {
            Shape::Integer(Integer { bits: bits @ (0 | 0x1_0000..), .. }) => {
                return Err(format!("a field has {bits} bits"));
            }
            Shape::Structure(members) => (members.iter().map(|(_, class)| class).collect(), true),
            Shape::Array(_, element) => (vec![element], true),
            Shape::Variant { options, .. } => (options.iter().map(|option| &option.class).collect(), false),
            _ => (Vec::new(), false),
        };
        let depth = 1 + inner.iter().map(|class| class.depth).max().unwrap_or(0);
        let alignment =
            inner.iter().filter(|_| aligns_with_them).map(|class| class.alignment).fold(alignment, u64::max);
        if depth > MAX_NESTING {
            Err(TOO_DEEP.to_owned())
        } else {
            Ok(Class { shape: Rc::new(shape), alignment, depth })
        }
    }
}

impl Metadata {
    pub fn note_reference(&mut self, path: &Path) {
        self.referenced.extend(path.names.last().map(|name| name.trim_start_matches('_').to_owned()));
    }

    pub fn declares(&self, event: &str) -> bool {
        self.events.values().any(|class| class.name == event)
    }
}

impl Default for Clock {
    fn default() -> Clock {
        Clock { frequency: 1_000_000_000, offset_seconds: 0, offset_cycles: 0 }
    }
}
