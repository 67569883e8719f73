//! Which files the page reads next, and what it shows once it has read them all.

use tracedrop_analysis::compare::{SECTION as COMPARISON, TREND};
use tracedrop_import::{LoadError, Loader};
use tracedrop_report::Query;

use super::entries::{Entry, entries};
use super::{PURPOSE, Reading, SideReader};
use crate::{Opened, Screen};

/// Of two runs that are opened together, the one with such a word in its name is the baseline.
const BASELINE_WORDS: [&str; 6] = ["before", "base", "baseline", "old", "main", "master"];

/// The words of a path's last part, in lower case. A capital letter starts a word, as in `traceBefore`.
fn words_of(path: &str) -> Vec<String> {
    let name = path.rsplit('/').next().unwrap_or(path).as_bytes();
    let words = name.chunk_by(|a, b| {
        a.is_ascii_alphabetic() && (b.is_ascii_lowercase() || [a, b].map(u8::is_ascii_uppercase) == [true; 2])
    });
    words.map(|word| String::from_utf8_lossy(word).to_lowercase()).collect()
}

/// Whether `name` has a word of a baseline that `other` lacks.
fn is_baseline(name: &str, other: &str) -> bool {
    let (own, others) = (words_of(name), words_of(other));
    own.iter().any(|word| BASELINE_WORDS.contains(&word.as_str()) && !others.contains(word))
}

/// The page reads the [wanted](Plan::wanted) files as one trace and [hands them over](Plan::take), until none are wanted.
pub struct Plan {
    query: Query,
    /// The reader of each side, with the positions of its files among all files. A single trace has none.
    readers: Vec<(SideReader, Vec<usize>)>,
    names: Vec<String>,
    /// The files of each entry of the drop. The baseline comes first if there are two.
    entries: Vec<Entry>,
    opened: Option<Opened>,
}

impl Plan {
    /// The last `compared_count` of `names` are compared with the others.
    pub fn new(names: &[String], compared_count: usize, query: &Query) -> Plan {
        let (first_count, mut entries) = (names.len() - compared_count, entries(names));
        if let [Entry { name: first, .. }, Entry { name: second, .. }] = &entries[..]
            && is_baseline(second, first)
            && !is_baseline(first, second)
        {
            entries.reverse();
        }
        let mut plan = Plan { query: query.clone(), readers: Vec::new(), names: names.to_vec(), entries, opened: None };
        if compared_count > 0 {
            plan.read_as([(0..first_count).collect(), (first_count..names.len()).collect()], Reading::chosen(query));
        } else {
            plan.read_for(query.choice(PURPOSE).unwrap_or_default());
        }
        plan
    }

    fn read_for(&mut self, purpose: &str) {
        match (purpose, &self.entries[..]) {
            (COMPARISON, [before, after]) => {
                self.read_as([before.files.clone(), after.files.clone()], Reading::chosen(&self.query))
            }
            (TREND, _) => self.read_as([(0..self.names.len()).collect()], Some(Reading::Runs)),
            _ => {}
        }
    }

    fn read_as(&mut self, sides: impl IntoIterator<Item = Vec<usize>>, reading: Option<Reading>) {
        for files in sides {
            let names: Vec<_> = files.iter().map(|&file| &self.names[file]).collect();
            self.readers.push((SideReader::new(&names, reading, &self.query), files));
        }
    }

    /// The positions of the files to read next.
    pub fn wanted(&self) -> Option<Vec<usize>> {
        if self.readers.is_empty() {
            return self.opened.is_none().then(|| (0..self.names.len()).collect());
        }
        self.readers.iter().find_map(|(reader, files)| Some(reader.wanted()?.iter().map(|&it| files[it]).collect()))
    }

    /// Whether no files can be wanted after these.
    pub fn is_at_last_step(&self) -> bool {
        self.readers
            .split_last()
            .is_none_or(|((last, _), others)| last.reads_all() && others.iter().all(|it| it.0.wanted().is_none()))
    }

    /// Takes the loader that has read the wanted files.
    pub fn take(&mut self, loader: Loader) -> Result<(), LoadError> {
        if let Some((reader, _)) = self.readers.iter_mut().find(|(reader, _)| reader.wanted().is_some()) {
            return reader.take(loader);
        }
        match Opened::new(loader) {
            // Several saved reports make no trace, so they can only be compared.
            Err(LoadError::AllFiles { cause, .. }) if cause.is_saved_report() && self.entries.len() > 1 => {
                self.read_for(if self.entries.len() == 2 { COMPARISON } else { TREND })
            }
            opened => self.opened = Some(opened?),
        }
        Ok(())
    }

    /// The screen of all that was loaded.
    pub fn finish(self) -> Screen {
        match self.opened {
            Some(Opened::Trace(engine)) => {
                Screen::of_entries(*engine, self.entries.into_iter().map(|it| it.name).collect())
            }
            Some(saved) => Screen::new(saved),
            None => Screen::of_sides(self.readers.into_iter().map(|it| it.0.finish()).collect(), self.query),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_baseline;

    #[test]
    fn a_baseline_is_known_by_a_whole_word_that_the_other_name_lacks() {
        for (baseline, other) in [
            ("database-before.json", "database-after.json"),
            ("main-old.json", "main-new.json"),
            ("traceBefore2.json", "traceAfter2.json"),
            ("runs/BASELINE", "runs/cold-domain"),
        ] {
            assert!(is_baseline(baseline, other) && !is_baseline(other, baseline), "{baseline}");
        }
    }
}
