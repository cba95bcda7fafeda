//! Rows as Arrow columns, which pandas and Polars take without a copy.

use arrow_array::builder::{BooleanBuilder, Float64Builder, Int64Builder, LargeListBuilder, LargeStringBuilder};
use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{ArrayRef, RecordBatch, RecordBatchIterator};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList};
use seqsweep::bindings::Field;
use serde_json::Value;
use std::sync::Arc;

enum Column {
    Boolean(BooleanBuilder),
    Integer(Int64Builder),
    Integers(LargeListBuilder<Int64Builder>),
    Number(Float64Builder),
    Text(LargeStringBuilder),
}

pub struct Builder(Vec<(String, Column)>);

impl Builder {
    pub fn new(fields: Vec<Field>) -> Self {
        Self::of(fields.into_iter().map(|field| (field.name, field.kind)))
    }

    fn of(fields: impl IntoIterator<Item = (String, String)>) -> Self {
        let column = |kind: &str| match kind {
            "bool" => Column::Boolean(Default::default()),
            "int" => Column::Integer(Default::default()),
            "list[int]" => Column::Integers(Default::default()),
            "float" => Column::Number(Default::default()),
            _ => Column::Text(Default::default()),
        };
        Self(fields.into_iter().map(|(name, kind)| (name, column(&kind))).collect())
    }

    pub fn push<'a>(&mut self, row: impl Iterator<Item = &'a Value>) {
        for ((_, column), value) in self.0.iter_mut().zip(row) {
            match column {
                Column::Boolean(column) => column.append_option(value.as_bool()),
                Column::Integer(column) => column.append_option(value.as_i64()),
                Column::Integers(column) => {
                    column.append_option(value.as_array().map(|list| list.iter().map(Value::as_i64)))
                }
                Column::Number(column) => column.append_option(value.as_f64()),
                Column::Text(column) => column.append_option(value.as_str()),
            }
        }
    }

    pub fn finish(self) -> Table {
        let finish = |column| -> ArrayRef {
            match column {
                Column::Boolean(mut column) => Arc::new(column.finish()),
                Column::Integer(mut column) => Arc::new(column.finish()),
                Column::Integers(mut column) => Arc::new(column.finish()),
                Column::Number(mut column) => Arc::new(column.finish()),
                Column::Text(mut column) => Arc::new(column.finish()),
            }
        };
        let columns = self.0.into_iter().map(|(name, column)| (name, finish(column), true));
        Table(RecordBatch::try_from_iter_with_nullable(columns).expect("every row has every field"))
    }
}

#[derive(FromPyObject)]
enum Cell {
    Boolean(bool),
    Integer(i64),
    Number(f64),
    Text(String),
    Integers(Vec<i64>),
}

#[pyclass(frozen, module = "seqsweep._core")]
pub struct Table(RecordBatch);

#[pymethods]
impl Table {
    /// For unpickling. Each field is a name and a kind.
    #[new]
    fn new(fields: Vec<(String, String)>, rows: Vec<Vec<Option<Cell>>>) -> PyResult<Self> {
        if fields.is_empty() || rows.iter().any(|row| row.len() != fields.len()) {
            return Err(PyValueError::new_err("the rows do not have the table's fields"));
        }
        let value = |cell| match cell {
            Some(Cell::Boolean(value)) => value.into(),
            Some(Cell::Integer(value)) => value.into(),
            Some(Cell::Number(value)) => value.into(),
            Some(Cell::Text(value)) => value.into(),
            Some(Cell::Integers(value)) => value.into(),
            None => Value::Null,
        };
        let mut table = Builder::of(fields);
        rows.into_iter().for_each(|row| table.push(Vec::from_iter(row.into_iter().map(value)).iter()));
        Ok(table.finish())
    }

    fn __len__(&self) -> usize {
        self.0.num_rows()
    }

    /// A list for each field, with its values in up to `count` rows from `start` on.
    fn columns<'py>(&self, py: Python<'py>, start: usize, count: usize) -> PyResult<Vec<Bound<'py, PyList>>> {
        let start = start.min(self.0.num_rows());
        let integers = |list: Option<ArrayRef>| list.map(|list| list.as_primitive::<Int64Type>().values().to_vec());
        let list = |column: &ArrayRef| {
            (column.as_primitive_opt::<Int64Type>().map(|column| PyList::new(py, column)))
                .or_else(|| column.as_primitive_opt::<Float64Type>().map(|column| PyList::new(py, column)))
                .or_else(|| column.as_list_opt::<i64>().map(|column| PyList::new(py, column.iter().map(integers))))
                .or_else(|| column.as_boolean_opt().map(|column| PyList::new(py, column)))
                .unwrap_or_else(|| PyList::new(py, column.as_string::<i64>()))
        };
        self.0.slice(start, count.min(self.0.num_rows() - start)).columns().iter().map(list).collect()
    }

    /// For Arrow's PyCapsule interface.
    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let batches = RecordBatchIterator::new([Ok(self.0.clone())], self.0.schema());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), c"arrow_array_stream")
    }
}
