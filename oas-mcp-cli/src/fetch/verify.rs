//! Asks the compiler whether an answer is a document worth keeping.

use oas_mcp_build::front::{self, Options, Source};
use oas_mcp_build::{Error, Risk};

use crate::cache;

/// The diagnostics which say that an answer is no API description at all.
const NOT_A_DOCUMENT: [&str; 3] = ["syntax", "not-openapi", "no-tools"];
/// The diagnostics which blame a part of the document. YAML that was cut short often parses, and then gets these.
const BROKEN_PART: [&str; 9] = [
    "dangling-reference",
    "outside-reference",
    "reference-loop",
    "lost-input",
    "bad-path",
    "bad-operation",
    "bad-parameter",
    "bad-body",
    "bad-schema",
];

/// Returns the compiler's message if the document is at fault. A fault in the options or the policy is not the
/// document's, and neither is one in a part that the options leave out.
pub(super) fn document(source: &Source, options: &Options) -> Result<(), String> {
    // The table is kept, so that whoever serves the document need not compile it again.
    let Err(error) = cache::compile(source, options.clone()) else { return Ok(()) };
    blame(&error, &BROKEN_PART)?;

    // A broken policy stops the compiler before it reads the document, so the document is also tried alone.
    let mut everything = Options::default();
    everything.allow = Some(Risk::Destructive);
    match front::compile(source, &everything) {
        Ok(_) => Ok(()),
        Err(error) => blame(&error, &NOT_A_DOCUMENT),
    }
}

/// Fails with the message of the first diagnostic that has one of these codes.
fn blame(error: &Error, codes: &[&str]) -> Result<(), String> {
    let found =
        error.diagnostics().iter().find(|found| found.code().is_some_and(|code| codes.contains(&code)));
    found.map_or(Ok(()), |found| Err(found.message().to_owned()))
}
