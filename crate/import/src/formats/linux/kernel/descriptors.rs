//! Follows descriptors through open, dup, clone, exec and close, to say what each call read or wrote.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use tracedrop_trace::{FileId, FileKind, NameId, Names, OpenFile, Peer};

use super::connections::FileState;
use super::descriptor_map::DescriptorMap;
use super::{Arguments, CLOSE_ON_EXEC, DATAGRAM, Effect, Outcome, SYNCHRONOUS};

pub const F_DUPFD: u64 = 0;
pub const F_SETFD: u64 = 2;
pub const F_DUPFD_CLOEXEC: u64 = 1030;
pub const FD_CLOEXEC: u64 = 1;
pub const CLOSE_RANGE_CLOEXEC: u64 = 4;

/// A table of descriptors, which threads may share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TableId(pub(super) usize);

#[derive(Clone, Default)]
pub(super) struct Table {
    open: DescriptorMap,
    /// The descriptors that an exec leaves open. Keeping them apart spares each exec a pass over the table.
    inherited: DescriptorMap,
    pub is_listening: bool,
    /// The last connection on which a request went to a server.
    pub last_asked: Option<FileId>,
}

impl Table {
    fn close(&mut self, range: &RangeInclusive<u32>) {
        self.open.remove(range);
        self.inherited.remove(range);
    }
}

#[derive(Default)]
pub struct Descriptors {
    pub(super) tables: Vec<Table>,
    files: Vec<OpenFile>,
    /// By [`FileId`].
    pub states: Vec<FileState>,
    pub(super) has_synchronous_files: bool,
    by_name: FxHashMap<NameId, FileId>,
    unknown: FxHashMap<Option<i32>, FileId>,
    /// How many pipes and sockets have been given a number for a name.
    numbered: u64,
    has_seen_an_open: bool,
}

impl Descriptors {
    /// A copy of `original`, or an empty table.
    pub fn new_table(&mut self, original: Option<TableId>) -> TableId {
        self.tables.push(original.map(|table| self.tables[table.0].clone()).unwrap_or_default());
        TableId(self.tables.len() - 1)
    }

    /// The file that the kernel, or strace's `-y`, calls `name`.
    pub fn named(&mut self, name: NameId, names: &mut Names) -> FileId {
        *self.by_name.entry(name).or_insert_with(|| {
            let kind = match names[name].split_once(':').map(|(sort, rest)| (sort, rest.starts_with('['))) {
                Some(("pipe", _)) => FileKind::Pipe,
                Some(("anon_inode" | "pid", _) | ("eventfd" | "signalfd", true)) => FileKind::Other,
                Some(("socket", _)) => FileKind::Socket,
                Some((protocol, true)) if protocol.starts_with(char::is_uppercase) => FileKind::Socket,
                _ => FileKind::File,
            };
            self.files.push(OpenFile { kind, name });
            self.states.push(FileState::of_label(name, names));
            FileId::new(self.files.len() - 1)
        })
    }

    #[inline]
    pub fn kind(&self, file: FileId) -> FileKind {
        self.files[file.index()].kind
    }

    /// What the trace has shown a descriptor to stand for.
    #[inline]
    pub fn opened(&self, table: TableId, descriptor: Option<i32>) -> Option<FileId> {
        self.tables[table.0].open.get(descriptor? as u32)
    }

    #[inline]
    pub fn file(&mut self, table: TableId, descriptor: Option<i32>) -> FileId {
        let known = self.opened(table, descriptor).or_else(|| self.unknown.get(&descriptor).copied());
        known.unwrap_or_else(|| self.add_unknown(descriptor))
    }

    #[cold]
    fn add_unknown(&mut self, descriptor: Option<i32>) -> FileId {
        let file = FileId::new(self.files.len());
        self.files.push(OpenFile { kind: FileKind::Unknown, name: NameId::default() });
        self.states.push(FileState::default());
        self.unknown.insert(descriptor, file);
        file
    }

    pub fn bind(&mut self, table: TableId, descriptor: i32, file: FileId, closes_on_exec: bool) {
        let (table, descriptor) = (&mut self.tables[table.0], descriptor as u32);
        table.open.insert(descriptor, file);
        if closes_on_exec {
            table.inherited.remove(&(descriptor..=descriptor));
        } else {
            table.inherited.insert(descriptor, file);
        }
    }

    fn by_text(&mut self, text: &str, names: &mut Names) -> FileId {
        self.named(names.intern(text), names)
    }

    fn nameless(&mut self, sort: &str, names: &mut Names) -> FileId {
        self.numbered += 1;
        self.by_text(&format!("{sort}:#{}", self.numbered), names)
    }

    /// Does to `table` what a call that succeeded did.
    pub fn apply(&mut self, table: TableId, effect: Effect, entry: &Arguments, exit: &Outcome, names: &mut Names) {
        let (first, flags, result) = (entry.descriptors[0], entry.flags.unwrap_or(0), exit.result as i32);
        let mut closes_on_exec = flags & CLOSE_ON_EXEC != 0;
        let peer = |address: NameId, names: &Names| format!("socket:{}", &names[address]);
        let file = match effect {
            Effect::Open if entry.text != NameId::default() => {
                self.has_seen_an_open = true;
                let (file, is_synchronous) = (self.named(entry.text, names), flags & SYNCHRONOUS != 0);
                self.states[file.index()].is_synchronous = is_synchronous;
                self.has_synchronous_files |= is_synchronous;
                file
            }
            Effect::Open => self.file(table, None),
            Effect::OpenOther => self.by_text(&format!("anon_inode:{}", &names[entry.text]), names),
            Effect::Accept if exit.address != NameId::default() => self.by_text(&peer(exit.address, names), names),
            Effect::Socket | Effect::Accept => self.nameless("socket", names),
            Effect::Duplicate => self.file(table, first),
            Effect::Control if matches!(entry.command, F_DUPFD | F_DUPFD_CLOEXEC) => {
                closes_on_exec = entry.command == F_DUPFD_CLOEXEC;
                self.file(table, first)
            }
            Effect::Connect if entry.text != NameId::default() => {
                let (Some(descriptor), Table { open, inherited, .. }) = (first, &self.tables[table.0]) else { return };
                closes_on_exec = open.get(descriptor as u32).is_some() && inherited.get(descriptor as u32).is_none();
                let is_datagram = open.get(descriptor as u32).is_some_and(|it| self.states[it.index()].may_be_one_way);
                let file = self.by_text(&peer(entry.text, names), names);
                let may_be_one_way = is_datagram || !names[entry.text].contains(':');
                self.states[file.index()] =
                    FileState { peer: Peer::Server, address: entry.text, may_be_one_way, is_synchronous: false };
                if exit.result < 0 {
                    self.expect_answer(table, file);
                }
                return self.bind(table, descriptor, file, closes_on_exec);
            }
            Effect::Control if entry.command == F_SETFD => {
                let Some(descriptor) = first else { return };
                let file = self.file(table, first);
                return self.bind(table, descriptor, file, flags & FD_CLOEXEC != 0);
            }
            Effect::Pipe | Effect::SocketPair => {
                let file = self.nameless(if effect == Effect::Pipe { "pipe" } else { "socket" }, names);
                return exit.pair.into_iter().flatten().for_each(|end| self.bind(table, end, file, closes_on_exec));
            }
            _ => return self.close(table, effect, entry),
        };
        match effect {
            Effect::Socket => self.states[file.index()].may_be_one_way = flags & DATAGRAM != 0,
            Effect::Accept => {
                (self.states[file.index()].peer, self.tables[table.0].is_listening) = (Peer::Client, true)
            }
            _ => {}
        }
        self.bind(table, result, file, closes_on_exec);
    }

    fn close(&mut self, table: TableId, effect: Effect, entry: &Arguments) {
        let table = &mut self.tables[table.0];
        match (effect, entry.descriptors) {
            (Effect::Close, [Some(descriptor), _]) => {
                table.last_asked = table.last_asked.filter(|&file| table.open.get(descriptor as u32) != Some(file));
                table.close(&(descriptor as u32..=descriptor as u32));
            }
            (Effect::Listen, _) => table.is_listening = true,
            (Effect::CloseRange, [Some(first), last]) => {
                let range = first as u32..=last.unwrap_or(-1) as u32;
                if entry.flags.unwrap_or(0) & CLOSE_RANGE_CLOEXEC != 0 {
                    table.inherited.remove(&range);
                } else {
                    table.close(&range);
                }
            }
            (Effect::Exec, _) => {
                (table.open, table.is_listening, table.last_asked) = (table.inherited.clone(), false, None);
            }
            _ => {}
        }
    }

    pub fn into_files(mut self, names: &mut Names) -> Vec<OpenFile> {
        // A log that was filtered down to reads and writes lacks the opens that did happen.
        let reason = if self.has_seen_an_open { "opened before tracing" } else { "name not recorded" };
        for (descriptor, file) in self.unknown {
            let name = descriptor.map_or("unknown descriptor".to_owned(), |number| format!("fd {number} ({reason})"));
            self.files[file.index()].name = names.intern(&name);
        }
        self.files
    }
}
