//! GitHub-flavoured Markdown.

use std::borrow::Cow;
use std::io::{self, Write};

use super::{Style, bounded, printable};
use crate::{Table, Unit};

/// GitHub-flavoured Markdown.
pub struct Markdown;

impl Style for Markdown {
    fn heading(&self, level: usize, text: &str, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{} {}\n", "#".repeat(level), self.escape(text))
    }

    fn escape<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = bounded(text);
        let text = printable(&text);
        let mut escaped = String::with_capacity(text.len());
        for (at, character) in text.char_indices() {
            let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
            let is_markup = match character {
                '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '#' | '$' | '@' => true,
                '_' => !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)),
                // Web addresses become links unless they are broken up.
                ':' => after.starts_with("//"),
                '.' => before.ends_with("www"),
                _ => false,
            };
            match character {
                '<' => escaped.push_str("&lt;"),
                '>' => escaped.push_str("&gt;"),
                '&' => escaped.push_str("&amp;"),
                _ if is_markup => escaped.extend(['\\', character]),
                _ => escaped.push(character),
            }
        }
        Cow::Owned(escaped)
    }

    fn strong(&self, text: &str) -> String {
        format!("**{}**", self.escape(text))
    }

    fn rows(&self, table: &Table, max_rows: usize, out: &mut dyn Write) -> io::Result<()> {
        let mut line = |cells: Vec<String>| writeln!(out, "| {} |", cells.join(" | "));
        let columns = || table.shown_columns();
        line(columns().map(|(_, column)| self.escape(&column.title).into_owned()).collect())?;
        line(columns().map(|(_, column)| if column.unit == Unit::Text { "---" } else { "---:" }.to_owned()).collect())?;
        let cells = |row| table.format_row(row).map(|text| self.escape(&text).into_owned()).collect();
        (0..table.row_count()).take(max_rows).try_for_each(|row| line(cells(row)))
    }
}
