//! Checks a call's arguments against the tool's full schema, after mending what models commonly get wrong.

mod coerce;
mod exact;
mod explain;
mod guide;
mod judge;
mod rules;
mod wording;

use guide::Guide;
use judge::Judge;
use oas_mcp_table::Tool;
use rules::Rules;
use serde_json::Value;

use crate::schema::{self, Library};
use crate::server::Entry;
use crate::typed::Object;
use crate::{Failure, FailureKind};

pub(crate) struct Checker {
    tool: &'static Tool,
    schema: Value,
    rules: Rules,
    stand_ins: Object,
}

impl Checker {
    pub fn of(Entry { api, index, tool }: Entry<'_>) -> Result<&Self, Failure> {
        let built = api.prepared[index]
            .checker
            .get_or_init(|| Box::new(Self::new(&api.library, tool, &api.filled_arguments(tool))));
        (**built).as_ref().map_err(|cause| {
            Failure::of(
                FailureKind::Internal,
                format!("Nothing was sent, because this tool's schema cannot be used: {cause}"),
            )
        })
    }

    pub fn new(library: &Library, tool: &'static Tool, filled: &[&str]) -> Result<Self, String> {
        let schema = library.self_contained(schema::root(tool, filled));
        let rules = Rules::new(&schema)?;
        let mut stand_ins = Object::new();
        if !filled.is_empty() {
            let whole = library.self_contained(schema::root(tool, &[]));
            stand_ins
                .extend(filled.iter().map(|name| ((*name).to_owned(), Guide::new(&whole).stand_in(name))));
        }
        Ok(Self { tool, schema, rules, stand_ins })
    }

    /// What a hook's struct holds for each argument that the server fills: null if it is optional, or else an
    /// empty value of its type.
    pub fn stand_ins(&self) -> &Object {
        &self.stand_ins
    }

    pub fn check(&self, mut arguments: Object) -> Result<Object, Failure> {
        arguments.retain(|name, value| !value.is_null() || !self.null_means_absent(name));
        let mut arguments = Value::Object(arguments);
        if coerce::has_whole_float(&arguments) || Judge::new(&self.rules).verdict(&arguments) != Some(true) {
            let mut faults = coerce::coerce(&mut arguments, &Guide::new(&self.schema));
            faults.extend(explain::faults(&self.rules, &self.schema, &arguments));
            if !faults.is_empty() {
                return Err(explain::failure(&faults));
            }
        }
        let arguments = if let Value::Object(arguments) = arguments { arguments } else { Object::new() };
        crate::curated::check(self.tool.curation, &arguments).map(|()| arguments)
    }

    /// Models write null for what they mean to leave out. Only a required body can be null itself.
    fn null_means_absent(&self, name: &str) -> bool {
        let is_required = || {
            self.schema["required"]
                .as_array()
                .is_some_and(|required| required.iter().any(|other| other == name))
        };
        self.tool.params.iter().any(|param| param.argument == name)
            || name == "body" && self.tool.body.is_some() && !is_required()
    }
}
