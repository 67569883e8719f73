//! Makes trees of the spans of one trace: finds parents, corrects skewed clocks, and cuts each child to its parent.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{LoggedSpan, Nanos, ProblemKind, Problems, SpanKind, TimeRange};

const DUPLICATE: ProblemKind = ProblemKind::repaired(
    "duplicate_span",
    "Spans repeat the ids and the times of another span, as when an exporter retries or writes two formats. They count once.",
);
const ORPHAN: ProblemKind = ProblemKind::repaired(
    "orphan_span",
    "The parents of some spans are not in the files. Each of these spans is taken for a request of its own.",
);
const CYCLE: ProblemKind = ProblemKind::repaired(
    "parent_cycle",
    "Spans are their own ancestors. One span of each cycle is taken for a request of its own.",
);
const SHIFTED: ProblemKind = ProblemKind::repaired(
    "skewed_span",
    "Server spans lie outside the client spans that called them, as they do if two clocks disagree or if a span \
     is closed late. On the critical path, each is moved into its client span. Tables of spans keep the \
     recorded times.",
);
const CLIPPED: ProblemKind = ProblemKind::repaired(
    "clipped_span",
    "Spans stick out of their parents. On the critical path, each is cut to its parent.",
);
const OUTSIDE: ProblemKind = ProblemKind::repaired(
    "outside_span",
    "Spans lie wholly outside their parents, which did not wait for them. Each is taken for a request of its own.",
);

const DETACHED: ProblemKind = ProblemKind::repaired(
    "detached_span",
    "Spans go on long after their parents, which did other work meanwhile and so did not wait for them. These spans \
     are off the critical path.",
);

const NONE: u32 = u32::MAX;
const MICROSECOND: i64 = 1_000;
const MILLISECOND: i64 = 1_000_000;
/// So many siblings are asked what their parent did, which keeps the work for a huge fan-out linear.
const MAX_SIBLINGS: usize = 256;

/// Whether `time` passes `start` only by what a coarse clock explains. OpenTelemetry for JavaScript rounds each start
/// down to a millisecond, and then adds an exact duration.
fn is_rounding(start: Nanos, time: Nanos) -> bool {
    start.0 % MILLISECOND == 0 && (1..MILLISECOND).contains(&(time - start).0)
}

pub struct Node {
    pub span: LoggedSpan,
    pub parent: Option<u32>,
    /// Whether its link to its parent is that of a call.
    pub is_child: bool,
    pub is_root: bool,
    pub on_path: TimeRange,
    /// Its position in the forest's order.
    pub place: u32,
    /// By how much its clock was corrected.
    shift: Nanos,
    /// Whether it is work in the background, or a part of such work.
    is_detached: bool,
    first_child: u32,
    next_sibling: u32,
}

/// It keeps its buffers from one trace to the next.
#[derive(Default)]
pub struct Forest {
    pub nodes: Vec<Node>,
    /// The nodes tree by tree, with parents before their children.
    pub order: Vec<u32>,
    /// Each node's id and position, in order.
    by_id: Vec<(u64, u32)>,
    roots: Vec<u32>,
    stack: Vec<u32>,
}

impl Forest {
    /// The spans come in file order.
    pub fn grow(&mut self, spans: impl Iterator<Item = LoggedSpan>, problems: &mut Problems) {
        let node = |span: LoggedSpan| Node {
            span,
            parent: None,
            is_child: false,
            is_root: false,
            on_path: span.range,
            place: NONE,
            shift: Nanos::ZERO,
            is_detached: false,
            first_child: NONE,
            next_sibling: NONE,
        };
        self.nodes.clear();
        self.nodes.extend(spans.map(node));
        self.index();
        if self.by_id.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            self.drop_duplicates(problems);
        }
        self.find_parents(problems);
        self.order.clear();
        self.place_roots(problems);
        // What is left reaches no root.
        for start in 0..self.nodes.len() {
            if self.nodes[start].place == NONE {
                let inside = self.node_in_cycle(start as u32);
                problems.record(&CYCLE, self.nodes[inside as usize].span.file_offset);
                self.nodes[inside as usize].is_root = true;
                self.roots.push(inside);
                self.place_roots(problems);
            }
        }
    }

    fn index(&mut self) {
        self.by_id.clear();
        self.by_id.extend(self.nodes.iter().zip(0..).map(|(node, position)| (node.span.facts.id, position)));
        self.by_id.retain(|&(id, _)| id != 0);
        self.by_id.sort_unstable();
    }

    #[cold]
    fn drop_duplicates(&mut self, problems: &mut Problems) {
        let (mut seen, mut firsts) = (FxHashSet::default(), FxHashMap::default());
        self.nodes.retain(|Node { span, .. }| {
            let key = (span.facts.id, span.parent, span.label, span.range.start, span.range.end, span.is_shared);
            // Zipkin and Jaeger round to microseconds, and Zipkin's server changes the case of names.
            let first = firsts.entry((span.facts.id, span.parent, span.is_shared)).or_insert(None);
            let is_rounded = first.is_some_and(|first: TimeRange| {
                [first.start - span.range.start, first.end - span.range.end]
                    .iter()
                    .all(|it| it.0.abs() < 2 * MICROSECOND)
            });
            first.get_or_insert(span.range);
            let is_new = span.facts.id == 0 || (seen.insert(key) && !is_rounded);
            if !is_new {
                problems.record(&DUPLICATE, span.file_offset);
            }
            is_new
        });
        self.index();
    }

    /// The first few spans that have an id. A call has two, and any more are a fault that must not cost much time.
    fn with_id(&self, id: u64) -> impl Iterator<Item = (u32, &LoggedSpan)> + Clone {
        let from = self.by_id.partition_point(|&(known, _)| known < id);
        let same = self.by_id[from..].iter().take_while(move |&&(known, _)| known == id).take(16);
        same.map(|&(_, position)| (position, &self.nodes[position as usize].span))
    }

    /// In Zipkin the two sides of a call may have one id. The server's half is then a child of the client's half.
    fn parent_of(&self, span: &LoggedSpan) -> Option<u32> {
        let client = |id| self.with_id(id).find(|(_, it)| !it.is_shared);
        if span.is_shared
            && let Some((position, _)) = client(span.facts.id)
        {
            return Some(position);
        }
        let mut servers = self.with_id(span.parent).filter(|(_, it)| it.is_shared);
        let on_same_host = servers.clone().find(|(_, it)| it.endpoint == span.endpoint);
        let service = |it: &LoggedSpan| it.endpoint[0];
        let is_in_a_server = servers.clone().any(|(_, it)| service(it) == service(span));
        let own_client = client(span.parent).filter(|(_, it)| service(it) == service(span) && !is_in_a_server);
        on_same_host
            .or(own_client)
            .or_else(|| servers.next())
            .or_else(|| client(span.parent))
            .map(|(position, _)| position)
    }

    fn find_parents(&mut self, problems: &mut Problems) {
        for position in (0..self.nodes.len()).rev() {
            let span = self.nodes[position].span;
            let parent = self.parent_of(&span);
            if parent.is_none() && span.parent != 0 {
                problems.record(&ORPHAN, span.file_offset);
            }
            let caller = parent.filter(|&parent| {
                let kinds = (self.nodes[parent as usize].span.facts.kind, span.facts.kind);
                !span.only_follows && kinds != (SpanKind::Producer, SpanKind::Consumer)
            });
            let next_sibling =
                caller.map_or(NONE, |it| std::mem::replace(&mut self.nodes[it as usize].first_child, position as u32));
            let node = &mut self.nodes[position];
            (node.parent, node.next_sibling, node.is_child, node.is_root) =
                (parent, next_sibling, caller.is_some(), caller.is_none());
            self.roots.extend(caller.is_none().then_some(position as u32));
        }
    }

    /// Climbs from a node that reaches no root, by Floyd's method.
    fn node_in_cycle(&self, start: u32) -> u32 {
        let up = |node: u32| self.nodes[node as usize].parent.unwrap_or(node);
        let (mut slow, mut fast) = (up(start), up(up(start)));
        while slow != fast {
            (slow, fast) = (up(slow), up(up(fast)));
        }
        slow
    }

    fn place_roots(&mut self, problems: &mut Problems) {
        while let Some(root) = self.roots.pop() {
            self.stack.push(root);
            while let Some(position) = self.stack.pop() {
                self.nodes[position as usize].place = self.order.len() as u32;
                self.order.push(position);
                let (mut child, first) = (self.nodes[position as usize].first_child, self.stack.len());
                while child != NONE {
                    if !self.nodes[child as usize].is_root {
                        let is_in_request =
                            self.detach(position, child, problems) || self.fit(position, child, problems);
                        if is_in_request { &mut self.stack } else { &mut self.roots }.push(child);
                    }
                    child = self.nodes[child as usize].next_sibling;
                }
                self.stack[first..]
                    .sort_unstable_by_key(|&it| std::cmp::Reverse((self.nodes[it as usize].on_path.start, it)));
                for pair in self.stack[first..].windows(2) {
                    let later = self.nodes[pair[0] as usize].on_path.start;
                    let earlier = &mut self.nodes[pair[1] as usize].on_path;
                    if earlier.start < later && is_rounding(later, earlier.end) {
                        earlier.end = later;
                    }
                }
            }
        }
    }

    /// Takes a child off the path if its parent only started it. Such a child lies mostly after its parent, which spends
    /// the time until its own end mostly in other children.
    #[inline]
    fn detach(&mut self, parent: u32, child: u32, problems: &mut Problems) -> bool {
        let (outer, own) = (&self.nodes[parent as usize], self.nodes[child as usize].span.range);
        let (end, bounds) = (outer.span.range.end, outer.on_path);
        if !outer.is_detached {
            let is_outlasting = outer.span.range.contains(own.start) && own.end - end > end - own.start;
            // A client that gives up has waited until then, and another service may have another clock.
            if !is_outlasting || outer.span.facts.kind == SpanKind::Client || own.start == end {
                return false;
            }
            let sibling = |node: u32| Some(node).filter(|&node| node != NONE).map(|node| &self.nodes[node as usize]);
            let siblings = std::iter::successors(sibling(outer.first_child), |node| sibling(node.next_sibling));
            let others = siblings.take(MAX_SIBLINGS).map(|node| node.span.range).filter(|it| it.end <= end);
            let overlaps = others.map(|it| i128::from((it.end - it.start.max(own.start)).0.max(0)));
            if 2 * overlaps.sum::<i128>() < i128::from((end - own.start).0) {
                return false;
            }
            problems.record(&DETACHED, self.nodes[child as usize].span.file_offset);
        }
        let shift = outer.shift;
        let node = &mut self.nodes[child as usize];
        let start = Nanos(own.start.0.saturating_add(shift.0)).clamp(bounds.start, bounds.end);
        (node.is_detached, node.shift, node.on_path) = (true, shift, TimeRange::at(start));
        true
    }

    /// Gives a child its times on the path. Says whether any of it lies within its parent.
    fn fit(&mut self, parent: u32, child: u32, problems: &mut Problems) -> bool {
        let Node { span: outer, on_path: bounds, mut shift, .. } = self.nodes[parent as usize];
        let node = &mut self.nodes[child as usize];
        let (own, record) = (node.span.range, node.span.file_offset);
        let is_call = (outer.facts.kind, node.span.facts.kind) == (SpanKind::Client, SpanKind::Server);
        let is_coarse = own.start.0 % MILLISECOND == 0 && outer.range.start.0 % MILLISECOND == 0;
        let slack = Nanos(if is_coarse { MILLISECOND - 1 } else { 0 });
        let sticks_out = own.start < outer.range.start || own.end > outer.range.end + slack;
        if is_call && own.length() <= outer.range.length() && sticks_out {
            // A span that starts in time may only have been closed late, after a queue, so it moves as little as it can.
            let (spare, starts_inside) = (outer.range.length() - own.length(), outer.range.contains(own.start));
            shift += outer.range.start + if starts_inside { spare } else { Nanos(spare.0 / 2) } - own.start;
            problems.record(&SHIFTED, record);
        }
        let moved = |time: Nanos| Nanos(time.0.saturating_add(shift.0).clamp(0, Nanos::LIMIT.0));
        let own = TimeRange { start: moved(own.start), end: moved(own.end) };
        let inside = TimeRange {
            start: own.start.clamp(bounds.start, bounds.end),
            end: own.end.clamp(bounds.start, bounds.end),
        };
        node.is_root = inside.start == inside.end && own.start < own.end;
        (node.shift, node.on_path) = (own.start - node.span.range.start, if node.is_root { own } else { inside });
        if own.start < own.end && (node.is_root || own.start < inside.start || own.end > inside.end + slack) {
            problems.record(if node.is_root { &OUTSIDE } else { &CLIPPED }, record);
        }
        !node.is_root
    }
}
