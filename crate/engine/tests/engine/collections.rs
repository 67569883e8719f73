//! The tables of Collections, whose rows are made on demand.

use std::collections::BTreeMap;

use itertools::Itertools;
use tracedrop_engine::{Opened, ReportForm, Request, Screen, TableForm};
use tracedrop_report::render::{Style, Text};
use tracedrop_report::view::BlockView;
use tracedrop_report::{Query, Sort, TableQuery};

use crate::support::{Answer, Ask, open};

const TABLE: &str = "gc.collections";
const COUNT: usize = 25_000;
const MS: i64 = 1_000_000;

/// Collection `n` ends `n` seconds after midnight, and pauses for 1 to 7 ms in turn. Number 24,000 is the only full one.
fn log() -> String {
    let pause = |n: usize| {
        let (name, length) = (if n == 24_000 { "Full (System.gc())" } else { "Young (Allocation Failure)" }, 1 + n % 7);
        let date = format!("2026-03-01T{:02}:{:02}:{:02}.000+0000", n / 3600, n / 60 % 60, n % 60);
        format!("[{date}][{n}.000s][info][gc] GC({n}) Pause {name} 9M->1M(16M) {length}.000ms\n")
    };
    (0..COUNT).map(pause).join("")
}

fn screen(available_memory: fn(usize) -> usize) -> Screen {
    let mut screen = Screen::new(Opened::Trace(open(log()).into())).within_memory(available_memory);
    let (query, tables) = (&Query::default(), &BTreeMap::new());
    let view = screen.view(Request { query, section: "collections", tables, skip_findings: false });
    assert!(!view.blocks.iter().any(|block| matches!(block, BlockView::Note(_))));
    screen
}

fn descending(column: &str) -> TableQuery {
    TableQuery { sort: Some(Sort { column: column.to_owned(), descending: true }), ..TableQuery::default() }
}

#[test]
fn every_row_can_be_reached_sorted_filtered_and_saved_without_spare_memory() {
    let mut screen = screen(|_| 0);
    let mut numbers = |query: TableQuery| {
        let window = screen.rows(TABLE, &query).unwrap();
        assert_eq!(window.total_rows, COUNT);
        window.rows.iter().take(2).map(|row| row[0].text.clone()).collect_vec()
    };
    assert_eq!(numbers(TableQuery { first_row: 24_900, ..TableQuery::default() }), ["24900", "24901"]);
    assert_eq!(numbers(descending("pause")), ["6", "13"]);
    assert_eq!(numbers(descending("wall_clock")), ["24999", "24998"]);
    assert_eq!(numbers(TableQuery { filter: "system.GC".to_owned(), ..TableQuery::default() }), ["24000"]);

    let mut csv = Vec::new();
    screen.export(TABLE, &descending("number"), TableForm::Csv, &mut csv).unwrap();
    let csv = String::from_utf8(csv).unwrap();
    assert_eq!(csv.lines().count(), 1 + COUNT);
    let last = csv.lines().nth(1).unwrap();
    assert!(
        last.starts_with(r#"1,,24999,"Pause Young","#) && last.ends_with(r#""2026-03-01T06:56:38.997+0000""#),
        "{last}"
    );
}

#[test]
fn a_report_as_json_ends_where_the_memory_does_and_says_so() {
    let report = |available_memory, tables: &[(&str, TableQuery)]| {
        let tables = tables.iter().map(|(id, query)| (id.to_string(), query.clone())).collect();
        let json = screen(available_memory).report(&Query::default(), "", &tables, ReportForm::Json).unwrap();
        Answer(serde_json::from_slice(&json).unwrap())
    };
    let (cut, whole) = (report(|_| 21_000 * 1000, &[]), report(|bytes| bytes, &[]));
    // Seven pauses take 28 ms, and the last three take 6 ms.
    assert_eq!([&cut, &whole].map(|it| it.sum(TABLE, "pause")), [3000 * 28 * MS, (3571 * 28 + 6) * MS]);
    assert!(cut.notes().contains("partial: they end after 21,000 rows"));
    assert!(!whole.notes().contains("partial") && cut.sum("gc.summary", "count") == COUNT as i64);
    // A comparison may read the file, so the screen's order and filter must not reach it.
    let arranged = TableQuery { filter: "system.GC".to_owned(), ..descending("number") };
    assert!(report(|bytes| bytes, &[(TABLE, arranged)]) == whole);
}

#[test]
fn markdown_and_html_count_every_row_without_spare_memory() {
    for (form, rest) in [(ReportForm::Markdown, "… and 24,980 more"), (ReportForm::Html, "… and 24,000 more")] {
        let text = screen(|_| 0).report(&Query::default(), "", &BTreeMap::new(), form).unwrap();
        let text = String::from_utf8(text).unwrap();
        assert!(text.contains(rest) && !text.contains("partial"), "{form:?}");
    }
}

#[test]
fn rows_are_written_alike_whether_they_are_held_or_made_on_demand() {
    let (mut engine, query) = (open(log()), Query::default());
    let reports = [engine.report_of(&query, &["collections"]), engine.report_on_demand(&query, &["collections"])];
    assert_eq!(reports.each_ref().map(|report| report.table(TABLE).unwrap().rows.len()), [COUNT, 0]);
    let [held, on_demand] = reports.map(|report| {
        let mut text = Vec::new();
        Text::default().report(&report, 100, &mut text).unwrap();
        (text, [ReportForm::Json, ReportForm::Html, ReportForm::Markdown].map(|form| form.write(&report).unwrap()))
    });
    assert!(held == on_demand);
}

#[test]
fn a_range_gives_the_rows_of_its_own_collections() {
    // The range holds the numbers 24,001 to 24,010, which pause for 6, 7, 1, 2, 3, 4, 5, 6, 7 and 1 ms.
    let answer = open(log()).between(24_000_500 * MS, 24_010_500 * MS);
    assert_eq!((answer.rows(TABLE).len(), answer.sum(TABLE, "pause")), (10, 42 * MS));
}
