//! Loads bytes, and reads reports through their JSON, as a script would.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tracedrop_engine::runs::compare_sides;
use tracedrop_engine::{Engine, LoadError};
use tracedrop_report::{Query, Range};

pub const LINE_LOGS: [&str; 21] = [
    "hotspot.log",
    "ark.log",
    "go-gc.log",
    "node-gc.log",
    "node-nvp.log",
    "jdk8-gc.log",
    "jdk8-g1.log",
    "jdk8-cms.log",
    "straggler.clog2.log",
    "tricky.strace",
    "threads.strace",
    "tracefs.ftrace",
    "numbered.ftrace",
    "dd.ftrace",
    "jdk25-serial.log",
    "go-1.26.log",
    "node-20.log",
    "graal.log",
    "openj9.xml",
    "art.log",
    "one-rank.clog2.log",
];

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn try_open(files: &[(&str, &[u8])]) -> Result<Engine, LoadError> {
    let mut loader = Engine::loader();
    for (name, bytes) in files {
        loader.read(name, &mut Cursor::new(bytes));
    }
    Engine::new(loader)
}

pub fn open(bytes: impl AsRef<[u8]>) -> Engine {
    try_open(&[("trace", bytes.as_ref())]).unwrap()
}

pub fn open_in_chunks(bytes: &[u8], size: usize) -> Result<Engine, LoadError> {
    let mut loader = Engine::loader();
    let mut file = loader.begin("trace");
    bytes.chunks(size).for_each(|chunk| file.push(chunk));
    loader.end(file);
    Engine::new(loader)
}

pub fn refusal(bytes: impl AsRef<[u8]>) -> String {
    try_open(&[("trace", bytes.as_ref())]).err().expect("the file is refused").to_string()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(project_root().join("tests/fixtures").join(name)).unwrap()
}

pub fn open_fixture_folder(name: &str) -> Engine {
    open_path(&project_root().join("tests/fixtures").join(name))
}

/// A file or a folder.
pub fn open_path(path: &Path) -> Engine {
    let mut loader = Engine::loader();
    for entry in walkdir::WalkDir::new(path).sort_by_file_name().into_iter().flatten() {
        if entry.path().is_file() {
            let name = entry.path().strip_prefix(path.parent().unwrap()).unwrap();
            loader.open(name.to_str().unwrap(), std::sync::Arc::new(fs::read(entry.path()).unwrap()));
        }
    }
    Engine::new(loader).unwrap()
}

pub fn tar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, *bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn fixture_text(name: &str) -> String {
    String::from_utf8(fixture(name)).unwrap()
}

/// Numbers may differ by `error`; all else is equal.
#[track_caller]
pub fn assert_close(found: &Value, expected: &Value, error: f64, what: &str) {
    match (found, expected) {
        (Value::Number(a), Value::Number(b)) => {
            assert!((a.as_f64().unwrap() - b.as_f64().unwrap()).abs() <= error, "{what}: {a}, not {b}");
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter()
                .zip(b)
                .enumerate()
                .for_each(|(index, (a, b))| assert_close(a, b, error, &format!("{what}[{index}]")));
        }
        (Value::Object(a), Value::Object(b)) => {
            assert_eq!(a.keys().collect::<Vec<_>>(), b.keys().collect::<Vec<_>>(), "{what}");
            b.iter().for_each(|(key, b)| assert_close(&a[key], b, error, &format!("{what}.{key}")));
        }
        _ => assert_eq!(found, expected, "{what}"),
    }
}

pub fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// A path in the shared corpus. A test that calls this is marked `#[ignore]`, and `npm test` runs it if the corpus exists.
pub fn corpus(path: &str) -> PathBuf {
    let path = project_root().join("../shared/corpus").join(path);
    assert!(path.exists(), "{} is absent", path.display());
    path
}

/// A file or a folder of the shared corpus.
pub fn open_in_corpus(path: &str) -> Engine {
    open_path(&corpus(path))
}

/// A case of the shared corpus: its path without `.expected.json`, and that file's content.
pub struct Case {
    pub stem: PathBuf,
    pub expected: Value,
}

impl Case {
    /// Every case in a folder of the corpus.
    pub fn all(folder: &str) -> Vec<Case> {
        let case = |path: PathBuf| {
            let stem = path.to_str()?.strip_suffix(".expected.json")?.into();
            Some(Case { stem, expected: serde_json::from_slice(&fs::read(&path).unwrap()).unwrap() })
        };
        let paths = fs::read_dir(corpus(folder)).unwrap().map(|entry| entry.unwrap().path());
        let mut cases: Vec<_> = paths.filter_map(case).collect();
        cases.sort_by(|a, b| a.stem.cmp(&b.stem));
        assert!(!cases.is_empty(), "{folder} has no cases");
        cases
    }

    pub fn named(folder: &str, name: &str) -> Case {
        Case::all(folder).into_iter().find(|case| case.name() == name).expect("the case exists")
    }

    pub fn name(&self) -> &str {
        self.stem.file_name().unwrap().to_str().unwrap()
    }

    /// A file beside the case.
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.stem.with_file_name(name)).unwrap()
    }

    /// Every form in which the corpus has the case's input.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let forms =
            ["", ".tar.gz", ".zip", ".strace", ".txt", ".html", ".etl", ".etl.zip", ".nettrace", ".nettrace.zip"]
                .map(|ending| format!("{}{ending}", self.stem.display()));
        let found: Vec<_> = forms.into_iter().map(PathBuf::from).filter(|path| path.exists()).collect();
        assert!(!found.is_empty(), "{} has no input", self.name());
        found
    }

    pub fn open(&self) -> Engine {
        eprintln!("{}", self.name());
        open(self.read(self.expected["file"].as_str().unwrap()))
    }
}

/// A report's JSON.
#[derive(Debug, PartialEq)]
pub struct Answer(pub Value);

pub trait Ask {
    fn ask(&mut self, query: &Query) -> Answer;

    fn answer(&mut self) -> Answer {
        self.ask(&Query::default())
    }

    fn between(&mut self, from_ns: i64, to_ns: i64) -> Answer {
        self.ask(&Query { range: Some(Range { from_ns, to_ns }), ..Query::default() })
    }

    fn choosing(&mut self, choices: &[(&str, &str)]) -> Answer {
        self.ask(&query(choices))
    }
}

pub fn query(choices: &[(&str, &str)]) -> Query {
    let mut query = Query::default();
    for &(control, value) in choices {
        query.choices.entry(control.to_owned()).or_default().push(value.to_owned());
    }
    query
}

/// One section, which need not be of a whole report.
pub fn section(engine: &mut Engine, id: &str, query: &Query) -> Answer {
    Answer(serde_json::to_value(engine.report_of(query, &[id])).unwrap())
}

pub fn compared(before: Engine, after: Engine, choices: &[(&str, &str)]) -> Answer {
    Answer(serde_json::to_value(compare_sides([&mut before.into(), &mut after.into()], &query(choices)).0).unwrap())
}

impl Ask for Engine {
    fn ask(&mut self, query: &Query) -> Answer {
        Answer(serde_json::to_value(self.report(query)).unwrap())
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

impl Answer {
    pub fn blocks(&self) -> impl Iterator<Item = &Value> {
        list(&self.0["sections"]).iter().flat_map(|section| list(&section["blocks"]))
    }

    pub fn block(&self, id: &str) -> &Value {
        self.blocks().find(|block| block["id"] == id).unwrap_or_else(|| panic!("the report has no {id}"))
    }

    /// A table's rows, as objects by column id.
    pub fn rows(&self, id: &str) -> Vec<Value> {
        let table = self.block(id);
        let ids = || list(&table["columns"]).iter().map(|column| column["id"].as_str().unwrap());
        list(&table["rows"]).iter().map(|row| ids().zip(list(row).iter().cloned()).collect()).collect()
    }

    /// A table's rows, as lists of the columns that `columns` names.
    pub fn cells(&self, id: &str, columns: &str) -> Value {
        let pick = |row: &Value| -> Value {
            let cell = |column| row.get(column).unwrap_or_else(|| panic!("{id} has no {column}")).clone();
            columns.split(' ').map(cell).collect()
        };
        self.rows(id).iter().map(pick).collect()
    }

    pub fn sum(&self, id: &str, column: &str) -> i64 {
        self.rows(id).iter().map(|row| row[column].as_i64().unwrap()).sum()
    }

    /// But for the problems, whose positions move with a file's bytes.
    pub fn tables(&self) -> Vec<Value> {
        let tables = self.blocks().filter(|block| block["kind"] == "table" && block["id"] != "problems.all");
        tables.cloned().chain([self.problems()]).collect()
    }

    pub fn notes(&self) -> String {
        self.blocks().filter(|block| block["kind"] == "note").map(|note| note["text"].as_str().unwrap()).collect()
    }

    /// Where a chart's first series ends.
    pub fn last_y(&self, id: &str) -> f64 {
        list(&self.block(id)["series"][0]["points"]).last().unwrap()[1].as_f64().unwrap()
    }

    pub fn findings(&self) -> Vec<&str> {
        list(&self.0["findings"]).iter().map(|finding| finding["text"].as_str().unwrap()).collect()
    }

    /// The rule of each finding, in the order of the report.
    pub fn rules(&self) -> Vec<&str> {
        list(&self.0["findings"]).iter().map(|finding| finding["rule"].as_str().unwrap()).collect()
    }

    /// The rules of the findings that warn.
    pub fn alarms(&self) -> Vec<&Value> {
        list(&self.0["findings"]).iter().filter(|finding| finding["tone"] == "warning").map(|it| &it["rule"]).collect()
    }

    /// The first finding that is not about missing data.
    pub fn verdict(&self) -> &Value {
        let verdict = list(&self.0["findings"]).iter().find(|it| !it["rule"].as_str().unwrap().starts_with("data."));
        verdict.unwrap_or_else(|| panic!("there is no verdict in {:#}", self.0["findings"]))
    }

    /// The verdict is that of `rule`, and has these figures.
    #[track_caller]
    pub fn assert_verdict(&self, rule: &str, figures: Value) {
        assert_eq!(self.verdict()["rule"], rule, "{:#}", self.0["findings"]);
        self.assert_finds(rule, figures);
    }

    /// No finding is of `rule`.
    #[track_caller]
    pub fn assert_silent(&self, rule: &str) {
        assert!(!self.rules().contains(&rule), "{rule} is in {:#}", self.0["findings"]);
    }

    /// A finding of `rule` has these figures. A figure written with a decimal point may be off by 0.5%.
    #[track_caller]
    pub fn assert_finds(&self, rule: &str, figures: Value) {
        let agrees = |found: &Value, expected: &Value| match (found.as_f64(), expected.as_f64()) {
            (Some(a), Some(b)) if expected.is_f64() => (a - b).abs() <= b.abs() / 200.0,
            _ => found == expected,
        };
        let matches = |finding: &Value| {
            let mut expected = figures.as_object().unwrap().iter();
            finding["rule"] == rule && expected.all(|(name, figure)| agrees(&finding["figures"][name], figure))
        };
        assert!(list(&self.0["findings"]).iter().any(matches), "{rule} {figures} is not in {:#}", self.0["findings"]);
    }

    /// A warning about missing data names this cause or place.
    #[track_caller]
    pub fn assert_warns_of(&self, words: &str) {
        let mut findings = self.rules().into_iter().zip(self.findings());
        let is_said = findings.any(|(rule, text)| rule.starts_with("data.") && text.contains(words));
        assert!(is_said, "{words} is not in {:#?}", self.findings());
    }

    /// Each kind of problem with its count.
    pub fn problems(&self) -> Value {
        let problems = list(&self.0["source"]["problems"]).iter();
        problems.map(|problem| (problem["kind"].as_str().unwrap(), problem["count"].clone())).collect()
    }
}

/// Chrome JSON from lines of `thread name start duration`, in microseconds.
pub fn spans(lines: &str) -> String {
    let event = |line: &str| {
        let [tid, name, ts, dur] = line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        Some(json!({"ph": "X", "pid": 1, "tid": tid, "name": name, "ts": ts, "dur": dur}))
    };
    Value::from_iter(lines.split(['\n', ';']).filter_map(event)).to_string()
}
