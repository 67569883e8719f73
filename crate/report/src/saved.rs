//! Reads a report back from its JSON.

use serde::Deserialize;

use crate::{Report, Table};

#[derive(Deserialize)]
struct Header {
    version: u64,
}

impl Report {
    /// Reads a saved report. The error continues a sentence that starts with the file's name.
    pub fn from_json(json: &[u8]) -> Result<Report, String> {
        let damaged =
            |cause: String| format!("is a saved report that is cut short or damaged ({cause}); save it again");
        let Header { version } = serde_json::from_slice(json).map_err(|cause| damaged(cause.to_string()))?;
        if version > Report::VERSION.into() {
            let known = Report::VERSION;
            return Err(format!(
                "is a report of version {version}, and this tracedrop reads up to version {known}; use a newer tracedrop"
            ));
        }
        let report: Report = serde_json::from_slice(json).map_err(|cause| damaged(cause.to_string()))?;
        if let Some(table) = report.tables().find(|table| !is_whole(table)) {
            return Err(damaged(format!("the rows of {} do not fit its columns", table.id)));
        }
        if report.sections.is_empty() { Err(damaged("it has no sections".to_owned())) } else { Ok(report) }
    }
}

fn is_whole(table: &Table) -> bool {
    table.shown_columns().next().is_some() && table.rows.iter().all(|row| row.len() == table.columns.len())
}

#[cfg(test)]
mod tests {
    use schemars::generate::SchemaSettings;

    const PUBLISHED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/report.schema.json");

    #[test]
    fn the_published_schema_is_that_of_the_types() {
        let schema = SchemaSettings::draft2020_12().into_generator().into_root_schema_for::<crate::Report>();
        let schema = serde_json::to_string_pretty(&schema).unwrap() + "\n";
        if std::env::var_os("WRITE_SCHEMA").is_some() {
            std::fs::write(PUBLISHED, &schema).unwrap();
        }
        assert!(std::fs::read_to_string(PUBLISHED).unwrap() == schema, "run this test with WRITE_SCHEMA=1");
    }
}
