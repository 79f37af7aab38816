//! Lowers the keywords that hold no other schema: types, values, bounds and annotations.

use std::collections::HashSet;

use serde_json::{Number, Value, json};

use super::direction::Direction;
use super::keywords::{
    Keywords, MAX_DESCRIPTION_BYTES, PATTERN_SENTENCE, add_type, has_type, with_last_sentence,
};
use super::pattern::Patterns;
use crate::base::limits::{MAX_DOC_BYTES, MAX_TITLE_BYTES};
use crate::base::text::{first_paragraph, line, mark_invisible, prose};
use crate::base::{Code, Report};
use crate::document::{Data, Node, read_bool};

const TYPES: [&str; 7] = ["string", "integer", "number", "boolean", "object", "array", "null"];
/// Longer examples cost a model more than they tell it.
const MAX_EXAMPLE_BYTES: usize = 120;

pub(super) struct SimpleKeywords<'r> {
    pub keywords: Keywords,
    /// Whether a constraint had to be left out.
    pub has_dropped_constraint: bool,
    /// Whether the `enum` was left out, because the type refuses a member.
    pub has_mistyped_enum: bool,
    report: &'r mut Report,
}

pub(super) fn lower<'r>(
    node: &Node,
    direction: Direction,
    patterns: &mut Patterns,
    report: &'r mut Report,
) -> SimpleKeywords<'r> {
    let mut out = SimpleKeywords {
        keywords: Keywords::new(),
        has_dropped_constraint: false,
        has_mistyped_enum: false,
        report,
    };
    if let Some(declared) = node.get("type") {
        out.types(declared, node);
    }
    let mut unchecked_pattern = None;
    for (key, value) in node.entries().filter(|(key, value)| !value.is_null() || *key == "const") {
        if direction == Direction::Reply && !describes_shape(key) {
            continue;
        }
        match key {
            "description" if direction == Direction::Reply => {
                let text = first_paragraph(value.as_str().unwrap_or_default(), MAX_DOC_BYTES);
                if !text.is_empty() {
                    out.set(key, text);
                }
            }
            "title" | "format" | "contentMediaType" | "contentEncoding" => {
                if let Some(text) = value.as_str().filter(|text| !text.is_empty()) {
                    out.keywords.entry(key).or_insert_with(|| line(text, MAX_TITLE_BYTES).into());
                }
            }
            "description" => {
                if let Some(text) = value.as_str().filter(|text| !text.trim().is_empty()) {
                    out.set(key, prose(text, MAX_DESCRIPTION_BYTES));
                }
            }
            "deprecated" | "readOnly" | "writeOnly" | "uniqueItems"
                if read_bool(node, key, out.report) == Some(true) =>
            {
                out.set(key, true);
            }
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => out.bound(key, value, node),
            "multipleOf" => match out.number(key, value) {
                Some(step) if step.as_f64() > Some(0.0) => out.set(key, step),
                Some(_) => out.ignore(key, value, "above zero"),
                None => {}
            },
            "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties"
            | "minContains" | "maxContains" => out.length(key, value),
            "pattern" => {
                let text = value.text().unwrap_or_default();
                match patterns.portable(&text, value.place, out.report) {
                    Some(pattern) => out.set(key, pattern),
                    None => unchecked_pattern = Some(text),
                }
            }
            "enum" => out.choices(value),
            "const" => out.set(key, coerce(&out.keywords, value).unwrap_or_else(|| value.to_value())),
            "default" => out.default(value),
            "example" => out.example(Some(value)),
            "examples" => out.example(value.as_list().and_then(<[Node]>::first)),
            _ => {}
        }
    }
    // A model can still follow a pattern that we cannot enforce.
    if let Some(pattern) = unchecked_pattern {
        out.has_dropped_constraint = true;
        let description = out.keywords.get("description").and_then(Value::as_str).unwrap_or_default();
        let sentence = format!("{PATTERN_SENTENCE} {}", line(&pattern, MAX_DESCRIPTION_BYTES / 4));
        out.set("description", with_last_sentence(description, &sentence).trim());
    }
    out
}

/// Whether a keyword bears on a reply's type, or on what a reader is told about it.
fn describes_shape(keyword: &str) -> bool {
    matches!(keyword, "description" | "title" | "format" | "enum" | "const" | "writeOnly" | "deprecated")
}

impl SimpleKeywords<'_> {
    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.keywords.insert(key.to_owned(), value.into());
    }

    /// Warns that a keyword is left out because its value is not what it must be.
    fn ignore(&mut self, key: &str, value: &Node, wanted: &str) {
        self.has_dropped_constraint = true;
        self.report.add_at(
            Code::SloppyKeyword,
            value.place,
            format!("`{key}` must be {wanted}; it is ignored"),
        );
    }

    fn types(&mut self, declared: &Node, schema: &Node) {
        let mut types = Vec::new();
        for name in declared.one_or_many() {
            // YAML reads the second word of `[string, null]` as a null.
            let written = if name.is_null() { "null".into() } else { name.text().unwrap_or_default() };
            let Some(meant) = standard_type(&written) else {
                let message = format!("`{written}` is not a type; any value is accepted here");
                self.report.add_at(Code::NonstandardType, declared.place, message);
                self.has_dropped_constraint = true;
                return;
            };
            let is_file = ["file", "binary"].iter().any(|name| written.eq_ignore_ascii_case(name));
            if is_file {
                self.set("format", "binary");
            }
            if meant != written && !(is_file && schema.str_at("in") == Some("formData")) {
                let reading = if is_file { "binary data" } else { meant };
                let message = format!("`{written}` is not a type; it is read as {reading}");
                self.report.add_at(Code::NonstandardType, declared.place, message);
            }
            if !types.contains(&meant) {
                types.push(meant);
            }
        }
        // This is Kubernetes's way to say `[string, integer]`.
        if types == ["string"]
            && (schema.str_at("format") == Some("int-or-string")
                || schema.is_set("x-kubernetes-int-or-string"))
        {
            types.push("integer");
        }
        match types[..] {
            [] => {}
            [one] => self.set("type", one),
            _ => self.set("type", types),
        }
    }

    fn number(&mut self, key: &str, value: &Node) -> Option<Number> {
        if let Data::Number(number) = &value.data {
            return Some(number.clone());
        }
        let number = value.as_str().and_then(|text| text.trim().parse().ok());
        match number {
            Some(_) => self.report.add_at(
                Code::QuotedScalar,
                value.place,
                format!("`{key}` is a string; it is read as a number"),
            ),
            None => self.ignore(key, value, "a number"),
        }
        number
    }

    /// Before 3.1, `exclusiveMinimum` is a boolean that changes what `minimum` means.
    fn bound(&mut self, key: &str, value: &Node, schema: &Node) {
        let exclusive = if matches!(key, "minimum" | "exclusiveMinimum") {
            "exclusiveMinimum"
        } else {
            "exclusiveMaximum"
        };
        if key == exclusive && value.as_bool().is_some() {
            return;
        }
        if let Some(bound) = self.number(key, value) {
            self.set(if schema.is_set(exclusive) { exclusive } else { key }, bound);
        }
    }

    fn length(&mut self, key: &str, value: &Node) {
        let Some(number) = self.number(key, value) else { return };
        // A float prints without a fraction if it has none.
        match number.as_u64().or_else(|| number.as_f64()?.to_string().parse().ok()) {
            Some(length) => self.set(key, length),
            None => self.ignore(key, value, "a whole number that is not negative"),
        }
    }

    fn choices(&mut self, list: &Node) {
        let Some(members) = list.as_list().filter(|members| !members.is_empty()) else {
            return self.ignore("enum", list, "a list with members");
        };
        if members.iter().any(Node::is_null) {
            add_type(&mut self.keywords, "null");
        }
        let coerced: Option<Vec<Value>> =
            members.iter().map(|member| coerce(&self.keywords, member)).collect();
        let Some(mut coerced) = coerced else {
            self.has_dropped_constraint = true;
            self.has_mistyped_enum = true;
            let message = "a member of this `enum` is not of the schema's type; both are accepted";
            return self.report.add_at(Code::MistypedEnum, list.place, message);
        };
        if members.iter().any(|member| !fits_type(&self.keywords, member)) {
            let message = "a member of this `enum` is not of the schema's type; it is converted";
            self.report.add_at(Code::MistypedEnum, list.place, message);
        }
        let mut seen = HashSet::new();
        coerced.retain(|member| seen.insert(member.to_string()));
        self.set("enum", coerced);
    }

    fn default(&mut self, value: &Node) {
        let coerced = coerce(&self.keywords, value);
        if !fits_type(&self.keywords, value) {
            let outcome = if coerced.is_some() { "converted" } else { "left out" };
            let message = format!("this `default` is not of the schema's type; it is {outcome}");
            self.report.add_at(Code::MistypedDefault, value.place, message);
        }
        if let Some(default) = coerced.filter(|default| is_presentable(default, MAX_DESCRIPTION_BYTES)) {
            self.set("default", default);
        }
    }

    fn example(&mut self, value: Option<&Node>) {
        let example = value.and_then(|value| coerce(&self.keywords, value));
        if let Some(example) = example.filter(|example| is_presentable(example, MAX_EXAMPLE_BYTES)) {
            self.set("examples", json!([example]));
        }
    }
}

/// Returns the type of JSON Schema that a name is, or that other languages' names for it mean.
fn standard_type(written: &str) -> Option<&'static str> {
    let standard = TYPES.into_iter().find(|name| written.eq_ignore_ascii_case(name));
    standard.or_else(|| match written.to_ascii_lowercase().as_str() {
        "file" | "binary" | "str" | "text" | "date" | "datetime" | "date-time" | "uuid" => Some("string"),
        "int" | "int32" | "int64" | "long" => Some("integer"),
        "float" | "double" | "decimal" => Some("number"),
        "bool" => Some("boolean"),
        "list" => Some("array"),
        "dict" | "map" => Some("object"),
        _ => None,
    })
}

/// Whether the value is of the schema's type, or the schema has none.
fn fits_type(schema: &Keywords, value: &Node) -> bool {
    let name = match &value.data {
        Data::Null => "null",
        Data::Bool(_) => "boolean",
        Data::Number(_) if has_type(schema, "number") => "number",
        Data::Number(number) if number.as_f64().is_some_and(|number| number.fract() == 0.0) => "integer",
        Data::Number(_) => "number",
        Data::String(_) => "string",
        Data::List(_) => "array",
        Data::Map(_) => "object",
    };
    !schema.contains_key("type") || has_type(schema, name)
}

/// Returns the value as the schema's type, if it is one or certainly stands for one.
fn coerce(schema: &Keywords, value: &Node) -> Option<Value> {
    if fits_type(schema, value) {
        return Some(value.to_value());
    }
    let data = match &value.data {
        // The parser has lost how a float was spelled: `1.10` may be a version.
        Data::Number(number) if number.is_f64() => return None,
        Data::Number(_) | Data::Bool(_) => Data::String(value.text()?.into()),
        Data::String(text) => {
            value.as_bool().map(Data::Bool).or_else(|| text.parse().ok().map(Data::Number))?
        }
        _ => return None,
    };
    let converted = Node { place: value.place, data };
    fits_type(schema, &converted).then(|| converted.to_value())
}

/// Whether a value is short, has nothing hidden in it, and has no member that a client would take for a reference.
pub(super) fn is_presentable(value: &Value, limit: usize) -> bool {
    let text = value.to_string();
    text.len() <= limit
        && !text.contains("\"$")
        && !text.contains("\\u00")
        && (text.is_ascii() || mark_invisible(&text) == text)
}
