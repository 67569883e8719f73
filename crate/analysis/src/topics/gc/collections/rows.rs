//! The rows of collections or of pauses. Only the positions of their events are held.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use tracedrop_report::{Cell, RowSource};
use tracedrop_trace::{GcActivity, GcEvent, Heap, NameId, PackedColumn, TimeRange, Trace};

use crate::Context;
use crate::derived::slots;
use crate::topics::gc::log_times;
use crate::topics::gc::scope::Located;

pub const COLUMN_COUNT: usize = 14;
const KIND: usize = 3;
const CAUSE: usize = 4;
const WALL_CLOCK: usize = 13;

pub struct Rows {
    trace: Arc<Trace>,
    range: TimeRange,
    /// Whether a row is one pause, which goes by its whole name.
    is_of_pauses: bool,
    /// The positions of the events in their runs, row after row.
    events: PackedColumn<[i64; 1], 1>,
    /// Each row's run, the position of its first event in `events`, and its number of events.
    rows: PackedColumn<[i64; 3], 3>,
    is_recorded: [bool; COLUMN_COUNT],
    /// The positions of the table's columns among all columns.
    pub columns: Vec<usize>,
    /// By the id of the name, so that equal cells share their text.
    texts: Vec<OnceLock<Cell>>,
}

/// A row before its texts are made.
struct Row {
    run: usize,
    /// `None` for several pauses that no event sums up.
    kind: Option<NameId>,
    cause: NameId,
    /// The first pause, or else the whole collection.
    first: GcEvent,
    /// The value of each column that is a number, and the time that the wall clock's text stands for.
    numbers: [Option<i128>; COLUMN_COUNT],
}

impl Rows {
    pub fn of_collections(context: Context<'_>) -> Rows {
        let (trace, texts) = (Arc::clone(&context.analyzer.trace), slots(context.trace.names.count()));
        let (events, rows, is_recorded, columns) = Default::default();
        Rows { trace, range: context.range, is_of_pauses: false, events, rows, is_recorded, columns, texts }
    }

    pub fn of_pauses(context: Context<'_>) -> Rows {
        Rows { is_of_pauses: true, ..Rows::of_collections(context) }
    }

    /// Adds the row of some events of one run, unless they are only concurrent work.
    pub fn add(&mut self, parts: &[Located]) {
        let Some(row) = self.row(parts) else { return };
        for (is_recorded, number) in self.is_recorded.iter_mut().zip(&row.numbers) {
            *is_recorded |= number.is_some();
        }
        self.rows.push([row.run, self.events.len(), parts.len()].map(|it| it as i64));
        self.events.extend(parts.iter().map(|part| [part.index as i64]));
    }

    /// Whether any row has a number or a time in the column at this position.
    pub fn is_recorded(&self, column: usize) -> bool {
        self.is_recorded[column]
    }

    fn row_at(&self, row: usize) -> Row {
        let [run, first, count] = self.rows.get(row).map(|it| it as usize);
        let locate = |at| {
            let ([index], own) = (self.events.get(at).map(|it| it as usize), &self.trace.gc[run]);
            Located::new(own, (run, index), own.events.get(index), self.range)
        };
        self.row(&(first..first + count).filter_map(locate).collect::<Vec<_>>()).expect("only whole rows are added")
    }

    #[inline(never)]
    fn row(&self, parts: &[Located]) -> Option<Row> {
        let of = |activity| parts.iter().filter(move |part| part.event.activity == activity);
        let (pauses, cycle) = (of(GcActivity::Pause), of(GcActivity::Cycle).next());
        let (head, count) = (cycle.or(pauses.clone().next())?, pauses.clone().count());
        let (run, label) = (&self.trace.gc[head.run], head.event.label);
        let first = pauses.clone().min_by_key(|pause| pause.event.start).unwrap_or(head).event;
        let mut sized = parts.iter().map(|it| it.event.heap).filter(|it| self.is_of_pauses || it.after.get().is_some());
        let heap =
            Heap { before: sized.clone().next().unwrap_or_default().before, ..sized.next_back().unwrap_or_default() };
        let wide = |number: Option<i64>| number.map(i128::from);
        let numbers = [
            Some(head.run as i128 + 1),
            wide(run.pid),
            Some(head.event.number.into()),
            None,
            None,
            wide(head.inside.map(|_| first.start.0)),
            Some(pauses.clone().map(|pause| i128::from(pause.time_inside().0)).sum()),
            Some(count as i128),
            pauses.map(|pause| wide(pause.event.cpu.get())).sum(),
            wide(heap.before.get()),
            wide(heap.after.get()),
            wide(heap.capacity.get()),
            wide(run.clocks.uptime(first.start).map(|uptime| uptime.0)),
            log_times::wall_start(run, &first).map(|(since_epoch, _)| since_epoch),
        ];
        let kind = (cycle.is_some() || count == 1).then_some(if self.is_of_pauses { label.name } else { label.kind });
        Some(Row { run: head.run, kind, cause: label.cause, first, numbers })
    }

    fn cell(&self, row: &Row, column: usize) -> Cell {
        let text = |name: NameId| self.texts[name.index()].get_or_init(|| self.trace.names[name].into()).clone();
        match column {
            KIND => row.kind.map_or_else(|| "Concurrent cycle".into(), text),
            CAUSE => text(row.cause),
            WALL_CLOCK => log_times::wall_clock(&self.trace.gc[row.run], &row.first).into(),
            _ => row.numbers[column].into(),
        }
    }
}

impl RowSource for Rows {
    fn row_count(&self) -> usize {
        self.rows.len()
    }

    fn cells(&self, row: usize, columns: Range<usize>) -> Vec<Cell> {
        let row = self.row_at(row);
        self.columns[columns].iter().map(|&column| self.cell(&row, column)).collect()
    }

    fn sort_key(&self, row: usize, column: usize) -> Cell {
        match (self.row_at(row), self.columns[column]) {
            (row, WALL_CLOCK) => row.numbers[WALL_CLOCK].into(),
            (row, column) => self.cell(&row, column),
        }
    }
}
