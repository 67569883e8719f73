//! Collects the processes, their threads and their tables. What explains a table may come after it.

use tracedrop_trace::{NameId, Names};

use super::tables::{Table, Tables, table_index};
use crate::parse::json::Value;
use crate::parse::json::walk::Visitor;

#[derive(Default)]
pub struct Profile {
    /// The first is the document itself. Only the Gecko format has more.
    pub processes: Vec<Process>,
    pub threads: Vec<Thread>,
    pub shared: Tables,
    pub has_markers: bool,
    places: Vec<Place>,
}

#[derive(Default)]
pub struct Process {
    /// Milliseconds between samples.
    pub interval: Option<f64>,
    /// Milliseconds from the epoch to the time from which the samples count.
    pub start: f64,
    pub version: Option<u32>,
    pub product: NameId,
    pub cpu_unit: NameId,
    pub categories: Vec<NameId>,
    pub libraries: Vec<Library>,
}

#[derive(Default)]
pub struct Library {
    pub name: NameId,
    pub path: NameId,
    /// Where it is mapped. Only the Gecko format says.
    pub addresses: std::ops::Range<f64>,
}

#[derive(Default)]
pub struct Thread {
    pub process: usize,
    pub name: NameId,
    pub process_name: NameId,
    pub pid: NameId,
    pub tid: NameId,
    pub weight_type: NameId,
    pub tables: Tables,
}

/// A container that is open. Those of a process hold its index.
#[derive(Clone, Copy)]
enum Place {
    Process(usize),
    Processes,
    Meta(usize),
    Units(usize),
    Categories(usize),
    Category(usize),
    Libraries(usize),
    Library(usize),
    Threads(usize),
    Tables { is_shared: bool },
    Strings { is_shared: bool },
    Markers,
    MarkerList,
    Table(TableId),
    Schema(TableId),
    Column { table: TableId, position: usize, row: usize },
    Rows { table: TableId, count: usize },
    Row { table: TableId, position: usize, row: usize },
}

#[derive(Clone, Copy)]
struct TableId {
    is_shared: bool,
    index: usize,
}

impl Profile {
    fn tables(&mut self, is_shared: bool) -> &mut Tables {
        self.threads.last_mut().filter(|_| !is_shared).map_or(&mut self.shared, |thread| &mut thread.tables)
    }

    fn table(&mut self, id: TableId) -> &mut Table {
        &mut self.tables(id.is_shared).all[id.index]
    }

    /// Gives the place as it was, and moves on to its next element.
    fn advance(&mut self) -> Option<Place> {
        let place = self.places.last_mut()?;
        let before = *place;
        if let Place::Column { row: next, .. } | Place::Rows { count: next, .. } | Place::Row { position: next, .. } =
            place
        {
            *next += 1;
        }
        Some(before)
    }

    fn place_of(&mut self, key: &[u8]) -> Option<Place> {
        Some(match (self.advance(), key) {
            (None | Some(Place::Processes), _) => {
                self.processes.push(Process::default());
                Place::Process(self.processes.len() - 1)
            }
            (Some(Place::Process(_)), b"processes") => Place::Processes,
            (Some(Place::Process(_)), b"shared") => Place::Tables { is_shared: true },
            (Some(Place::Process(process)), b"meta") => Place::Meta(process),
            (Some(Place::Process(process)), b"libs") => Place::Libraries(process),
            (Some(Place::Process(process)), b"threads") => Place::Threads(process),
            (Some(Place::Meta(process)), b"sampleUnits") => Place::Units(process),
            (Some(Place::Meta(process)), b"categories") => Place::Categories(process),
            (Some(Place::Categories(process)), _) => {
                self.processes[process].categories.push(NameId::default());
                Place::Category(process)
            }
            (Some(Place::Libraries(process)), _) => {
                self.processes[process].libraries.push(Library::default());
                Place::Library(process)
            }
            (Some(Place::Threads(process)), _) => {
                self.threads.push(Thread { process, ..Thread::default() });
                Place::Tables { is_shared: false }
            }
            (Some(Place::Tables { is_shared }), b"stringArray" | b"stringTable") => Place::Strings { is_shared },
            (Some(Place::Tables { .. }), b"markers" | b"jsAllocations" | b"nativeAllocations") => Place::Markers,
            (Some(Place::Markers), b"data" | b"stack") => Place::MarkerList,
            (Some(Place::MarkerList), _) => {
                self.has_markers = true;
                return None;
            }
            (Some(Place::Tables { is_shared }), _) => Place::Table(TableId { is_shared, index: table_index(key)? }),
            (Some(Place::Table(table)), b"schema") => Place::Schema(table),
            (Some(Place::Table(table)), b"data") => Place::Rows { table, count: 0 },
            (Some(Place::Table(table)), _) => {
                Place::Column { table, position: self.table(table).name_column(key, None)?, row: 0 }
            }
            (Some(Place::Rows { table, count }), _) => Place::Row { table, position: 0, row: count },
            _ => return None,
        })
    }
}

impl Visitor for Profile {
    fn open(&mut self, key: &[u8]) -> bool {
        let place = self.place_of(key);
        self.places.extend(place);
        place.is_some()
    }

    fn value(&mut self, key: &[u8], value: Value<'_>, names: &mut Names) {
        let mut text = || names.intern_bytes(&value.text());
        let Some(place) = self.advance() else { return };
        match (place, key) {
            (Place::Column { table, position, row } | Place::Row { table, position, row }, _) => {
                let number = value.number().unwrap_or(if value.bytes == b"true" { 1.0 } else { f64::NAN });
                self.table(table).set(position, row, number);
            }
            (Place::Strings { is_shared }, _) => self.tables(is_shared).strings.push(text()),
            (Place::Schema(table), _) if let Some(position) = value.index() => {
                self.table(table).name_column(key, Some(position as usize));
            }
            (Place::MarkerList, _) => self.has_markers = true,
            (Place::Meta(process), b"interval") => self.processes[process].interval = value.number(),
            (Place::Meta(process), b"startTime") => self.processes[process].start = value.number().unwrap_or(0.0),
            (Place::Meta(process), b"preprocessedProfileVersion") => self.processes[process].version = value.index(),
            (Place::Meta(process), b"product") => self.processes[process].product = text(),
            (Place::Units(process), b"threadCPUDelta") => self.processes[process].cpu_unit = text(),
            (Place::Category(process), b"name") if let Some(name) = self.processes[process].categories.last_mut() => {
                *name = text();
            }
            (Place::Library(process), _) if let Some(library) = self.processes[process].libraries.last_mut() => {
                match key {
                    b"name" => library.name = text(),
                    b"path" => library.path = text(),
                    b"start" => library.addresses.start = value.number().unwrap_or(0.0),
                    b"end" => library.addresses.end = value.number().unwrap_or(0.0),
                    _ => {}
                }
            }
            (Place::Table(_), b"weightType") if let Some(thread) = self.threads.last_mut() => {
                thread.weight_type = text()
            }
            (Place::Tables { is_shared: false }, _) if let Some(thread) = self.threads.last_mut() => match key {
                b"name" => thread.name = text(),
                b"processName" => thread.process_name = text(),
                b"pid" => thread.pid = text(),
                b"tid" => thread.tid = text(),
                _ => {}
            },
            _ => {}
        }
    }

    fn close(&mut self) {
        self.places.pop();
    }
}
