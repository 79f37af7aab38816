//! Reads and applies the one dialect of JSON Schema that oas-mcp's compiler writes.
//!
//! ```
//! use oas_mcp_schema::Validator;
//! use serde_json::json;
//!
//! let validator = Validator::new(json!({"properties": {"page": {"type": "integer", "minimum": 1}}}))?;
//!
//! let mut value = json!({"page": "2"});
//! assert!(validator.coerce_and_validate(&mut value).is_ok());
//! assert_eq!(value, json!({"page": 2}));
//!
//! let violations = validator.validate(&json!({"page": 0})).unwrap_err();
//! assert_eq!(violations.to_string(), "- `page` must be at least 1");
//! # Ok::<(), String>(())
//! ```
//!
//! The dialect is a subset of draft 2020-12. It has no `oneOf`, each `$ref` names a shared definition, and a
//! definition never reaches itself without passing through a property or an item. [`Walker`] follows those
//! references, and [`View`] answers questions about a schema. Two keywords are our own, and require nothing of a
//! value: [`TAG`] and [`SUBTYPES`].
//!
//! This crate is outside semver: the compiler and the runtime pin its version.

mod coerce;
mod compare;
mod cursor;
mod evaluate;
mod example;
mod explain;
mod kind;
mod messages;
mod number;
mod outline;
mod rules;
mod unlisted;
mod validator;
mod view;
mod violation;
mod walk;

pub use example::NoExample;
pub use kind::{Kind, one_or_many, scalar_text};
pub use number::{exact_integer, expose_rounding, significant_digits, string_length};
pub use outline::{outline, outline_sentence};
pub use rules::SharedSchemas;
pub use unlisted::Unlisted;
pub use validator::{Validator, placeholder};
pub use view::View;
pub use violation::{Violation, Violations};
pub use walk::{Definition, Definitions, SUBTYPES, SubschemaShape, TAG, Walker, branches, subschemas};
