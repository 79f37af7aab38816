//! Checks a call's arguments against the tool's full schema, after correcting what models commonly get wrong.

use oas_mcp_schema::{NoExample, Unlisted, Validator, View, Violations, placeholder};
use oas_mcp_table::text::abridged;
use oas_mcp_table::{Risk, Table, Tool};
use serde_json::Value;

use super::library::{Library, root};
use crate::types::{Failure, FailureKind, Object};

/// The formats that no empty string has. Formats are not enforced, so their schemas take one all the same.
const NEVER_EMPTY: [&str; 10] =
    ["date", "date-time", "time", "duration", "uuid", "email", "uri", "url", "int32", "int64"];

pub(crate) struct ArgumentValidator {
    tool: &'static Tool,
    validator: Validator,
    placeholders: Object,
}

impl ArgumentValidator {
    /// The server fills the arguments in `filled`, so a caller cannot give them. An error names the schema's flaw.
    pub fn new(library: &Library, tool: &'static Tool, filled: &[&str]) -> Result<Self, String> {
        let validator = library.validator(root(tool, filled))?;
        let mut placeholders = Object::new();
        if !filled.is_empty() {
            let whole = root(tool, &[]);
            placeholders
                .extend(filled.iter().map(|name| ((*name).to_owned(), placeholder(&whole, library, name))));
        }
        Ok(Self { tool, validator, placeholders })
    }

    /// Returns what a hook's struct holds for each argument that the server fills. That is null if the argument is
    /// optional, and otherwise an empty value of its type.
    pub fn placeholders(&self) -> &Object {
        &self.placeholders
    }

    /// Returns the arguments as they are to be sent, or a failure that names everything wrong with them. The
    /// values at the `undocumented` paths are left for the API to judge. It adds to `notes` what a caller may not expect.
    pub fn validate(
        &self,
        mut arguments: Object,
        undocumented: &[String],
        notes: &mut Vec<String>,
    ) -> Result<Object, Failure> {
        arguments.retain(|name, value| !self.means_absent(name, value));
        let mut arguments = Value::Object(arguments);
        let stringified = self
            .validator
            .coerce_and_validate_except(&mut arguments, undocumented)
            .map_err(|found| invalid(&found))?;
        // A parameter is text either way.
        if stringified.contains("body") {
            notes.push(
                "A number in the body was sent as a string, because the tool's schema asks for one."
                    .to_owned(),
            );
        }
        Ok(into_members(arguments))
    }

    /// Returns the arguments as they are to be sent, and how they break the schema.
    pub fn validate_leniently(&self, mut arguments: Object) -> Result<(Object, Option<Violations>), Failure> {
        arguments.retain(|name, value| !self.means_absent(name, value));
        let mut arguments = Value::Object(arguments);
        // In a body, an integer may be right although the document says string.
        let violations = self
            .validator
            .coerce_leniently(&mut arguments, &["body".to_owned()])
            .map_err(|found| invalid(&found))?;
        Ok((into_members(arguments), violations))
    }

    /// The validator of the whole input schema.
    pub fn inner(&self) -> &Validator {
        &self.validator
    }

    /// Returns the schema of an argument that a caller may give.
    pub fn argument(&self, name: &str) -> Option<View<'_>> {
        self.validator.property(name)
    }

    /// Returns a note on the body's fields that its schema does not list. Most APIs ignore those in silence.
    pub fn note_on_unlisted_fields(&self, arguments: &Object) -> Option<String> {
        let fields = describe_unlisted("body.", self.validator.unlisted_in("body", arguments.get("body")?))?;
        Some(format!("Sent, but not in the tool's schema, so the API may have ignored it: {fields}."))
    }

    pub fn is_valid(&self, arguments: &Value) -> bool {
        self.validator.is_valid(arguments)
    }

    /// Forms and models fill what they mean to leave out with `""`. In a write that may mean "clear it", so only a read
    /// drops one.
    fn means_absent(&self, name: &str, value: &Value) -> bool {
        if value.is_null() {
            return self.null_means_absent(name);
        }
        let is_never_empty =
            |view: &View<'_>| view.text("format").is_some_and(|format| NEVER_EMPTY.contains(&format));
        *value == ""
            && self.tool.risk == Risk::Read
            && !self.validator.requires(name)
            && (self.argument(name))
                .is_some_and(|view| !self.validator.takes_in(name, value) || view.any_branch(&is_never_empty))
    }

    /// Models write null for what they mean to leave out. Only a required body can be null itself.
    fn null_means_absent(&self, name: &str) -> bool {
        self.tool.params.iter().any(|param| param.argument == name)
            || name == "body" && self.tool.body.is_some() && !self.validator.requires(name)
    }
}

fn into_members(arguments: Value) -> Object {
    let Value::Object(members) = arguments else { unreachable!("coercion changes only scalars") };
    members
}

pub(crate) fn invalid(violations: &Violations) -> Failure {
    let lead = "Nothing was sent, because the arguments are not valid. Correct these and call again:";
    Failure::of(FailureKind::Arguments, format!("{lead}\n{violations}"))
}

/// Lists the members with `prefix` before each path, if there are any.
pub(super) fn describe_unlisted(prefix: &str, unlisted: Vec<Unlisted>) -> Option<String> {
    let describe = |Unlisted { path, nearest }| match nearest {
        Some(nearest) => format!("`{prefix}{}` (did you mean `{nearest}`?)", abridged(&path, 100)),
        None => format!("`{prefix}{}`", abridged(&path, 100)),
    };
    let fields: Vec<String> = unlisted.into_iter().map(describe).collect();
    (!fields.is_empty()).then(|| fields.join(", "))
}

/// Prepares every tool's argument check, as its first call would, and returns each failure with the tool's name.
pub fn build_validators(table: &'static Table) -> Vec<(&'static str, String)> {
    let library = Library::new(table, false);
    let failure_of =
        |tool: &'static Tool| Some((tool.name, ArgumentValidator::new(&library, tool, &[]).err()?));
    table.tools.iter().filter_map(failure_of).collect()
}

/// Looks for arguments that each tool takes, and for a value of each optional one. Returns each search that failed, with the
/// tool's name and whether it leaves the tool with no call at all.
pub fn find_uncallable(table: &'static Table) -> Vec<(&'static str, NoExample, bool)> {
    let library = Library::new(table, false);
    let mut failures = Vec::new();
    for tool in table.tools {
        let root = root(tool, &[]);
        let names: Vec<String> =
            root["properties"].as_object().into_iter().flat_map(Object::keys).cloned().collect();
        let Ok(validator) = library.validator(root) else { continue };
        if let Err(failure) = validator.example(None) {
            failures.push((tool.name, failure, true));
            continue;
        }
        let optional = names.iter().filter(|name| !validator.requires(name));
        failures.extend(
            optional.filter_map(|name| Some((tool.name, validator.example(Some(name)).err()?, false))),
        );
    }
    failures
}
