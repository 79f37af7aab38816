//! TOML text to the same nodes as a document's, so that one set of diagnostics serves both.

use std::ops::Range;

use toml_edit::{Item, TableLike, Value};

use crate::diagnostic::{Code, Finding};
use crate::load::{Data, Map, Node, Place};

pub(super) fn parse(text: &str, file: u32) -> Result<Node, Finding> {
    let start = Place { file, offset: 0 };
    let document = toml_edit::Document::parse(text).map_err(|error| {
        let message = format!("this is not valid TOML: {}", error.message().replace('\n', "; "));
        Finding::new(Code::Syntax, message).at(moved(start, error.span()))
    })?;
    Ok(table(document.as_table(), start))
}

fn moved(place: Place, span: Option<Range<usize>>) -> Place {
    span.and_then(|span| span.start.try_into().ok()).map_or(place, |offset| Place { offset, ..place })
}

fn table(table: &dyn TableLike, place: Place) -> Node {
    let mut map = Map::default();
    for (key, member) in table.iter() {
        let place = moved(place, table.key(key).and_then(toml_edit::Key::span));
        map.insert(key.into(), item(member, place));
    }
    Node { place, data: Data::Map(map) }
}

fn item(item: &Item, place: Place) -> Node {
    match item {
        Item::None => Node { place, data: Data::Null },
        Item::Value(inner) => value(inner, place),
        Item::Table(inner) => table(inner, place),
        Item::ArrayOfTables(all) => {
            let tables = all.iter().map(|inner| table(inner, moved(place, inner.span())));
            Node { place, data: Data::List(tables.collect()) }
        }
    }
}

fn value(written: &Value, place: Place) -> Node {
    let data = match written {
        Value::String(text) => Data::String(text.value().as_str().into()),
        Value::Integer(number) => Data::Number((*number.value()).into()),
        Value::Float(number) => {
            serde_json::Number::from_f64(*number.value()).map_or(Data::Null, Data::Number)
        }
        Value::Boolean(flag) => Data::Bool(*flag.value()),
        // An API's version is often a date, and JSON has only strings for those.
        Value::Datetime(moment) => Data::String(moment.value().to_string().into()),
        Value::Array(items) => {
            Data::List(items.iter().map(|item| value(item, moved(place, item.span()))).collect())
        }
        Value::InlineTable(inner) => return table(inner, place),
    };
    Node { place, data }
}
