//! One HTML file that needs nothing else, and has no script.

use std::io::{self, Write};

use super::{bounded, printable};
use crate::plot::{Appearance, Plot, Theme};
use crate::{Block, Cell, Chart, Finding, Layout, Report, Section, Table, Tone, Unit, grouped};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
const CHART_WIDTH: f64 = 1000.0;

/// Writes a report with its charts, and at most `max_rows` rows of each table.
pub fn html(report: &Report, max_rows: usize, out: &mut dyn Write) -> io::Result<()> {
    let (title, style) = (escape(&report.title()), include_str!("html.css"));
    writeln!(out, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">")?;
    writeln!(out, "<meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">")?;
    writeln!(out, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">")?;
    writeln!(out, "<title>{title} · tracedrop</title>\n<style>\n{style}</style>\n<main>\n<h1>{title}</h1>")?;
    report.subtitles().iter().try_for_each(|line| paragraph("hint", line, out))?;
    let (summary, sections): (Vec<_>, Vec<_>) = report.sections.iter().partition(|it| it.id == Section::SUMMARY);
    if !summary.is_empty() {
        writeln!(out, "<h2>Summary</h2>")?;
    }
    report.findings.iter().try_for_each(|it| finding(it, out))?;
    summary.iter().flat_map(|section| &section.blocks).try_for_each(|it| block(it, max_rows, out))?;
    writeln!(out, "<nav aria-label=\"Sections\">")?;
    for section in &sections {
        writeln!(out, "<a href=\"#{}\">{}</a>", escape(&section.id), escape(&section.title))?;
    }
    writeln!(out, "</nav>")?;
    for section in &sections {
        writeln!(out, "<h2 id=\"{}\">{}</h2>", escape(&section.id), escape(&section.title))?;
        section.blocks.iter().try_for_each(|it| block(it, max_rows, out))?;
    }
    writeln!(out, "</main>\n</html>")
}

fn finding(finding: &Finding, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "<div class=\"finding {}\">", class_of(finding.tone))?;
    paragraph("title", &finding.headline(), out)?;
    paragraph("evidence", &finding.text, out)?;
    finding.advice.iter().try_for_each(|advice| paragraph("advice", &format!("What to do: {advice}"), out))?;
    writeln!(out, "</div>")
}

fn block(block: &Block, max_rows: usize, out: &mut dyn Write) -> io::Result<()> {
    match block {
        Block::Table(table) if table.row_count() > 0 => {
            writeln!(out, "<h3>{}</h3>", escape(&table.title))?;
            paragraph("hint", &table.description, out)?;
            rows(table, max_rows, out)
        }
        Block::Chart(chart) => figure(chart, max_rows, out),
        Block::Control(control) => paragraph("choice", &control.in_words().unwrap_or_default(), out),
        Block::Note(note) if note.link.is_none() => paragraph(class_of(note.tone), &note.text, out),
        Block::Text(output) => {
            let lines = output.text.lines().take(max_rows).map(|line| escape(&line.replace('\t', " ")) + "\n");
            writeln!(out, "<h3>{}</h3>", escape(&output.title))?;
            writeln!(out, "<pre tabindex=\"0\">{}</pre>", lines.collect::<String>())?;
            rest(output.text.lines().count(), max_rows, out)
        }
        Block::Table(_) | Block::Note(_) => Ok(()),
    }
}

fn rows(table: &Table, max_rows: usize, out: &mut dyn Write) -> io::Result<()> {
    let class = |unit| if unit == Unit::Text { " class=\"text\"" } else { "" };
    let layout = if table.layout == Layout::Figures { " figures" } else { "" };
    let title = escape(&table.title);
    write!(out, "<div class=\"rows{layout}\" tabindex=\"0\"><table aria-label=\"{title}\">\n<thead><tr>")?;
    for (_, column) in table.shown_columns() {
        write!(out, "<th{} title=\"{}\">{}", class(column.unit), escape(&column.help), escape(&column.title))?;
    }
    write!(out, "\n<tbody>")?;
    for number in 0..table.row_count().min(max_rows) {
        let row = table.row(number);
        write!(out, "\n<tr>")?;
        for (index, column) in table.shown_columns() {
            let (text, exact) = (table.format_in(&row, number, index), row[index].exact(column.unit));
            let is_whole = text == exact || row[index] == Cell::Null;
            let title = if is_whole { String::new() } else { format!(" title=\"{}\"", escape(&exact)) };
            write!(out, "<td{}{title}>{}", class(column.unit), escape(&text))?;
        }
    }
    writeln!(out, "\n</table></div>")?;
    rest(table.row_count(), max_rows, out)
}

fn figure(chart: &Chart, max_rows: usize, out: &mut dyn Write) -> io::Result<()> {
    let appearance = Appearance {
        width: CHART_WIDTH,
        pixel_ratio: 1.0,
        theme: Theme::Light,
        compact: false,
        hidden: Vec::new(),
        height: None,
    };
    let svg = Plot::new(chart.clone(), appearance).figure_as_svg().map_err(io::Error::other)?;
    let title = escape(&chart.title);
    writeln!(out, "<div class=\"chart\" role=\"img\" tabindex=\"0\" aria-label=\"{title}\">{svg}</div>")?;
    writeln!(out, "<details><summary>Its data</summary>")?;
    paragraph("hint", &chart.summary(), out)?;
    rows(&chart.table(), max_rows, out)?;
    writeln!(out, "</details>")
}

fn rest(count: usize, shown: usize, out: &mut dyn Write) -> io::Result<()> {
    match count.saturating_sub(shown) {
        0 => Ok(()),
        more => paragraph("hint", &format!("… and {} more, which the report as JSON has.", grouped(more as i64)), out),
    }
}

fn paragraph(class: &str, text: &str, out: &mut dyn Write) -> io::Result<()> {
    if text.is_empty() { Ok(()) } else { writeln!(out, "<p class=\"{class}\">{}</p>", escape(text)) }
}

fn class_of(tone: Tone) -> &'static str {
    if tone == Tone::Warning { "note warning" } else { "note" }
}

fn escape(text: &str) -> String {
    html_escape::encode_double_quoted_attribute(&printable(&bounded(text))).into_owned()
}
