//! Which requests of an endpoint have which attributes.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_trace::{AttributeValue, LabelId, NameId, Trace, for_each_in_batches};

use super::Group;
use crate::producers::{is_among, words_of};

/// What an attribute is on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Holder {
    /// The processes of a service.
    Service(NameId),
    Spans(LabelId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub holder: Holder,
    pub name: NameId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Attribute {
    pub key: Key,
    pub value: NameId,
}

impl Key {
    /// The names of its holder and of itself.
    pub fn texts(self, trace: &Trace) -> [&str; 2] {
        let holder = match self.holder {
            Holder::Service(service) => &trace.names[service],
            Holder::Spans(label) => trace.name_of(label),
        };
        [holder, &trace.names[self.name]]
    }
}

impl Attribute {
    /// The names of its holder, its key and its value.
    pub fn texts(self, trace: &Trace) -> [&str; 3] {
        let [holder, key] = self.key.texts(trace);
        [holder, key, &trace.names[self.value]]
    }
}

/// Numbers under a key with one of these words name a thing or repeat a duration, and so measure no amount of work.
const NO_AMOUNTS: &str = "id pid tid port code status line lineno version shard partition offset index time timestamp duration latency elapsed wait timeout uid ns us ms s sec seconds nanos micros millis";

fn is_amount(key: &str) -> bool {
    !words_of(key).any(|word| is_among(word, NO_AMOUNTS))
}

/// Many requests have the same sets of attributes, so each such shape is looked into only once.
pub struct Shapes<'a> {
    trace: &'a Trace,
    /// Each shape, with the ranks of its requests.
    all: Vec<(Shape, Vec<usize>)>,
}

/// The position of each set of attributes in a request, with its holder.
type Shape = Vec<(Holder, u32)>;

/// Something that is added up over the requests that have a key, and over those that have each of its values.
#[derive(Default)]
pub struct KeySums<T> {
    pub all: T,
    pub by_value: FxHashMap<NameId, T>,
}

impl<'a> Shapes<'a> {
    pub fn new(trace: &'a Trace, group: &Group) -> Shapes<'a> {
        let (mut all, mut shape) = (FxHashMap::<_, Vec<usize>>::default(), Vec::new());
        for_each_in_batches(group.in_table_order(trace), |(rank, request)| {
            shape.clear();
            for (id, span) in trace.spans.rows(request.rows.clone()) {
                let facts = &trace.requests.member(id.index()).facts;
                let resource = (Holder::Service(trace.labels[span.label].category), facts.resource);
                if shape.last() == Some(&resource) {
                    shape.pop();
                }
                shape.extend([(Holder::Spans(span.label), facts.attributes), resource]);
            }
            shape.sort_unstable();
            shape.dedup();
            match all.get_mut(&shape) {
                Some(ranks) => ranks.push(rank),
                None => drop(all.insert(shape.clone(), vec![rank])),
            }
        });
        Shapes { trace, all: all.into_iter().collect() }
    }

    fn attributes(&self, sets: &[(Holder, u32)]) -> impl Iterator<Item = (Key, AttributeValue)> {
        sets.iter().flat_map(|&(holder, set)| {
            self.trace.requests.attributes[set as usize].iter().map(move |&(name, value)| (Key { holder, name }, value))
        })
    }

    /// Adds up a figure of each rank. A key whose values were too many to keep is left out.
    pub fn sums<T: Copy + Default + std::ops::AddAssign>(&self, of: impl Fn(usize) -> T) -> FxHashMap<Key, KeySums<T>> {
        let (mut keys, mut unkept, mut seen) =
            (FxHashMap::<Key, KeySums<T>>::default(), FxHashSet::default(), FxHashSet::default());
        for (sets, ranks) in &self.all {
            let mut sum = T::default();
            ranks.iter().for_each(|&rank| sum += of(rank));
            seen.clear();
            for (key, value) in self.attributes(sets) {
                let Some(value) = value.text() else {
                    unkept.insert(key);
                    continue;
                };
                let sums = keys.entry(key).or_default();
                if seen.insert((key, None)) {
                    sums.all += sum;
                }
                if seen.insert((key, Some(value))) {
                    *sums.by_value.entry(value).or_default() += sum;
                }
            }
        }
        keys.retain(|key, _| !unkept.contains(key));
        keys
    }

    /// For each key of spans that holds an amount: the ranks of the requests, by the magnitude of their largest value.
    pub fn amounts(&self) -> FxHashMap<Key, BTreeMap<u8, Vec<usize>>> {
        let (names, mut all) = (&self.trace.names, FxHashMap::<Key, BTreeMap<u8, Vec<usize>>>::default());
        let (mut largest, mut amounts) = (FxHashMap::<Key, u8>::default(), FxHashMap::<NameId, bool>::default());
        for (sets, ranks) in &self.all {
            for (key, value) in self.attributes(sets).filter(|it| matches!(it.0.holder, Holder::Spans(_))) {
                let magnitude = match value {
                    AttributeValue::Text(text) => AttributeValue::magnitude_of(names[text].as_bytes()),
                    AttributeValue::Magnitude(magnitude) => Some(magnitude),
                    AttributeValue::Dropped => None,
                };
                if let Some(magnitude) = magnitude
                    && *amounts.entry(key.name).or_insert_with(|| is_amount(&names[key.name]))
                {
                    largest.entry(key).and_modify(|known| *known = magnitude.max(*known)).or_insert(magnitude);
                }
            }
            largest
                .drain()
                .for_each(|(key, magnitude)| all.entry(key).or_default().entry(magnitude).or_default().extend(ranks));
        }
        all
    }

    /// The rank of each request that has the attribute's key, and whether the request has its value.
    pub fn ranks(&self, wanted: Attribute) -> impl Iterator<Item = (usize, bool)> {
        self.all.iter().flat_map(move |(sets, ranks)| {
            let has_value =
                self.attributes(sets).filter(|it| it.0 == wanted.key).map(|it| it.1.text() == Some(wanted.value)).max();
            has_value.into_iter().flat_map(|has_value| ranks.iter().map(move |&rank| (rank, has_value)))
        })
    }
}
