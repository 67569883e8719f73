//! The spans of one name may be of many sorts: calls to several addresses, or the shards of one fan-out.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_trace::{AttributeValue, LabelId, NameId, SpanFacts, SpanKind, Trace};

use super::{Attribute, Holder};

/// The sums of some spans.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub spans: u64,
    /// How many of the spans have children.
    pub parents: u64,
    pub duration: i128,
    pub on_path: i128,
}

impl Sums {
    fn add(&mut self, other: Sums) {
        (self.spans, self.parents) = (self.spans + other.spans, self.parents + other.parents);
        (self.duration, self.on_path) = (self.duration + other.duration, self.on_path + other.on_path);
    }
}

/// The sums by name, kind, subject, set of attributes, and set of attributes of the nearest client span above.
#[derive(Default)]
pub struct Variants(FxHashMap<(LabelId, SpanKind, NameId, u32, Option<u32>), Sums>);

/// The spans of one name that have one value of an attribute, beside those that have its other values.
pub struct Peer {
    pub key: NameId,
    pub value: NameId,
    pub own: Sums,
    pub others: Sums,
}

impl Variants {
    #[inline]
    pub fn of(&mut self, label: LabelId, facts: &SpanFacts, caller: Option<u32>) -> &mut Sums {
        self.0.entry((label, facts.kind, facts.subject, facts.attributes, caller)).or_default()
    }

    pub fn all(&self) -> impl Iterator<Item = (LabelId, &Sums)> {
        self.0.iter().map(|(key, sums)| (key.0, sums))
    }

    /// The kind and the subject that have most of a name's time on the path, and whether the name has others too.
    pub fn main(&self, label: LabelId) -> Option<(SpanKind, NameId, Sums, bool)> {
        let mut sorts = FxHashMap::<_, Sums>::default();
        self.0
            .iter()
            .filter(|(key, _)| key.0 == label)
            .for_each(|(key, sums)| sorts.entry((key.1, key.2)).or_default().add(*sums));
        let (&(kind, subject), &sums) = sorts.iter().max_by_key(|(key, sums)| (sums.on_path, key.1, key.0 as u8))?;
        Some((kind, subject, sums, sorts.len() > 1))
    }

    /// Whether only client spans have an attribute.
    pub fn is_of_calls(&self, trace: &Trace, attribute: Attribute) -> bool {
        let pair = (attribute.key.name, AttributeValue::Text(attribute.value));
        let mut holders = self
            .0
            .keys()
            .filter(|it| {
                Holder::Spans(it.0) == attribute.key.holder && trace.requests.attributes[it.3 as usize].contains(&pair)
            })
            .peekable();
        holders.peek().is_some() && holders.all(|it| it.1 == SpanKind::Client)
    }

    /// Each value of each attribute that the spans of a name have, if the attribute has few values.
    /// A server often does not know which shard it is, so a span also has the attributes of its caller.
    pub fn peers(&self, trace: &Trace, label: LabelId) -> Vec<Peer> {
        let (mut by_value, mut by_key) = (FxHashMap::<_, Sums>::default(), FxHashMap::<_, Sums>::default());
        for (&(.., set, caller), &sums) in self.0.iter().filter(|(key, _)| key.0 == label) {
            let sets = [Some(set), caller].into_iter().flatten();
            for &(key, value) in sets.flat_map(|set| &trace.requests.attributes[set as usize]).unique_by(|it| it.0) {
                by_value.entry((key, value.text())).or_default().add(sums);
                by_key.entry(key).or_default().add(sums);
            }
        }
        let peers = by_value.iter().filter(|((key, _), _)| !by_value.contains_key(&(*key, None)));
        let peers = peers.filter_map(|(&(key, value), &own)| {
            let all = by_key[&key];
            let others = Sums {
                spans: all.spans - own.spans,
                parents: all.parents - own.parents,
                duration: all.duration - own.duration,
                on_path: all.on_path - own.on_path,
            };
            Some(Peer { key, value: value?, own, others })
        });
        peers.collect()
    }
}
