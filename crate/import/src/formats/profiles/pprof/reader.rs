//! Adds up the equal samples as they come, and gives them their names at the end of the file.

use rustc_hash::FxHashMap;
use tracedrop_trace::{Fragment, Nanos, ProblemKind, SampledRuntime, SourceId};

use super::measures::{self};
use super::symbols::Symbols;
use super::{DEFAULT_SAMPLE_TYPE, DURATION, FORMAT, SAMPLE, SAMPLE_TYPE, START};
use crate::ImportError;
use crate::formats::profiles::builder::{ProfileBuilder, Sample};
use crate::limits::{MAX_MEASURES, MAX_PPROF_FRAMES};
use crate::parse::binary::{Bytes, Framed, RecordReader};
use crate::parse::protobuf::{Field, fields};

/// A tag and a varint.
const MAX_HEADER_BYTES: usize = 20;

const NO_NAMES: &str = "is a pprof profile that is cut short or damaged before its names, which come last; copy or \
                        record it again, and let the program stop the profile before it exits";
const NO_SAMPLES: &str = "is a pprof profile without samples; record while the program is busy, and for a block or \
                          mutex profile set its rate first";
const DIFFERENCE: &str = "is a difference of two profiles, saved by `pprof -diff_base`; compare the two profiles that \
                          it was made from";

const BROKEN_SAMPLE: ProblemKind =
    ProblemKind::skipped("Samples were skipped, because they are damaged or do not have one value per measure.");
const NEGATIVE: ProblemKind = ProblemKind::distorted(
    "negative_weights",
    "negative weights",
    "Stacks have negative weights, as in a difference of two profiles. Those weights were left out, so the totals \
     show only what grew. Compare the two original profiles instead.",
);

pub struct Reader {
    fragment: Fragment,
    symbols: Symbols,
    /// The strings of each measure's type and unit.
    types: Vec<[u64; 2]>,
    default_type: u64,
    start: u64,
    duration: u64,
    /// Each distinct sample, with where its values start in `sums`. The key is the number of values in one byte, and
    /// then the sample's other fields as written.
    samples: FxHashMap<Box<[u8]>, usize>,
    sums: Vec<i64>,
    /// Reused for each sample.
    key: Vec<u8>,
    values: Vec<i64>,
    /// Where the last field starts.
    offset: u64,
}

impl Reader {
    pub fn new(source: SourceId) -> Reader {
        let (symbols, types, samples, sums, key, values) = Default::default();
        let fragment = Fragment::new(source, FORMAT.id);
        Reader {
            fragment,
            symbols,
            types,
            default_type: 0,
            start: 0,
            duration: 0,
            samples,
            sums,
            key,
            values,
            offset: 0,
        }
    }

    fn take(&mut self, field: Field<'_>) {
        match field.number {
            SAMPLE => self.take_sample(field),
            SAMPLE_TYPE if self.types.len() <= MAX_MEASURES => self.types.push([1, 2].map(|it| field.id(it) as u64)),
            START => self.start = field.value,
            DURATION => self.duration = field.value,
            DEFAULT_SAMPLE_TYPE => self.default_type = field.value,
            _ => self.symbols.take(field, &mut self.fragment.names),
        }
    }

    fn take_sample(&mut self, sample: Field<'_>) {
        self.key.clear();
        self.key.push(0);
        self.values.clear();
        let (mut parts, mut before) = (sample.fields(), sample.text());
        while let Some(part) = parts.next() {
            if part.number == 2 {
                self.values.extend(part.values().take(MAX_MEASURES + 1).map(|value| value as i64));
            } else {
                self.key.extend_from_slice(&before[..before.len() - parts.rest().len()]);
            }
            before = parts.rest();
        }
        self.fragment.source.events += 1;
        if !parts.is_whole() || !(1..=MAX_MEASURES).contains(&self.values.len()) {
            return self.fragment.problems.record(&BROKEN_SAMPLE, self.fragment.file_offset(self.offset));
        }
        self.key[0] = self.values.len() as u8;
        if let Some(&first) = self.samples.get(&self.key[..]) {
            self.sums[first..].iter_mut().zip(&self.values).for_each(|(sum, &value)| *sum = sum.saturating_add(value));
        } else {
            self.samples.insert(self.key[..].into(), self.sums.len());
            self.sums.extend_from_slice(&self.values);
        }
    }
}

impl RecordReader for Reader {
    const CUT: ProblemKind =
        ProblemKind::truncated("The file is cut short. Samples or the names of functions may be missing.");

    fn read(&mut self, bytes: Bytes<'_>, offset: u64) -> Framed {
        let mut all = fields(bytes.0);
        if let Some(field) = all.next() {
            self.offset = offset;
            self.take(field);
            return Framed::Read(bytes.0.len() - all.rest().len());
        }
        let mut rest = bytes;
        match (rest.varint(), rest.varint()) {
            (Some(tag), _) if tag < 8 || !matches!(tag % 8, 0 | 2) => Framed::Broken,
            (Some(_), Some(length)) => Framed::Needs(length.saturating_add((bytes.0.len() - rest.0.len()) as u64)),
            _ if bytes.0.len() < MAX_HEADER_BYTES => Framed::Needs(0),
            _ => Framed::Broken,
        }
    }

    fn finish(self) -> Result<Vec<Fragment>, ImportError> {
        let Reader { mut fragment, mut symbols, types, sums, offset, .. } = self;
        let refusal = |text: &str| Err(ImportError::Unusable(text.to_owned()));
        if types.len() > MAX_MEASURES {
            return Err(ImportError::PastLimit { what: "more than 100 measures", offset });
        }
        let mut profile = ProfileBuilder::new(SampledRuntime::Unknown);
        let Some(measures) = measures::add(&types, &symbols, &mut profile, &mut fragment.names) else {
            return refusal(NO_NAMES);
        };
        symbols.resolve(&mut profile, &mut fragment.names);

        // A fixed order keeps the result the same on every platform. Go's heap profiles list their oldest stack last.
        let mut in_order = vec![Box::default(); sums.len()];
        self.samples.into_iter().for_each(|(key, first)| in_order[first] = key);
        let mut locations = Vec::new();
        for (first, key) in in_order.into_iter().enumerate().rev() {
            let Some((&value_count, sample)) = key.split_first() else { continue };
            if usize::from(value_count) != types.len() {
                fragment.problems.record(&BROKEN_SAMPLE, None);
                continue;
            }
            let Some(tag) = symbols.tag(fields(sample), &mut fragment.names) else { return refusal(DIFFERENCE) };
            locations.clear();
            fields(sample).all(1).for_each(|ids| ids.values().for_each(|id| locations.push(id)));
            let stack = symbols.stack(&locations, MAX_PPROF_FRAMES, &mut profile, &mut fragment.names);
            let Some((frame, line)) = stack else {
                return Err(ImportError::PastLimit { what: "a call tree of more than 20 million frames", offset });
            };
            let (values, tag) = (&sums[first..][..types.len()], profile.tag(tag));
            fragment.problems.record_many(&NEGATIVE, values.iter().any(|&value| value < 0).into(), None);
            for (index, (measure, &value)) in measures.iter().zip(values).enumerate().filter(|it| *it.1.1 > 0) {
                let count = measure.counted_by.map_or(0, |it| values[it].clamp(0, u32::MAX.into()) as u32);
                let weight = i128::from(value) * measure.scale;
                profile.add(index, Sample { frame, line, tag, weight, count, time: None });
            }
        }

        let table = &mut profile.table;
        let named =
            types.iter().position(|&[name, _]| name != 0 && symbols.string(name) == symbols.string(self.default_type));
        let has_samples = |&index: &usize| !table.measures[index].stacks.is_empty();
        let Some(default) = named.into_iter().chain((0..types.len()).rev()).find(has_samples) else {
            let is_whole = fragment.problems.count(BROKEN_SAMPLE.id) + fragment.problems.count(Self::CUT.id) == 0;
            return if is_whole { Err(ImportError::NoSamples(NO_SAMPLES)) } else { refusal(NO_SAMPLES) };
        };
        table.default_measure = default;
        [table.start, table.duration] =
            [self.start, self.duration].map(|time| Nanos::checked(time as i64).filter(|&time| time > Nanos::ZERO));
        symbols.report(&mut fragment.problems);
        profile.finish(&mut fragment);
        Ok(vec![fragment])
    }
}
