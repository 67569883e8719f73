//! Who is at the other end of each descriptor, and whether that peer owes an answer.

use tracedrop_trace::{CallKind, FileId, FileKind, NameId, Names, Peer};

use super::descriptors::Descriptors;
use super::{Arguments, TableId};

/// Linux, Windows and macOS take a client's port from here up.
const MIN_EPHEMERAL_PORT: u16 = 32768;

/// What is known about an open file beside its name.
#[derive(Clone, Copy, Default)]
pub struct FileState {
    pub peer: Peer,
    /// The address of a server.
    pub address: NameId,
    /// Whether data may go to the peer without any answer being due, as logs and metrics do.
    pub may_be_one_way: bool,
    pub is_synchronous: bool,
}

/// What a call acted on.
#[derive(Default)]
pub struct Use {
    pub file: Option<FileId>,
    pub target: NameId,
    pub peer: Peer,
    pub may_be_one_way: bool,
    pub is_synchronous: bool,
}

impl FileState {
    /// Whether a read or a write without an address leaves this state as it is, and is no sync.
    #[inline]
    pub fn is_settled(&self) -> bool {
        !self.is_synchronous && (self.peer == Peer::Client || (self.peer == Peer::Unknown && !self.may_be_one_way))
    }

    /// From a label of strace's `-yy`, such as `TCP:[10.0.0.5:40001->10.0.0.9:5432]`.
    pub fn of_label(label: NameId, names: &mut Names) -> FileState {
        let is_ephemeral = |end: &str| Some(end.rsplit_once(':')?.1.parse::<u16>().ok()? >= MIN_EPHEMERAL_PORT);
        let ends = names[label].strip_suffix(']').and_then(|name| name.split_once(":[")?.1.split_once("->"));
        match ends.map(|(local, remote)| (is_ephemeral(local), is_ephemeral(remote), remote.to_owned())) {
            Some((Some(true), Some(false), remote)) => {
                FileState { peer: Peer::Server, address: names.intern(&remote), ..FileState::default() }
            }
            Some((Some(false), Some(true), _)) => FileState { peer: Peer::Client, ..FileState::default() },
            _ => FileState::default(),
        }
    }
}

impl Descriptors {
    /// Whether a quick read or write of this file changes nothing that is followed here.
    #[inline]
    pub fn is_plain(&self, file: FileId) -> bool {
        self.kind(file) == FileKind::File && !self.has_synchronous_files
    }

    /// The file that holds a descriptor's state. A label changes as a socket connects, so the table's file comes first.
    pub fn holder(&self, table: TableId, descriptor: Option<i32>, labelled: Option<FileId>) -> Option<FileId> {
        self.opened(table, descriptor).or(labelled)
    }

    /// Says what a call acted on, and notes which servers owe an answer after the call.
    pub fn use_in(&mut self, table: TableId, kind: CallKind, arguments: &Arguments, result: i64) -> Use {
        let ([descriptor, _], [labelled, _], text) = (arguments.descriptors, arguments.files, arguments.text);
        if kind == CallKind::Connect {
            return Use { target: text, peer: Peer::AwaitedServer, ..Use::default() };
        }
        let known = descriptor.filter(|_| kind != CallKind::Other || text == NameId::default());
        let holder = self.holder(table, descriptor, labelled).or_else(|| known.map(|_| self.file(table, known)));
        let Some(holder) = holder.or_else(|| self.awaited(table).filter(|_| kind == CallKind::Poll)) else {
            return Use { target: text, ..Use::default() };
        };
        let is_socket = self.kind(holder) == FileKind::Socket;
        let state = &mut self.states[holder.index()];
        // On a socket that is not connected, the side that sends first is the client.
        match (kind, state.peer) {
            (CallKind::Accept, _) => state.peer = Peer::Client,
            (CallKind::Read, Peer::Unknown) if is_socket && state.may_be_one_way => state.peer = Peer::Client,
            (CallKind::Write, Peer::Unknown) if text != NameId::default() => state.peer = Peer::Server,
            _ => {}
        }
        if kind == CallKind::Write && state.peer != Peer::Client && text != NameId::default() {
            state.address = text;
        }
        let FileState { peer, address, may_be_one_way, is_synchronous } = *state;
        match (kind, peer) {
            (CallKind::Read, Peer::AwaitedServer) if result >= 0 => state.peer = Peer::Server,
            (CallKind::Write, Peer::Server | Peer::AwaitedServer) => self.expect_answer(table, holder),
            _ => {}
        }
        let target = if text == NameId::default() { address } else { text };
        Use { file: labelled.or(Some(holder)), target, peer, may_be_one_way, is_synchronous }
    }

    pub fn expect_answer(&mut self, table: TableId, file: FileId) {
        self.states[file.index()].peer = Peer::AwaitedServer;
        if !(self.is_listening(table) && self.states[file.index()].may_be_one_way) {
            self.tables[table.0].last_asked = Some(file);
        }
    }

    /// The connection on which the process last asked, if the answer is still due.
    fn awaited(&self, table: TableId) -> Option<FileId> {
        self.tables[table.0].last_asked.filter(|file| self.states[file.index()].peer == Peer::AwaitedServer)
    }

    pub fn is_listening(&self, table: TableId) -> bool {
        self.tables[table.0].is_listening
    }
}
