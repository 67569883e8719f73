//! Turns spans into a fragment's rows. A span's service may be named only after the span.

use rustc_hash::FxHashMap;
use tracedrop_trace::{Argument, Clock, Fragment, LabelId, LoggedSpan, NameId, Nanos, ProblemKind, RequestLog};
use tracedrop_trace::{SpanFacts, TimeRange};
use twox_hash::XxHash64;

use super::attributes::AttributeSets;
use super::span::{Owner, Span, Text};
use super::subjects::subject;
use crate::ImportError;
use crate::format::Input;
use crate::parse::argument_keys::KeySampler;

const SKIPPED: ProblemKind =
    ProblemKind::skipped("Spans were skipped because they lack a start or an end, or end before they start.");
const UNKNOWN_SERVICE: &[u8] = b"unknown_service";

pub struct Recorder {
    pub fragment: Fragment,
    log: RequestLog,
    attributes: AttributeSets,
    /// The attribute that the user groups by.
    chosen: Option<String>,
    /// For each of the last spans: its name, the id of its owner, and whether it has the chosen attribute.
    unowned: Vec<(NameId, OwnerId, bool)>,
    owners: FxHashMap<NameId, Resource>,
    /// The position of the set without attributes.
    no_attributes: u32,
    labels: FxHashMap<(NameId, NameId), LabelId>,
    subject: Vec<u8>,
}

/// A resource of OTLP, or a process of Jaeger.
#[derive(Clone, Copy)]
struct Resource {
    service: NameId,
    attributes: u32,
    /// Its value of the attribute that the user groups by.
    chosen: Option<NameId>,
}

#[derive(Clone, Copy)]
enum OwnerId {
    Described(NameId),
    Service(NameId),
}

impl Recorder {
    pub fn new(format: &'static str, input: &Input<'_>) -> Recorder {
        let mut fragment = Fragment::new(input.source, format);
        fragment.source.clock = Clock::Wall(Nanos::ZERO);
        let (log, chosen) =
            (RequestLog { source: input.source, ..RequestLog::default() }, input.options.argument.clone());
        let (mut attributes, (unowned, owners, labels, subject)) = (AttributeSets::default(), Default::default());
        let no_attributes = attributes.intern_resource(&[], &mut fragment.names);
        Recorder { fragment, log, attributes, chosen, unowned, owners, no_attributes, labels, subject }
    }

    fn chosen_value(&mut self, attributes: &[(Text<'_>, Text<'_>)]) -> Option<NameId> {
        let chosen = self.chosen.as_ref()?.as_bytes();
        attributes.iter().find(|(key, _)| **key == *chosen).map(|(_, value)| self.fragment.names.intern_bytes(value))
    }

    pub fn add(&mut self, span: &mut Span<'_>, offset: u64) {
        let file_offset = self.fragment.file_offset(offset);
        self.fragment.source.events += 1;
        let [start, end] = [span.start, span.end].map(|time| time.filter(|&time| time > 0).and_then(Nanos::checked));
        let Some((start, end)) = start.zip(end).filter(|(start, end)| start <= end) else {
            return self.fragment.problems.record(&SKIPPED, file_offset);
        };
        if span.is_error && !span.status_message.is_empty() {
            span.attributes
                .push((SpanFacts::STATUS_MESSAGE.as_bytes().into(), std::mem::take(&mut span.status_message)));
        }
        let chosen = self.chosen_value(&span.attributes);
        chosen
            .into_iter()
            .for_each(|it| self.fragment.arguments.add(Argument::CHOSEN, file_offset, Argument::Text(it)));
        let names = &mut self.fragment.names;
        let (owner, endpoint) = match &span.owner {
            Owner::Resource => (OwnerId::Described(NameId::default()), [0, 0]),
            Owner::Process(id) => (OwnerId::Described(names.intern_bytes(id)), [0, 0]),
            Owner::Endpoint(service, whole) => {
                let hashes = [service, *whole].map(|text| XxHash64::oneshot(0, text) as u32);
                (OwnerId::Service(names.intern_bytes(service)), hashes)
            }
        };
        let name = names.intern_bytes(if span.name.is_empty() { b"[No name]" } else { &span.name });
        let subject = subject(span, &mut self.subject, names);
        let attributes = self.attributes.intern(name, &span.attributes, &mut self.fragment);
        self.unowned.push((name, owner, chosen.is_some()));
        self.log.references.extend(span.references.iter().map(|&(trace, id)| (file_offset, trace, id)));
        self.log.spans.push(LoggedSpan {
            trace: span.trace,
            parent: span.parent,
            range: TimeRange { start, end },
            file_offset,
            label: LabelId::default(),
            endpoint,
            is_shared: span.is_shared,
            only_follows: span.only_follows,
            facts: SpanFacts {
                id: span.id,
                attributes,
                resource: self.no_attributes,
                subject,
                kind: span.kind,
                is_error: span.is_error,
            },
        });
    }

    /// Takes a process of Jaeger, or a resource of OTLP, whose id is empty and whose service is an attribute.
    pub fn describe_owner(&mut self, id: &[u8], service: Option<&[u8]>, attributes: &[(Text<'_>, Text<'_>)]) {
        let named = || attributes.iter().find(|(key, _)| **key == *b"service.name").map(|(_, value)| &**value);
        let [id, service] =
            [id, service.or_else(named).unwrap_or_default()].map(|it| self.fragment.names.intern_bytes(it));
        for key in attributes.iter().filter_map(|(key, _)| str::from_utf8(key).ok()) {
            if !self.fragment.source.argument_keys.contains(key) {
                KeySampler::note(key.to_owned(), &mut self.fragment);
            }
        }
        let chosen = self.chosen_value(attributes);
        let attributes = self.attributes.intern_resource(attributes, &mut self.fragment.names);
        self.owners.insert(id, Resource { service, attributes, chosen });
    }

    /// Names the spans since the last call, and forgets the owners, whose ids hold only that far.
    pub fn assign_owners(&mut self) {
        let (first, fragment) = (self.log.spans.len() - self.unowned.len(), &mut self.fragment);
        for (position, (name, owner, has_chosen)) in (first..).zip(self.unowned.drain(..)) {
            let bare = |service| Resource { service, attributes: self.no_attributes, chosen: None };
            let Resource { service, attributes, chosen } = match owner {
                OwnerId::Described(id) => self.owners.get(&id).copied().unwrap_or(bare(NameId::default())),
                OwnerId::Service(service) => bare(service),
            };
            let span = &mut self.log.spans[position];
            span.facts.resource = attributes;
            span.label = *self.labels.entry((service, name)).or_insert_with(|| {
                let service =
                    if service == NameId::default() { fragment.names.intern_bytes(UNKNOWN_SERVICE) } else { service };
                let service = fragment.names[service].to_owned();
                fragment.label(&format!("{service}: {}", &fragment.names[name]), &service)
            });
            if let Some(value) = chosen.filter(|_| !has_chosen) {
                fragment.arguments.add(Argument::CHOSEN, span.file_offset, Argument::Text(value));
            }
        }
        self.owners.clear();
    }

    pub fn finish(mut self) -> Result<Vec<Fragment>, ImportError> {
        self.assign_owners();
        let problems = &self.fragment.problems;
        match self.log.spans.is_empty() {
            true if problems.has_losses() => {
                let cause =
                    "is a distributed trace that is cut short or damaged before its first usable span; copy it again";
                return Err(ImportError::Damaged(cause.to_owned()));
            }
            true if problems.count("unread_signals") > 0 => {
                return Err(ImportError::Unusable(
                    "holds logs or metrics, but no spans; export traces instead".to_owned(),
                ));
            }
            true => return Err(ImportError::NoEvents),
            false => self.fragment.request_logs.push(RequestLog { attributes: self.attributes.finish(), ..self.log }),
        }
        Ok(vec![self.fragment])
    }
}
