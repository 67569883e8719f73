//! Compiles classes into flat steps. Fields that nobody wants become skips, and neighbouring skips become one.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::metadata::{Alternative, Class, Integer, Length, Metadata, Parsed, Path, Ranges, Scope, Shape};
use super::wanted_fields::Field;
use crate::limits::MAX_CTF_FIELDS;

/// Where a value is kept while an event is decoded. The first slots are those of each [`Field`].
pub type Slot = usize;

#[derive(Clone, Copy)]
pub enum Count {
    Fixed(u64),
    In(Slot),
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub bits: u32,
    pub is_signed: bool,
    pub is_big_endian: bool,
}

/// `Elements` have `bits` bits each, and start `stride` bits apart.
pub enum Step {
    Skip { alignment: u64, bits: u64 },
    Integer { alignment: u64, layout: Layout, slot: Slot },
    VariableInteger { is_signed: bool, slot: Slot },
    String { unit: usize, slot: Option<Slot> },

    Elements { count: Count, stride: u64, bits: u64, slot: Option<Slot> },
    Repeat { count: Count, body: Vec<Step> },
    Choose { selector: Slot, options: Vec<(Ranges, Vec<Step>)>, is_optional: bool },
}

/// The fields that later ones may refer to.
#[derive(Clone, Default)]
pub struct KnownFields {
    fields: FxHashMap<(Scope, Vec<String>), (Slot, Rc<Shape>)>,
    /// How many there are beyond those of each [`Field`].
    pub extra_slots: usize,
    /// The clock that a timestamp names.
    pub clock: Option<String>,
    pub has_timestamp: bool,
    pub discarded_bits: u64,
}

pub struct Compiler<'a> {
    pub metadata: &'a Metadata,
    pub known: &'a mut KnownFields,
    /// How many fields the trace has had compiled.
    pub spent: &'a mut usize,
    /// What a field of the payload is wanted as.
    pub wanted: &'a dyn Fn(&str) -> Option<Field>,
}

impl Compiler<'_> {
    pub fn compile(&mut self, scopes: &[(Scope, &Option<Class>)]) -> Parsed<Vec<Step>> {
        let mut steps = Vec::new();
        for (scope, class) in scopes {
            class.iter().try_for_each(|class| self.add(class, *scope, &mut Vec::new(), &mut steps))?;
        }
        Ok(steps)
    }

    fn add(&mut self, class: &Class, scope: Scope, path: &mut Vec<String>, steps: &mut Vec<Step>) -> Parsed<()> {
        *self.spent += 1;
        if *self.spent > MAX_CTF_FIELDS {
            return Err("the types have more than a million fields".to_owned());
        }
        let (alignment, field) = (class.alignment, self.field(scope, path));
        let slot = field.map(|field| field as Slot);
        match &*class.shape {
            Shape::Integer(integer) => match self.slot(class, integer, scope, path).filter(|_| integer.bits <= 64) {
                Some(slot) => push(steps, Step::Integer { alignment, layout: self.layout(integer), slot }),
                None => push(steps, Step::Skip { alignment, bits: integer.bits }),
            },
            Shape::VariableInteger(integer) => {
                let slot = self.slot(class, integer, scope, path).unwrap_or_else(|| self.new_slot());
                steps.push(Step::VariableInteger { is_signed: integer.is_signed, slot });
            }
            Shape::String { unit } => steps.push(Step::String { unit: *unit, slot: slot.filter(|_| *unit == 1) }),
            Shape::Bytes(length) => elements(steps, 8, self.count(length, scope, path)?, 8, slot),
            Shape::Structure(members) => {
                push(steps, Step::Skip { alignment, bits: 0 });
                for (name, member) in members {
                    path.push(name.clone());
                    self.add(member, scope, path, steps)?;
                    path.pop();
                }
            }
            Shape::Array(length, element) => {
                push(steps, Step::Skip { alignment, bits: 0 });
                let (count, mut body) = (self.count(length, scope, path)?, Vec::new());
                match (&*element.shape, count, field) {
                    (Shape::Integer(integer), Count::Fixed(2), Some(Field::Descriptor)) if integer.bits <= 64 => {
                        let (alignment, layout) = (element.alignment, self.layout(integer));
                        let ends = [Field::Descriptor, Field::SecondDescriptor];
                        steps.extend(ends.map(|end| Step::Integer { alignment, layout, slot: end as Slot }));
                    }
                    (Shape::Integer(integer), ..) => elements(steps, element.alignment, count, integer.bits, slot),
                    _ => match (self.add(element, scope, path, &mut body)?, &body[..]).1 {
                        [] => {}
                        &[Step::Skip { alignment, bits }] => elements(steps, alignment, count, bits, None),
                        _ => steps.push(Step::Repeat { count, body }),
                    },
                }
            }
            Shape::Variant { selector, options, is_optional } => {
                let (selector, shape) = self.resolve(selector.as_ref().ok_or("a variant has no tag")?, scope, path)?;
                let mut compiled = Vec::new();
                for option in options {
                    let mut body = Vec::new();
                    self.add(&option.class, scope, path, &mut body)?;
                    let ranges = option.ranges.clone().unwrap_or_else(|| ranges_by_label(option, options, &shape));
                    compiled.push((ranges, body));
                }
                steps.push(Step::Choose { selector, options: compiled, is_optional: *is_optional });
            }
        }
        Ok(())
    }

    fn layout(&self, integer: &Integer) -> Layout {
        let is_big_endian = integer.is_big_endian.unwrap_or(self.metadata.is_big_endian);
        Layout { bits: integer.bits as u32, is_signed: integer.is_signed, is_big_endian }
    }

    fn plain<'n>(&self, name: &'n str) -> &'n str {
        name.strip_prefix('_').filter(|_| self.metadata.is_tsdl).unwrap_or(name)
    }

    fn field(&self, scope: Scope, path: &[String]) -> Option<Field> {
        let [name] = path else { return None };
        let name = self.plain(name);
        Field::of_context(scope, name).or_else(|| (self.wanted)(name).filter(|_| scope == Scope::Payload))
    }

    fn new_slot(&mut self) -> Slot {
        self.known.extra_slots += 1;
        Field::COUNT + self.known.extra_slots - 1
    }

    /// `None` if nothing needs the value.
    fn slot(&mut self, class: &Class, integer: &Integer, scope: Scope, path: &[String]) -> Option<Slot> {
        let name = path.last()?;
        let by_name = Field::special(scope, self.plain(name)).filter(|_| self.metadata.is_tsdl);
        let by_clock = (integer.clock.is_some() && scope == Scope::EventHeader).then_some(Field::Timestamp);
        let field = integer.role.or(by_clock).or(by_name).or_else(|| self.field(scope, path));
        match field {
            Some(Field::Timestamp) => {
                self.known.has_timestamp = true;
                self.known.clock = self.known.clock.take().or(integer.clock.clone());
            }
            Some(Field::Discarded) => self.known.discarded_bits = integer.bits,
            _ => {}
        }
        if !self.metadata.referenced.contains(name.trim_start_matches('_')) {
            return field.map(|field| field as Slot);
        }
        // The options of a variant may each have a field of one name.
        let key = (scope, path.to_vec());
        let earlier = self.known.fields.get(&key).map(|&(slot, _)| slot);
        let slot = field.map(|field| field as Slot).or(earlier).unwrap_or_else(|| self.new_slot());
        self.known.fields.insert(key, (slot, Rc::clone(&class.shape)));
        Some(slot)
    }

    fn count(&self, length: &Length, scope: Scope, path: &[String]) -> Parsed<Count> {
        match length {
            Length::Fixed(count) => Ok(Count::Fixed(*count)),
            Length::In(target) => self.resolve(target, scope, path).map(|(slot, _)| Count::In(slot)),
        }
    }

    /// Looks in each enclosing structure and then in each earlier scope, first for the names as they are written.
    fn resolve(&self, target: &Path, scope: Scope, path: &[String]) -> Parsed<(Slot, Rc<Shape>)> {
        use Scope::*;
        let enclosing = (0..path.len().saturating_sub(target.up)).rev().map(|length| (scope, &path[..length]));
        let earlier =
            [SpecificContext, CommonContext, EventHeader, PacketContext, PacketHeader].map(|it| (it, &path[..0]));
        let starts: Vec<_> =
            target.origin.map_or_else(|| enclosing.chain(earlier).collect(), |it| vec![(it, &path[..0])]);
        let spell = |change: fn(&str) -> String| target.names.iter().map(|name| change(name)).collect::<Vec<_>>();
        let spellings = [
            spell(str::to_owned),
            spell(|it| format!("_{it}")),
            spell(|it| it.strip_prefix('_').unwrap_or(it).to_owned()),
        ];
        let find = |names: &Vec<String>| {
            starts.iter().find_map(|&(scope, start)| self.known.fields.get(&(scope, [start, names].concat())))
        };
        let found = spellings.iter().find_map(find).cloned();
        found.ok_or_else(|| format!("no integer “{}” comes before the field that needs it", target.names.join(".")))
    }
}

fn ranges_by_label(option: &Alternative, all: &[Alternative], selector: &Shape) -> Ranges {
    let Shape::Integer(Integer { labels, .. }) = selector else { return Ranges::new() };
    let plain = |name: &'_ str| name.strip_prefix('_').unwrap_or(name).to_owned();
    let chooses = |label: &str| {
        label == option.name || (plain(label) == plain(&option.name) && all.iter().all(|other| other.name != label))
    };
    labels.iter().filter(|(label, _)| chooses(label)).map(|&(_, range)| range).collect()
}

fn elements(steps: &mut Vec<Step>, alignment: u64, count: Count, bits: u64, slot: Option<Slot>) {
    let stride = bits.next_multiple_of(alignment);
    push(steps, Step::Skip { alignment, bits: 0 });
    match (count, slot) {
        (Count::Fixed(count @ 1..0x1_0000), None) if stride < 1 << 32 => {
            push(steps, Step::Skip { alignment, bits: (count - 1) * stride + bits });
        }
        _ => steps.push(Step::Elements { count, stride, bits, slot }),
    }
}

fn push(steps: &mut Vec<Step>, mut step: Step) {
    match (steps.last_mut(), &mut step) {
        (_, Step::Skip { alignment: 1, bits: 0 }) => return,
        (Some(Step::Skip { alignment, bits }), Step::Skip { alignment: next, bits: more })
            if *next <= *alignment && *bits < 1 << 48 =>
        {
            return *bits = bits.next_multiple_of(*next) + *more;
        }
        (
            Some(&mut Step::Skip { alignment, bits: 0 }),
            Step::Skip { alignment: next, .. } | Step::Integer { alignment: next, .. },
        ) => {
            *next = alignment.max(*next);
            steps.pop();
        }
        _ => {}
    }
    steps.push(step);
}
