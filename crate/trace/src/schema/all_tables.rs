//! The steps that visit every listed table.

use super::{IdMap, StrayFilter, TableEntry};
use crate::tables::{self, with_tables};
use crate::{Export, Fragment, Nanos, SourceId, TimeRange, Trace};

macro_rules! define_loops {
    ($($(#[$doc:meta])* $table:ident: $entry:ident in $in_fragment:ident => $in_trace:ident,)*) => {
        /// The files that each table of recorded rows is exported as.
        pub const EXPORTS: &[&[Export]] = &[$(tables::$table::EXPORTS),*];

        impl Fragment {
            pub(crate) fn table_times(&self) -> impl Iterator<Item = TimeRange> + Clone {
                std::iter::empty()$(.chain(self.$table.iter().flat_map(TableEntry::times)))*
            }

            pub(crate) fn table_extents(&self) -> impl Iterator<Item = TimeRange> {
                let extents = [$(apart(|| self.$table.iter().filter_map(TableEntry::extent).reduce(TimeRange::union))),*];
                extents.into_iter().flatten()
            }

            /// Whether `test` holds for the times of any one entry.
            pub(crate) fn any_entry(&self, test: fn(&mut dyn Iterator<Item = TimeRange>) -> bool) -> bool {
                $(self.$table.iter().any(|entry| test(&mut entry.times())))||*
            }

            pub(crate) fn retain_usual_times(&mut self, filter: &mut StrayFilter) {
                $(self.$table.retain_mut(|entry| entry.retain_usual_times(filter));)*
            }

            pub(crate) fn move_tables_into(self, trace: &mut Trace, ids: &IdMap) {
                $(apart(|| self.$table.into_rows().for_each(|mut entry| {
                    if !ids.is_identity {
                        entry.remap_ids(ids);
                    }
                    trace.$table.push(entry);
                }));)*
            }
        }

        impl Trace {
            pub(crate) fn visit_table_extents(&self, mut visit: impl FnMut(SourceId, TimeRange)) {
                $(apart(|| self.$table.iter().for_each(|entry| if let Some(extent) = entry.extent() {
                    visit(entry.source(&self.tracks), extent);
                }));)*
            }

            pub(crate) fn subtract_origins_from_tables(&mut self) {
                $(apart(|| self.$table.iter_mut().for_each(|entry| {
                    entry.shift_times(Nanos::ZERO - self.sources[entry.source(&self.tracks).index()].origin);
                }));)*
            }
        }
    };
}
with_tables!(define_loops);

/// Keeps a table's loop in a function of its own, so that a browser optimises only the loops of long tables.
#[inline(never)]
fn apart<T>(step: impl FnOnce() -> T) -> T {
    step()
}

/// Gives a `Vec` or an `Option` the method by which a [`crate::Column`] gives up its rows.
trait IntoRows: IntoIterator + Sized {
    fn into_rows(self) -> Self::IntoIter {
        self.into_iter()
    }
}

impl<T: IntoIterator> IntoRows for T {}
