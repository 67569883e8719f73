//! A chart as a table and as sentences, for those who cannot see it or want its numbers.

use crate::{Cell, Chart, Column, Lane, Mark, Series, Table, cells, counted, shortened};

const MAX_DESCRIBED_PARTS: usize = 5;
const MAX_NAME_LENGTH: usize = 60;

impl Chart {
    /// The chart's boxes, bars or points as a table.
    pub fn table(&self) -> Table {
        let (table, x) =
            (|columns| Table::new(&self.id, &self.title, columns), |id, title| Column::new(id, title, self.x.unit));
        if !self.boxes.is_empty() {
            let numbers = [x("min", "Min"), x("q1", "Q1"), x("median", "Median"), x("q3", "Q3"), x("max", "Max")];
            let rows = self.boxes.iter().map(|row| [&cells![&*row.name][..], &row.values.map(Cell::plotted)].concat());
            return table([Column::text("name", "Name")].into_iter().chain(numbers).collect()).with_rows(rows);
        }
        if !self.lanes.is_empty() {
            let rows = self.named_lanes().zip(1u32..).flat_map(|((name, lane), row)| {
                lane.bars.iter().map(move |it| {
                    cells![row, name, &*it.label, Cell::plotted(it.start), Cell::plotted(it.end), &*it.detail]
                })
            });
            let [lane, name, detail] =
                [("lane", "Lane"), ("name", "Name"), ("detail", "Detail")].map(|(id, title)| Column::text(id, title));
            return table(vec![Column::count("row", "Row"), lane, name, x("start", "From"), x("end", "To"), detail])
                .with_rows(rows);
        }
        let x = if self.x.is_trace_time { x("time", "Time") } else { x("x", "X") };
        let rows = self.series.iter().flat_map(|series| {
            series.points.iter().map(|&(x, y)| cells![&*series.name, Cell::plotted(x), Cell::plotted(y)])
        });
        table(vec![Column::text("series", "Series"), x, Column::new("value", "Value", self.y_unit)]).with_rows(rows)
    }

    /// The chart's extent, and a sentence on each of the first series, boxes or lanes.
    pub fn summary(&self) -> String {
        let x = |value| self.x.unit.format(value);
        let boxes = self.boxes.iter().map(|row| {
            let [min, _, median, _, max] = row.values.map(x);
            (&*row.name, format!("a median of {median}, from {min} to {max}"))
        });
        let lanes = self.named_lanes().filter_map(|(name, lane)| {
            let longest = lane.bars.iter().max_by(|a, b| (a.end - a.start).total_cmp(&(b.end - b.start)))?;
            let (count, label) = (counted(lane.bars.len() as u64, "bar"), shortened(&longest.label, MAX_NAME_LENGTH));
            let widest = format!("{label} {}", x(longest.end - longest.start));
            Some((name, format!("{count}; the widest is {}", widest.trim())))
        });
        let series = self.series.iter().filter_map(|series| Some((&*series.name, self.describe_series(series)?)));
        let mut parts = boxes.chain(lanes).chain(series);
        let mut text = format!("From {} to {}.", x(self.x.min), x(self.x.max));
        for (name, words) in parts.by_ref().take(MAX_DESCRIBED_PARTS) {
            let name = if name.is_empty() { "Next row".to_owned() } else { shortened(name, MAX_NAME_LENGTH) };
            text += &format!(" {name}: {words}.");
        }
        match parts.count() {
            0 => text,
            more => format!("{text} And {more} more."),
        }
    }

    fn describe_series(&self, series: &Series) -> Option<String> {
        let &(at, peak) = series.points.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let peak = format!("up to {}, at {}", self.y_unit.format(peak), self.x.unit.format(at));
        Some(if series.mark == Mark::Points {
            format!("{}, {peak}", counted(series.points.len() as u64, "point"))
        } else {
            peak
        })
    }

    /// A lane without a name takes the name of the lane above.
    fn named_lanes(&self) -> impl Iterator<Item = (&str, &Lane)> {
        self.lanes.iter().scan("", |name, lane| {
            *name = if lane.name.is_empty() { name } else { &lane.name };
            Some((*name, lane))
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::{Bar, BoxRow, Chart, Lane, Mark, Series, cells};

    #[test]
    fn each_kind_of_chart_has_rows_and_words() {
        let row = BoxRow { name: "link".to_owned(), color: 0, values: [1.0, 2.0, 3.0, 4.0, 100.0] };
        let boxes = Chart::of_durations("id", "Title", vec![row]);
        assert_eq!(boxes.table().rows, [cells!["link", 1u32, 2u32, 3u32, 4u32, 100u32]]);
        assert_eq!(boxes.summary(), "From 0 ns to 102 ns. link: a median of 3 ns, from 1 ns to 100 ns.");

        let empty = Chart { boxes: Vec::new(), ..boxes };
        let below = Lane { bars: vec![Bar::new(5.0, 9.0, None, "parse", "4 ns".to_owned())], ..Lane::default() };
        let lanes = Chart { lanes: vec![Lane { name: "main".to_owned(), ..Lane::default() }, below], ..empty.clone() };
        assert_eq!(lanes.table().rows, [cells![2u32, "main", "parse", 5u32, 9u32, "4 ns"]]);
        assert_eq!(lanes.summary(), "From 0 ns to 102 ns. main: 1 bar; the widest is parse 4 ns.");

        let series = empty.with_series([Series::new("busy", Mark::Line, 0, vec![(0.0, 0.5), (7.0, 3.0), (9.0, 3.0)])]);
        assert_eq!(series.table().rows[0], cells!["busy", 0u32, 0.5]);
        assert_eq!(series.summary(), "From 0 ns to 102 ns. busy: up to 3, at 7 ns.");
    }
}
