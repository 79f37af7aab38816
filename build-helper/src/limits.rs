//! The bounds that keep any input from exhausting memory, time or the stack. `docs/documents.md` lists them.

/// All files together, and again all strings after YAML aliases are expanded.
pub const MAX_DOCUMENT_BYTES: usize = 128 << 20;
/// All files together, after YAML aliases are expanded.
pub(crate) const MAX_NODES: usize = 4_000_000;
/// The limit of both parsers.
pub(crate) const MAX_NESTING: usize = 128;
pub(crate) const MAX_FILES: usize = 10_000;
/// References that lead straight to other references.
pub(crate) const MAX_REFERENCE_CHAIN: usize = 32;
/// Shared schemas on the shortest way from an operation to any one of them.
pub(crate) const MAX_REFERENCE_DEPTH: usize = 128;
/// Schemas in all the tools' inputs, a shared one counted once.
pub(crate) const MAX_SCHEMAS: usize = 500_000;
pub(crate) const MAX_OPERATIONS: usize = 100_000;
/// All the text in the table.
pub(crate) const MAX_TABLE_BYTES: usize = 128 << 20;
