use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use oas_mcp_table::Tool;

use crate::api::Api;
use crate::hooks::Hook;
use crate::mcp::Handwritten;
use crate::settings::ServerSettings;
use crate::text::{abridged, nearest};
use crate::typed::{Object, into_arguments};
use crate::{Arguments, Caller, Error, Failure, FailureKind, Reply, ServerBuilder, call};

/// An MCP server, and a client of its APIs. It is cheap to clone, and is an [`rmcp::ServerHandler`].
///
/// ```no_run
/// # mod api { oas_mcp_runtime::include_openapi!("doc/pets.yaml"); }
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// let server = api::server().env().build()?;
/// let pet: oas_mcp_runtime::serde_json::Value = server.call(api::GetPetById { pet_id: 7 }).await?.json()?;
/// server.run().await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Server(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    pub apis: Vec<Api>,
    pub settings: ServerSettings,
    pub hooks: Vec<Hook>,
    pub handwritten: Vec<Handwritten>,
    /// The index of each generated tool's API, and its own index there.
    by_name: HashMap<&'static str, (usize, usize)>,
}

/// A generated tool, with its API.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'s> {
    pub api: &'s Api,
    pub index: usize,
    pub tool: &'static Tool,
}

impl Server {
    pub(crate) fn new(builder: ServerBuilder) -> Result<Self, Error> {
        let ServerBuilder { apis, settings, hooks, handwritten, .. } = builder;
        let mut by_name = HashMap::with_capacity(apis.iter().map(|api| api.table.tools.len()).sum());
        for (number, api) in apis.iter().enumerate() {
            for (index, tool) in api.table.tools.iter().enumerate() {
                if by_name.insert(tool.name, (number, index)).is_some() {
                    return Err(Self::clash(tool.name));
                }
            }
        }
        let mut others = HashSet::new();
        for tool in handwritten.iter().flat_map(|set| &set.tools) {
            if by_name.contains_key(&*tool.name) || !others.insert(&tool.name) {
                return Err(Self::clash(&tool.name));
            }
        }
        for (hook, name) in hooks.iter().filter_map(|hook| Some((hook, hook.tool?))) {
            let applies =
                |&(api, index): &(usize, usize)| hook.applies(apis[api].table, &apis[api].table.tools[index]);
            if !by_name.get(name).is_some_and(applies) {
                return Err(Error::new(format!(
                    "a hook is for `{name}`, which is not a tool of the builder that got it"
                )));
            }
        }
        let apis = apis.into_iter().map(|plan| Api::new(plan, &settings)).collect::<Result<_, _>>()?;
        Ok(Self(Arc::new(Inner { apis, settings, hooks, handwritten, by_name })))
    }

    pub(crate) fn clash(name: &str) -> Error {
        Error::new(format!(
            "two tools are named `{name}`; compile a document with a `prefix` to keep them apart"
        ))
    }

    /// Calls a tool from Rust, through the same checks and hooks as a model's call.
    ///
    /// # Errors
    /// Whatever a model would get as a tool error.
    pub async fn call<A: Arguments>(&self, arguments: A) -> Result<Reply, Failure> {
        let entry = self.entry(A::TOOL)?;
        let mut arguments = into_arguments(arguments);
        // The struct has a field for each, since it was made before any header was configured.
        let filled = entry.api.filled_arguments(entry.tool);
        arguments.retain(|name, _| !filled.contains(&name.as_str()));
        call::call(&self.0, entry, arguments, Caller::default()).await
    }

    /// Calls a generated tool by name, as this caller.
    ///
    /// # Errors
    /// Whatever a model would get as a tool error, or [`FailureKind::UnknownTool`].
    pub async fn call_json(&self, tool: &str, arguments: Object, caller: Caller) -> Result<Reply, Failure> {
        call::call(&self.0, self.entry(tool)?, arguments, caller).await
    }

    pub(crate) fn find(&self, name: &str) -> Option<Entry<'_>> {
        let &(api, index) = self.0.by_name.get(name)?;
        let api = &self.0.apis[api];
        Some(Entry { api, index, tool: &api.table.tools[index] })
    }

    pub(crate) fn entry(&self, name: &str) -> Result<Entry<'_>, Failure> {
        self.find(name).ok_or_else(|| {
            let near =
                nearest(name, self.0.by_name.keys().copied()).map(|near| format!(" Did you mean `{near}`?"));
            let message = format!("There is no tool `{}`.{}", abridged(name, 128), near.unwrap_or_default());
            Failure::of(FailureKind::UnknownTool, message)
        })
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.0.apis.iter().flat_map(|api| {
            api.table.tools.iter().enumerate().map(move |(index, tool)| Entry { api, index, tool })
        })
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("tools", &self.0.by_name.len()).finish_non_exhaustive()
    }
}
