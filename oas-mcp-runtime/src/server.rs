use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::{Arc, OnceLock};

use oas_mcp_table::{Subject, Tool};

use crate::access::Rules;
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
    pub rules: Rules,
    #[cfg(feature = "oauth")]
    pub issuer: Option<Arc<crate::issuer::Issuer>>,
    #[cfg(feature = "confirm")]
    pub confirmer: Option<crate::mcp::Confirmer>,
    pub is_searched: OnceLock<bool>,
    pub index: OnceLock<crate::search::Index>,
    /// The index of each generated tool's API, and its own index there. Start-up does without it.
    by_name: OnceLock<HashMap<&'static str, (usize, usize)>>,
}

/// What each API needs of its server, before that exists.
pub(crate) struct Shared<'s> {
    pub settings: &'s ServerSettings,
    #[cfg(feature = "oauth")]
    pub issuer: Option<Arc<crate::issuer::Issuer>>,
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
        let ServerBuilder { apis, settings, hooks, handwritten, access, .. } = builder;
        crate::settings::require_features(&settings, &apis)?;
        let tools = || apis.iter().flat_map(|api| api.table.tools.iter().map(|tool| (api.table, tool)));
        // Within one table, the compiler has kept the names apart.
        if apis.len() + handwritten.len() > 1 {
            let others = handwritten.iter().flat_map(|set| &set.tools).map(|tool| &*tool.name);
            let mut seen = HashSet::new();
            if let Some(name) =
                tools().map(|(_, tool)| tool.name).chain(others).find(|name| !seen.insert(*name))
            {
                return Err(Self::clash(name));
            }
        }
        for (hook, name) in hooks.iter().filter_map(|hook| Some((hook, hook.tool?))) {
            if !tools().any(|(table, tool)| tool.name == name && hook.applies(table, tool)) {
                return Err(Error::new(format!(
                    "a hook is for `{name}`, which is not a tool of the builder that got it"
                )));
            }
        }
        let generated = tools().map(|(_, tool)| {
            (
                Subject {
                    names: vec![tool.name],
                    method: tool.method,
                    path: tool.path,
                    tags: tool.tags.to_vec(),
                },
                tool.risk,
            )
        });
        let rules = if access.is_empty() {
            Rules::default()
        } else {
            Rules::new(
                access,
                &generated.chain(handwritten.iter().flat_map(Handwritten::subjects)).collect::<Vec<_>>(),
            )?
        };
        let shared = Shared {
            settings: &settings,
            #[cfg(feature = "oauth")]
            issuer: crate::issuer::Issuer::new(&settings)?,
        };
        let server = Self(Arc::new(Inner {
            apis: apis.into_iter().map(|plan| Api::new(plan, &shared)).collect::<Result<_, _>>()?,
            #[cfg(feature = "oauth")]
            issuer: shared.issuer,
            #[cfg(feature = "confirm")]
            confirmer: crate::mcp::Confirmer::new(&settings)?,
            settings,
            hooks,
            handwritten,
            rules,
            is_searched: OnceLock::new(),
            index: OnceLock::new(),
            by_name: OnceLock::new(),
        }));
        let hidden = server
            .0
            .handwritten
            .iter()
            .flat_map(|set| &set.tools)
            .find(|tool| crate::mcp::Fixed::named(&server, &tool.name).is_some());
        match hidden {
            Some(tool) => Err(Error::new(format!(
                "the hand-written tool `{}` has the name of one that search needs; rename it",
                tool.name
            ))),
            None => Ok(server),
        }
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
        let entry = self.entry_for(A::TOOL, &Caller::default())?;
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
        call::call(&self.0, self.entry_for(tool, &caller)?, arguments, caller).await
    }

    pub(crate) fn find(&self, name: &str) -> Option<Entry<'_>> {
        let by_name = self.0.by_name.get_or_init(|| {
            let tables = self.0.apis.iter().map(|api| api.table).enumerate();
            tables
                .flat_map(|(api, table)| {
                    table.tools.iter().enumerate().map(move |(index, tool)| (tool.name, (api, index)))
                })
                .collect()
        });
        let &(api, index) = by_name.get(name)?;
        let api = &self.0.apis[api];
        Some(Entry { api, index, tool: &api.table.tools[index] })
    }

    /// A name that is no tool's is answered with the nearest of those that the caller may use.
    pub(crate) fn entry_for(&self, name: &str, caller: &Caller) -> Result<Entry<'_>, Failure> {
        self.find(name).ok_or_else(|| {
            let near = nearest(name, self.entries_for(caller).map(|entry| entry.tool.name))
                .map(|near| format!(" Did you mean `{near}`?"));
            let message = format!("There is no tool `{}`.{}", abridged(name, 128), near.unwrap_or_default());
            Failure::of(FailureKind::UnknownTool, message)
        })
    }

    /// By its position among [`entries`](Self::entries).
    pub(crate) fn entry_at(&self, mut index: usize) -> Option<Entry<'_>> {
        for api in &self.0.apis {
            match api.table.tools.get(index) {
                Some(tool) => return Some(Entry { api, index, tool }),
                None => index -= api.table.tools.len(),
            }
        }
        None
    }

    pub(crate) fn entries_for(&self, caller: &Caller) -> impl Iterator<Item = Entry<'_>> {
        self.entries().filter(|entry| self.0.rules.permit(caller, entry.tool.name))
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.0.apis.iter().flat_map(|api| {
            api.table.tools.iter().enumerate().map(move |(index, tool)| Entry { api, index, tool })
        })
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("tools", &self.entries().count()).finish_non_exhaustive()
    }
}
