//! Lists a document's operations, infers their risk, and selects those that become tools.
//!
//! This reads only as much of an operation as selecting it needs, so one that is left out costs little and
//! cannot fail the build.

mod extension;
mod index;
mod name;
mod path_key;
mod pattern_set;
mod risk;
mod select;

pub(crate) use index::{Operation, index};
pub(crate) use name::{Naming, fnv1a};
pub(crate) use path_key::{Constraint, PathKey};
pub(crate) use pattern_set::PatternSet;
pub(crate) use risk::Assessment;
pub(crate) use select::{
    Candidate, RawTool, Selection, pattern_for_tool_name, require_tools, select, was_name_excluded,
};
