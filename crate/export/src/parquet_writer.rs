//! Takes rows one at a time, and writes them in row groups, so that memory does not grow with the table.

use std::fs::File;
use std::io;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use tracedrop_trace::{ColumnType, Export, RowWriter, Value};

const MAX_GROUP_ROWS: usize = 1 << 17;
const MAX_GROUP_TEXT_BYTES: usize = 64 << 20;

pub struct Writer<'a> {
    file: SerializedFileWriter<&'a File>,
    columns: Vec<Column>,
    text_bytes: usize,
    /// Fails if the export is to stop.
    check: &'a dyn Fn() -> io::Result<()>,
}

struct Column {
    /// For each row: 1 if it has a value, else 0.
    levels: Vec<i16>,
    values: Values,
}

enum Values {
    Int(Vec<i64>),
    Float(Vec<f64>),
    Bool(Vec<bool>),
    Text(Vec<ByteArray>),
}

impl<'a> Writer<'a> {
    pub fn new<Input>(file: &'a File, table: &Export<Input>, check: &'a dyn Fn() -> io::Result<()>) -> Result<Self> {
        let column = |(name, kind)| match kind {
            ColumnType::Int => (format!("optional int64 {name};"), Values::Int(Vec::new())),
            ColumnType::Float => (format!("optional double {name};"), Values::Float(Vec::new())),
            ColumnType::Bool => (format!("optional boolean {name};"), Values::Bool(Vec::new())),
            ColumnType::Text => (format!("optional binary {name} (STRING);"), Values::Text(Vec::new())),
        };
        let (fields, values): (String, Vec<_>) = table.columns.concat().into_iter().map(column).unzip();
        let schema = parse_message_type(&format!("message {} {{ {fields} }}", table.name))?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let columns = values.into_iter().map(|values| Column { levels: Vec::new(), values }).collect();
        Ok(Writer {
            file: SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties))?,
            columns,
            text_bytes: 0,
            check,
        })
    }

    pub fn close(mut self) -> Result<()> {
        if !self.columns[0].levels.is_empty() {
            self.write_group()?;
        }
        self.file.close().map(drop)
    }

    fn write_group(&mut self) -> Result<()> {
        use std::mem::take;
        (self.check)()?;
        let mut group = self.file.next_row_group()?;
        for Column { levels, values } in &mut self.columns {
            let Some(mut chunk) = group.next_column()? else { break };
            let levels = take(levels);
            let levels = Some(&levels[..]);
            match values {
                Values::Int(values) => chunk.typed::<Int64Type>().write_batch(&take(values), levels, None),
                Values::Float(values) => chunk.typed::<DoubleType>().write_batch(&take(values), levels, None),
                Values::Bool(values) => chunk.typed::<BoolType>().write_batch(&take(values), levels, None),
                Values::Text(values) => chunk.typed::<ByteArrayType>().write_batch(&take(values), levels, None),
            }?;
            chunk.close()?;
        }
        self.text_bytes = 0;
        group.close().map(drop)
    }
}

impl RowWriter for Writer<'_> {
    fn row(&mut self, leading: &[Value<'_>], own: &[Value<'_>]) -> io::Result<()> {
        assert_eq!(leading.len() + own.len(), self.columns.len());
        for (column, &value) in self.columns.iter_mut().zip(leading.iter().chain(own)) {
            column.levels.push(i16::from(!matches!(value, Value::Null)));
            match (&mut column.values, value) {
                (_, Value::Null) => {}
                (Values::Int(values), Value::Int(value)) => values.push(value),
                (Values::Float(values), Value::Float(value)) => values.push(value),
                (Values::Bool(values), Value::Bool(value)) => values.push(value),
                (Values::Text(values), Value::Text(text)) => {
                    // Most text repeats the row above, whose bytes can be shared.
                    let above = values.last().filter(|above| above.data() == text.as_bytes()).cloned();
                    self.text_bytes += if above.is_none() { text.len() } else { 0 };
                    values.push(above.unwrap_or_else(|| text.into()));
                }
                _ => unreachable!("a table's values have its columns' types"),
            }
        }
        let is_full = self.columns[0].levels.len() == MAX_GROUP_ROWS || self.text_bytes > MAX_GROUP_TEXT_BYTES;
        if is_full { Ok(self.write_group()?) } else { Ok(()) }
    }
}
