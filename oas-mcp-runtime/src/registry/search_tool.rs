//! The tools that stand in for the generated ones when there are too many to list.

use oas_mcp_table::Risk;

#[derive(Clone, Copy)]
pub(crate) enum SearchTool {
    Search,
    Describe,
    /// Calls any generated tool whose risk is at most this.
    Call(Risk),
}

impl SearchTool {
    pub const ALL: [Self; 5] = [
        Self::Search,
        Self::Describe,
        Self::Call(Risk::Read),
        Self::Call(Risk::Write),
        Self::Call(Risk::Destructive),
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Search => "search_tools",
            Self::Describe => "describe_tool",
            Self::Call(Risk::Read) => "call_read_tool",
            Self::Call(Risk::Write) => "call_write_tool",
            Self::Call(Risk::Destructive) => "call_destructive_tool",
        }
    }

    /// Returns the names of the arguments that the tool takes.
    pub fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Search => &["query", "limit"],
            Self::Describe => &["name", "path"],
            Self::Call(_) => &["name", "arguments"],
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }
}
