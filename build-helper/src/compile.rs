//! The pipeline that all three fronts call.

use std::fmt;
use std::path::PathBuf;

use oas_mcp_table::Table;
use proc_macro2::TokenStream;

use crate::diagnostic::{self, Diagnostic, Finding, Report};
use crate::load::{self, Files, Source};
use crate::lower::{self, Lowered};
use crate::options::Options;
use crate::select::{self, Naming};
use crate::{audit, emit, index};

/// A document that compiled.
pub struct Compiled {
    lowered: Lowered,
    types: bool,
    warnings: Vec<Diagnostic>,
    files: Vec<PathBuf>,
}

impl Compiled {
    /// The table. Its contents are never freed.
    pub fn table(&self) -> Table {
        self.lowered.table
    }

    /// One for each kind of warning.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Every file that was read, relative to [`Options::folder`] unless it was named absolutely.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The expansion, which reaches `oas-mcp-runtime` by the path `runtime`.
    pub fn tokens(&self, runtime: &TokenStream) -> TokenStream {
        emit::expansion(&self.lowered, self.types, runtime)
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiled").field("table", &self.lowered.table).finish_non_exhaustive()
    }
}

/// Why a document did not compile.
#[derive(Clone)]
pub struct Error {
    diagnostics: Vec<Diagnostic>,
    files: Vec<PathBuf>,
}

impl Error {
    /// Each error. There is at least one.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Every file that was read, as in [`Compiled::files`].
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }
}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        Self { diagnostics: vec![Diagnostic::plain(finding)], files: Vec::new() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rendered: Vec<String> = self.diagnostics.iter().map(ToString::to_string).collect();
        f.write_str(&rendered.join("\n\n"))
    }
}

/// Readable too, because this is what a `main` that returns the error prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the OpenAPI document does not compile\n\n{self}")
    }
}

impl std::error::Error for Error {}

/// Compiles a document. [`Builder`](crate::Builder), the macro and the command are fronts of this.
///
/// # Errors
/// If an option or a file is unusable, no operation is selected, or a selected one cannot be called correctly.
pub fn compile(source: &Source, options: &Options) -> Result<Compiled, Error> {
    let files = Files::new(&options.folder);
    let mut report = Report::default();
    let lowered = stages(&files, source, options, &mut report);
    let (diagnostics, warnings) =
        diagnostic::conclude(report.into_findings(), options.strict == Some(true), &files);
    let files = files.paths_read();
    match lowered.filter(|_| diagnostics.is_empty()) {
        Some(lowered) => Ok(Compiled { lowered, types: options.types != Some(false), warnings, files }),
        None => Err(Error { diagnostics, files }),
    }
}

fn stages(files: &Files, source: &Source, options: &Options, report: &mut Report) -> Option<Lowered> {
    let naming = Naming::new(options, report);
    let document = load::load(files, source, options).map_err(|findings| report.extend(findings)).ok()?;
    let index = index::index(&document, report);
    report.checkpoint()?;
    let choices = select::select(&document, &index, &naming, options, report);
    let lowered = lower::lower(&document, &index, &choices, naming.env_prefix(), options, report);
    if options.audit {
        audit::audit(&document, report);
    }
    Some(lowered)
}

/// The document as the compiler sees it once its overlays are applied, as indented JSON.
///
/// # Errors
/// If the document or an overlay cannot be read or applied.
pub fn overlaid(source: &Source, options: &Options) -> Result<String, Error> {
    let files = Files::new(&options.folder);
    match load::load(&files, source, options) {
        Ok(document) => Ok(format!("{:#}", document.root().to_value())),
        Err(findings) => {
            Err(Error { diagnostics: diagnostic::conclude(findings, false, &files).0, files: Vec::new() })
        }
    }
}
