//! A program's call sites in one range, and how they read in a sentence.

use std::ops::Deref;
use std::sync::Arc;

use itertools::Itertools;
use tracedrop_report::{Finding, Link, counted};
use tracedrop_trace::{SpanId, TimeRange, TrackId, TrackKind};

use crate::Context;
use crate::blocks::links;
use crate::derived::call_sites::{CallSites, Site};
use crate::derived::{ASYNC, NAMES};
use crate::topics::spans::by_caller;
use crate::wording::{quoted, sum};

const MAX_CALLERS: usize = 3;
/// A caller with this share of a function's time counts as its only caller.
const MIN_ONLY_CALLER: f64 = 0.9;

pub struct Program<'a> {
    pub context: Context<'a>,
    sites: Arc<CallSites>,
}

impl Deref for Program<'_> {
    type Target = CallSites;

    fn deref(&self) -> &CallSites {
        &self.sites
    }
}

/// A time in nanoseconds, inside a sentence.
pub fn lasting(nanoseconds: f64) -> String {
    sum(nanoseconds.round() as i128)
}

pub fn calls(count: usize) -> String {
    counted(count as u64, "call")
}

impl<'a> Program<'a> {
    /// A program or a build.
    pub fn any(context: Context<'a>) -> Option<Program<'a>> {
        Some(Program { context, sites: CallSites::of(context)? })
    }

    /// A program whose spans are calls.
    pub fn of(context: Context<'a>) -> Option<Program<'a>> {
        context.producers().first().filter(|producer| producer.records_programs()).and_then(|_| Program::any(context))
    }

    /// The program in a part of the range, on one thread or on all.
    pub fn during(&self, range: TimeRange, thread: Option<TrackId>) -> Option<Program<'a>> {
        let context = self.context.within(self.context.range.clip(range)?);
        Some(Program { context, sites: Arc::new(self.sites.part(context, thread)?) })
    }

    /// The program on the thread of a span, while that span lasts.
    pub fn inside(&self, span: SpanId) -> Option<Program<'a>> {
        let trace = self.context.trace;
        let thread = trace.tracks.iter().position(|track| track.spans.contains(&span.index()))?;
        self.during(trace.spans.get(span).range(), Some(TrackId::new(thread)))
    }

    /// A time as a share of the range.
    pub fn share(&self, time: f64) -> f64 {
        self.context.share(time as i128)
    }

    /// A time as a share of the active time of all threads.
    pub fn share_of_work(&self, time: f64) -> f64 {
        (time / self.active()).min(1.0)
    }

    /// What to call the range.
    pub fn whole(&self) -> &'static str {
        if self.context.is_whole() { "the trace" } else { "the range" }
    }

    pub fn hottest(&self) -> Option<&Site> {
        self.top(&Site::active)
    }

    pub fn is_import(&self, site: &Site) -> bool {
        self.functions.is_python && self.name(site.callee).starts_with("_find_and_load ")
    }

    pub fn callee(&self, site: &Site) -> String {
        if self.is_import(site) { quoted("import") } else { quoted(self.name(site.callee)) }
    }

    /// The function at a site that the user can change.
    pub fn owner(&self, site: &Site) -> usize {
        site.caller.filter(|_| self.is_library(site)).unwrap_or(site.callee)
    }

    /// A function without its file, for a title.
    pub fn brief(&self, function: usize) -> String {
        let name = self.name(function);
        let is_placed = self.functions.is_python && !name.starts_with('<');
        quoted(name.split_once(" (").filter(|_| is_placed).map_or(name, |(function, _)| function))
    }

    /// The callers of a site, from the inside outwards.
    pub fn callers(&self, site: &'a Site) -> Vec<usize> {
        let (mut callers, mut next) = (Vec::new(), Some(site));
        while let Some((site, caller)) = next.and_then(|site| Some((site, site.caller?))) {
            let is_known = callers.contains(&caller);
            if is_known
                || callers.len() == MAX_CALLERS
                || (self.name(caller).starts_with("<mod") && !callers.is_empty())
            {
                break;
            }
            callers.push(caller);
            next = self.above(site);
        }
        callers.retain(|&caller| caller != site.callee);
        callers
    }

    /// Such as `called from “fetch” under “handle”`.
    pub fn origin(&self, site: &Site) -> Option<String> {
        let mut callers = self.callers(site).into_iter().map(|caller| quoted(self.name(caller)));
        let (first, outer) = (callers.next()?, callers.join(" and "));
        let of_caller = self.all().iter().filter(|it| Some(it.callee) == site.caller).map(|it| it.total);
        let is_shared = self.above(site).is_some_and(|above| above.total < MIN_ONLY_CALLER * of_caller.sum::<f64>());
        let joint = match () {
            () if outer.is_empty() => "",
            () if is_shared => ", which runs longest under ",
            () => " under ",
        };
        Some(format!("called from {first}{joint}{outer}"))
    }

    /// A site's function with its callers.
    pub fn place(&self, site: &Site) -> String {
        self.callee(site) + &self.origin(site).map(|origin| format!(", {origin}")).unwrap_or_default()
    }

    /// The place of a site as the subject of a sentence.
    pub fn subject(&self, site: &Site) -> String {
        self.place(site) + if self.callers(site).is_empty() { "" } else { "," }
    }

    /// What tells a site's longest call from the others: its file, its own name or the module that it imports.
    pub fn about_longest(&self, site: &Site) -> Option<String> {
        let (trace, id) = (self.context.trace, site.longest.1);
        let (span, name) = (trace.spans.get(id), trace.name_of(trace.spans.get(id).label));
        if self.is_import(site) {
            let inner = trace.spans.rows(id.index()..trace.track_of(id).spans.end);
            let mut names = inner.take_while(|it| it.1.start < span.end()).map(|it| trace.name_of(it.1.label));
            let path = names.find_map(|name| name.strip_prefix("<module> (")?.strip_suffix(":1)"))?;
            let mut parts = path.strip_suffix(".py")?.rsplit(['/', '\\']);
            return parts.find(|&part| part != "__init__").map(quoted);
        }
        let own_name = Some(name).filter(|&name| !self.functions.is_python && name != self.name(site.callee));
        self.context.about(id).or(own_name).map(quoted)
    }

    /// A sentence on where most of the time goes, if any thread is active.
    pub fn mostly(&self, what: &str) -> String {
        let sentence = |site: &Site| {
            let count = if site.spans() > 1 { format!("{} of ", calls(site.spans())) } else { String::new() };
            let about =
                self.about_longest(site).map(|about| format!(" The longest such span is {about}.")).unwrap_or_default();
            format!(" Of {what}, {} goes to {count}{}.{about}", lasting(site.active()), self.place(site))
        };
        self.hottest().map(sentence).unwrap_or_default()
    }

    /// Opens one span.
    pub fn link_to(&self, span: SpanId) -> Link {
        let trace = self.context.trace;
        let spec = if self.kind == TrackKind::Thread { &NAMES } else { &ASYNC };
        links::to_detail(spec, &span.index().to_string())
            .choosing(links::GROUP, trace.name_of(trace.spans.get(span).label))
    }

    /// A finding about a site, which leads to the table that has the site's figures.
    pub fn finding(&self, site: &Site, title: String, text: String) -> Finding {
        let link = if by_caller::is_telling(self) { by_caller::link() } else { self.link_to(site.longest.1) };
        let finding = Finding::new(title, text, link).with("name", self.name(site.callee));
        finding.with("caller", site.caller.map(|caller| self.name(caller))).with("count", site.spans())
    }

    /// The site that a [finding](Program::finding) is about.
    pub fn site_of(&self, finding: &Finding) -> Option<&Site> {
        let is_figure =
            |key, function: Option<usize>| finding.figures.get(key) == Some(&function.map(|it| self.name(it)).into());
        self.sites.sites.iter().find(|site| is_figure("name", Some(site.callee)) && is_figure("caller", site.caller))
    }

    /// The sites that take at least a share of the range.
    pub fn large(&self, share: f64) -> Vec<&Site> {
        const MAX_CANDIDATES: usize = 64;
        self.sites.sites.iter().take_while(|site| self.share(site.total) >= share).take(MAX_CANDIDATES).collect()
    }

    pub fn all(&self) -> &[Site] {
        &self.sites.sites
    }
}
