//! Finds a tool by its name, by its position or by plain words.

use std::collections::{HashMap, HashSet};
use std::ptr;
use std::sync::OnceLock;

use oas_mcp_table::run::Expose;
use oas_mcp_table::text::{abridged, nearest, split_words};
use oas_mcp_table::{Reason, Skipped, Table};
use rmcp::model::Tool;

use super::handwritten::{self, Handwritten, HandwrittenTool};
use super::schemas::{ListedSchemas, SchemaCache};
use super::search_tool::SearchTool;
use crate::call::{Access, AccessRules, Api, ApiTool, ToolSummary};
use crate::config::ServerConfig;
use crate::schema::InputSchema;
use crate::search::{Index, Target};
use crate::types::{Audience, Caller, Error, Failure, FailureKind};

/// A generated tool's position is its place among those of all the APIs, in order.
pub(crate) struct Registry {
    /// The server's APIs. There is at least one.
    pub apis: Vec<Api>,
    pub rules: AccessRules,
    handwritten: Vec<Handwritten>,
    expose: Expose,
    max_tools: usize,
    audience: Audience,
    // The rest is filled when it is first needed, so that a server starts at once.
    schemas: SchemaCache,
    positions: OnceLock<HashMap<&'static str, usize>>,
    is_searched: OnceLock<bool>,
    index: OnceLock<Index>,
}

/// A tool of any kind.
#[derive(Clone, Copy)]
pub(crate) enum Registered<'r> {
    Generated(ApiTool<'r>),
    Handwritten(HandwrittenTool<'r>),
    Search(SearchTool),
}

/// What a search has found, best first.
#[derive(Default)]
pub(crate) struct Found<'r> {
    /// Each tool, with the argument of another that its reply supplies.
    pub tools: Vec<(ApiTool<'r>, Option<&'static str>)>,
    /// The operations that would fit better than the tools, but are above `allow`.
    pub switched_off: Vec<&'static Skipped>,
}

impl Registry {
    /// The tools must have passed [`require_distinct_names`].
    pub fn new(
        apis: Vec<Api>,
        handwritten: Vec<Handwritten>,
        access: Vec<Access>,
        hidden: HashSet<&'static str>,
        ServerConfig { options, audience, .. }: &ServerConfig,
    ) -> Result<Self, Error> {
        let mut registry = Self {
            schemas: SchemaCache::new(apis.iter().map(|api| api.table.tools.len()).sum(), options.schemas),
            apis,
            rules: AccessRules::default(),
            handwritten,
            expose: options.expose,
            max_tools: options.max_tools,
            audience: *audience,
            positions: OnceLock::new(),
            is_searched: OnceLock::new(),
            index: OnceLock::new(),
        };
        registry.rules = AccessRules::new(access, hidden, registry.summaries())?;
        registry.rules.allows_scripts = options.scripts;
        registry.refuse_hidden_by_search()?;
        Ok(registry)
    }

    /// Finds a tool that a client may name, which a hidden one is not.
    pub fn find(&self, name: &str) -> Option<Registered<'_>> {
        let handwritten = self.find_handwritten(name).map(Registered::Handwritten);
        handwritten
            .or_else(|| self.find_search_tool(name).map(Registered::Search))
            .or_else(|| self.find_generated(name).map(Registered::Generated))
    }

    /// Whether a generated or a hand-written tool has this name.
    #[cfg(feature = "cli")]
    pub fn is_taken(&self, name: &str) -> bool {
        self.find_generated(name).is_some() || self.find_handwritten(name).is_some()
    }

    pub fn find_handwritten(&self, name: &str) -> Option<HandwrittenTool<'_>> {
        self.handwritten.iter().find_map(|router| {
            let definition = router.tools.iter().find(|tool| tool.name == name)?;
            Some(HandwrittenTool { router, definition, options: &self.apis[router.api].options })
        })
    }

    /// Finds a generated tool that is not hidden.
    pub fn find_generated(&self, name: &str) -> Option<ApiTool<'_>> {
        self.find_even_if_hidden(name).filter(|_| !self.rules.hides(name))
    }

    fn find_even_if_hidden(&self, name: &str) -> Option<ApiTool<'_>> {
        let positions = self
            .positions
            .get_or_init(|| self.generated().map(|tool| tool.definition.name).zip(0..).collect());
        self.at(*positions.get(name)?)
    }

    pub fn require_generated(&self, name: &str, caller: &Caller) -> Result<ApiTool<'_>, Failure> {
        let tool = self.find_even_if_hidden(name).filter(|_| !self.rules.hides_from(caller, name));
        tool.ok_or_else(|| self.unknown_tool(name, caller))
    }

    /// Makes the failure for a name that is no generated tool's. It suggests only a tool that the caller may use.
    pub fn unknown_tool(&self, name: &str, caller: &Caller) -> Failure {
        let handwritten = self.handwritten().map(|tool| &*tool.name);
        let mut known: Vec<&str> = handwritten.filter(|other| self.rules.permit(caller, other)).collect();
        if known.contains(&name) {
            return Failure::of(
                FailureKind::UnknownTool,
                format!(
                    "`{name}` is not the API's own; call it directly, outside any script or search tool."
                ),
            );
        }
        if let Some(skipped) = self.find_switched_off(name, caller) {
            return Failure::of(
                FailureKind::UnknownTool,
                format!("`{name}` exists, but is switched off: {}.", self.what_to_allow(skipped)),
            );
        }
        known.extend(self.generated_for(caller).map(|tool| tool.definition.name));
        let suggestion = with_same_words(name, &known)
            .or_else(|| nearest(name, known))
            .map(|near| format!(" Did you mean `{near}`?"))
            .unwrap_or_default();
        Failure::of(
            FailureKind::UnknownTool,
            format!("There is no tool `{}`.{suggestion}", abridged(name, 128)),
        )
    }

    /// Tells a model what would switch an operation on.
    pub fn what_to_allow(&self, skipped: &Skipped) -> String {
        let risk = skipped.reason.needs().unwrap_or_default();
        let or_reads = if skipped.reason == Reason::SeemsToRead {
            ", or name it in `reads` if it only reads"
        } else {
            ""
        };
        match self.audience {
            Audience::CommandLine => format!("the user must set allow = {risk} (`--allow {risk}`){or_reads}"),
            Audience::Library => format!("the server's developer must set allow = {risk}{or_reads}"),
        }
    }

    pub fn generated(&self) -> impl Iterator<Item = ApiTool<'_>> {
        self.apis.iter().flat_map(|api| (0..api.table.tools.len()).map(|index| api.tool(index)))
    }

    /// Returns the generated tools that are not hidden.
    pub fn offered(&self) -> impl Iterator<Item = ApiTool<'_>> {
        self.generated().filter(|tool| !self.rules.hides(tool.definition.name))
    }

    /// Returns the generated tools that this caller may use.
    pub fn generated_for(&self, caller: &Caller) -> impl Iterator<Item = ApiTool<'_>> {
        self.generated().filter(|tool| self.rules.permit(caller, tool.definition.name))
    }

    pub fn handwritten(&self) -> impl Iterator<Item = &Tool> {
        self.handwritten.iter().flat_map(|router| &router.tools)
    }

    /// Returns what matches the query, of all that this caller may use or know of. An exact name comes first.
    pub fn search(&self, query: &str, caller: &Caller) -> Found<'_> {
        let index = self.index.get_or_init(|| Index::new(self.apis.iter().map(|api| api.table)));
        let may_use = |tool: &ApiTool<'_>| self.rules.permit(caller, tool.definition.name);
        let name = query.trim();
        let mut found = Found::default();
        found.tools.extend(self.find_generated(name).filter(may_use).map(|tool| (tool, None)));
        found.switched_off.extend(self.find_switched_off(name, caller));
        let is_visible = |target| match target {
            Target::Tool(position) => self.at(position).as_ref().is_some_and(may_use),
            Target::SwitchedOff(skipped) => self.may_know_of(skipped, caller),
        };
        for hit in index.search(query, is_visible) {
            match hit.target {
                Target::Tool(position) => {
                    let tool = self.at(position).filter(|tool| tool.definition.name != name);
                    found.tools.extend(tool.map(|tool| (tool, hit.supplies)));
                }
                Target::SwitchedOff(skipped) if skipped.name != name => found.switched_off.push(skipped),
                Target::SwitchedOff(_) => {}
            }
        }
        found
    }

    /// Whether clients get the search tools in place of the generated ones. This does not depend on the caller, so
    /// that every caller and every replica agrees.
    pub fn is_searched(&self) -> bool {
        *self.is_searched.get_or_init(|| {
            let bytes = || self.offered().map(|tool| self.schemas_of(tool).tool_bytes).sum();
            needs_search(self.expose, self.max_tools, self.offered().count(), bytes)
        })
    }

    /// Whether `describe_tool` stands beside the listed tools, because one of them has a part that is not listed.
    /// `Expose::Tools` asks for the API's tools and no other.
    pub fn describes_parts(&self) -> bool {
        let name = SearchTool::Describe.name();
        self.expose == Expose::Auto
            && !self.is_searched()
            && self.offered().any(|tool| self.schemas_of(tool).is_partial)
            && self.find_handwritten(name).is_none()
            && self.find_generated(name).is_none()
    }

    /// Returns the part of a tool's input schema that a path leads to.
    pub fn part_of_input(&self, tool: ApiTool<'_>, path: &str) -> Result<InputSchema, Failure> {
        self.schemas.part(tool, path)
    }

    pub fn schemas_of(&self, tool: ApiTool<'_>) -> &ListedSchemas {
        let earlier_apis = self.apis.iter().take_while(|api| !ptr::eq(*api, tool.api));
        let position = earlier_apis.map(|api| api.table.tools.len()).sum::<usize>() + tool.index;
        self.schemas.get(position, tool)
    }

    fn at(&self, mut position: usize) -> Option<ApiTool<'_>> {
        for api in &self.apis {
            if position < api.table.tools.len() {
                return Some(api.tool(position));
            }
            position -= api.table.tools.len();
        }
        None
    }

    fn find_switched_off(&self, name: &str, caller: &Caller) -> Option<&'static Skipped> {
        let mut skipped = self.apis.iter().flat_map(|api| api.table.skipped);
        skipped.find(|skipped| skipped.name == name && self.may_know_of(skipped, caller))
    }

    /// A caller hears of an operation that is left out only if a higher `allow` would give it to them.
    fn may_know_of(&self, skipped: &Skipped, caller: &Caller) -> bool {
        skipped.reason.needs().is_some_and(|risk| self.rules.permit_any_of(caller, risk))
    }

    fn find_search_tool(&self, name: &str) -> Option<SearchTool> {
        SearchTool::named(name).filter(|tool| {
            self.is_searched() || matches!(tool, SearchTool::Describe) && self.describes_parts()
        })
    }

    fn summaries(&self) -> impl Iterator<Item = ToolSummary<'_>> {
        let generated = self.generated().map(|tool| ToolSummary::of(tool.definition));
        generated.chain(self.handwritten().map(handwritten::summary))
    }

    fn refuse_hidden_by_search(&self) -> Result<(), Error> {
        match self.handwritten().find(|tool| self.find_search_tool(&tool.name).is_some()) {
            Some(tool) => Err(Error::settings(format!(
                "the hand-written tool `{}` has the name of one that search needs; rename it",
                tool.name
            ))),
            None => Ok(()),
        }
    }
}

/// Whether clients get the search tools in place of this many generated ones. `bytes` measures their list, which may
/// have 100 KB for each 64 tools that `max_tools` allows, and never has to be smaller than that.
pub(crate) fn needs_search(
    expose: Expose,
    max_tools: usize,
    tools: usize,
    bytes: impl FnOnce() -> usize,
) -> bool {
    const TOOLS: usize = 64;
    const BYTES: usize = 100_000;
    match expose {
        Expose::Auto => tools > max_tools || bytes() > max_tools.max(TOOLS).saturating_mul(BYTES) / TOOLS,
        chosen => chosen == Expose::Search,
    }
}

pub(crate) fn require_distinct_names(tables: &[&Table], handwritten: &[Handwritten]) -> Result<(), Error> {
    // Within one table, the compiler has kept the names apart.
    if tables.len() + handwritten.len() == 1 {
        return Ok(());
    }
    let generated = tables.iter().flat_map(|table| table.tools).map(|tool| tool.name);
    let handwritten = handwritten.iter().flat_map(|router| &router.tools).map(|tool| &*tool.name);
    let mut seen = HashSet::new();
    for name in generated.chain(handwritten) {
        if !seen.insert(name) {
            return Err(name_clash(name));
        }
    }
    Ok(())
}

pub(crate) fn name_clash(name: &str) -> Error {
    Error::settings(format!(
        "two tools are named `{name}`; compile a document with a `prefix` to keep them apart"
    ))
}

/// Returns the name that has all the words of `wanted` and the fewest others, as `issueCreateIssue` has for
/// `createIssue`. One word says too little.
fn with_same_words<'n>(wanted: &str, names: &[&'n str]) -> Option<&'n str> {
    let words_of = |name: &str| -> HashSet<String> {
        split_words(name).iter().map(|word| word.trim_end_matches('s').to_owned()).collect()
    };
    let wanted_words = words_of(wanted);
    if wanted_words.len() < 2 {
        return None;
    }
    (names.iter().map(|name| (words_of(name), *name)))
        .filter(|(words, _)| words.is_superset(&wanted_words))
        .min_by_key(|(words, name)| (words.len(), name.len().abs_diff(wanted.len())))
        .map(|(_, name)| name)
}
