//! The stages of the compiler, in order. The macro, the builder and the command all call [`compile`].

use std::fmt;
use std::path::{Path, PathBuf};

use oas_mcp_table::{Reason, Table};
use proc_macro2::TokenStream;

use crate::base::options::{Options, Replacement};
use crate::base::{Code, Diagnostic, Diagnostics, Error, Finding, Report, leak, leak_all};
use crate::document::{self, Document, Files, Source};
use crate::emit;
use crate::lower::{self, Lowered};
use crate::operations::{self, Selection};
use crate::policy::{self, Policy};

/// Compiles a document.
///
/// # Errors
/// If an option or a file is unusable, no operation is selected, or a selected one cannot be called correctly.
pub fn compile(source: &Source, options: &Options) -> Result<Compiled, Error> {
    let Outcome { value: (lowered, replacements, overruled), warnings, files, fingerprints, root_folder } =
        with_policy(source, options, |session, report| {
            let Session { policy, options, .. } = session;
            let document = session.load_document(report)?;
            let selection = session.select_operations(&document, report)?;
            operations::require_tools(&selection, &document, policy, options.highest_risk(), report);
            let lowered =
                lower::lower(&document, &selection, policy, &lower::Settings::from(options), report);
            if options.audit {
                document::audit(&document, report);
            }
            report.checkpoint()?;
            emit::check_replacements(&lowered, &options.replace, report);
            Some((lowered, options.replace.clone(), selection.overruled_entries()))
        })?;
    Ok(Compiled { lowered, replacements, overruled, warnings, files, fingerprints, root_folder })
}

/// The inputs of one run of the compiler, once the policy has been read.
pub(crate) struct Session<'s> {
    pub files: &'s Files,
    pub source: &'s Source,
    pub policy: Policy,
    /// The explicit options, combined with the policy's.
    pub options: Options,
}

impl Session<'_> {
    /// Parses the source, or the document that it names if it is a policy, and applies the overlays.
    pub fn load_document(&self, report: &mut Report) -> Option<Document<'_>> {
        let is_policy = self.source.as_policy().is_some();
        let source = if is_policy { &report.ok(self.policy.document_source())? } else { self.source };
        match document::load(self.files, source, self.options.root.as_deref(), &self.options.overlay) {
            Ok(document) => Some(document),
            Err(findings) => {
                for finding in findings {
                    // This points a missing document at the policy's line that names it.
                    let is_about_document = is_policy && finding.detail.option.is_none();
                    report.add(if is_about_document { finding.for_option("document", "") } else { finding });
                }
                None
            }
        }
    }

    /// Lists every operation, and decides which become tools, under which names and at which risk.
    pub fn select_operations<'d>(
        &'d self,
        document: &'d Document<'d>,
        report: &mut Report,
    ) -> Option<Selection<'d>> {
        let naming =
            operations::Naming::new(self.options.prefix.as_deref(), self.options.max_name_length, report);
        let index = operations::index(document, &self.policy.tools, report);
        report.checkpoint()?;
        Some(operations::select(index, &naming, &self.policy, &self.options, report))
    }

    /// The text of the policy file, which is empty if there is none.
    pub fn policy_text(&self) -> &str {
        self.policy.place.map_or("", |place| &self.files.get(place.file).text)
    }
}

/// What a run without errors returns.
pub(crate) struct Outcome<T> {
    pub value: T,
    pub warnings: Vec<Diagnostic>,
    pub files: Vec<PathBuf>,
    pub fingerprints: Option<Vec<u128>>,
    pub root_folder: Option<PathBuf>,
}

/// Reads the policy, runs `stages` under it, and turns what they report into diagnostics.
/// `stages` may return `None` only after it has reported an error.
pub(crate) fn with_policy<T>(
    source: &Source,
    options: &Options,
    stages: impl FnOnce(&Session<'_>, &mut Report) -> Option<T>,
) -> Result<Outcome<T>, Error> {
    let files = Files::new(&options.folder, options.fingerprint);
    let mut report = Report::default();
    let Some(policy) = read_policy(&files, source, options, &mut report) else {
        let diagnostics = Diagnostics::new(report.into_findings(), false, files.sources());
        return Err(Error::new(diagnostics.errors, files.paths_read()));
    };
    let session =
        Session { files: &files, source, options: options.clone().merged_with(&policy.options), policy };
    let value = stages(&session, &mut report);

    let findings = report.into_findings().into_iter().map(|finding| session.policy.locate(finding)).collect();
    let is_strict = session.options.strict == Some(true);
    let Diagnostics { errors, warnings } = Diagnostics::new(findings, is_strict, files.sources());
    match value {
        Some(value) if errors.is_empty() => Ok(Outcome {
            value,
            warnings,
            files: files.paths_read(),
            fingerprints: files.fingerprints(),
            root_folder: files.root_folder.get().cloned(),
        }),
        _ => Err(Error::new(errors, files.paths_read())),
    }
}

/// The policy file that the source is, or else the one that the options name.
pub fn policy_path<'p>(source: &'p Source, options: &'p Options) -> Option<&'p Path> {
    source.as_policy().or(options.policy.as_deref())
}

fn read_policy(files: &Files, source: &Source, options: &Options, report: &mut Report) -> Option<Policy> {
    if source.as_policy().is_some() && options.policy.is_some() {
        report.add(Finding::new(Code::Option, "two policies are given").for_option("policy", ""));
        return None;
    }
    match policy_path(source, options) {
        Some(path) => policy::read(files, path, report),
        None => Some(Policy::default()),
    }
}

/// A document that compiled.
pub struct Compiled {
    lowered: Lowered,
    replacements: Vec<Replacement>,
    overruled: Vec<(String, Reason)>,
    warnings: Vec<Diagnostic>,
    files: Vec<PathBuf>,
    fingerprints: Option<Vec<u128>>,
    root_folder: Option<PathBuf>,
}

impl Compiled {
    /// The table. Its contents are never freed.
    pub fn table(&self) -> Table {
        self.lowered.table
    }

    /// The operations that the policy enables and that `include` or `exclude` leaves out, as `METHOD /path`.
    pub fn overruled_entries(&self) -> &[(String, Reason)] {
        &self.overruled
    }

    /// The table, with the warnings that a server logs when it is built.
    pub fn table_with_warnings(&self) -> Table {
        let warnings = leak_all(self.warnings.iter().map(|warning| leak(warning.one_line())));
        Table { warnings, ..self.lowered.table }
    }

    /// One diagnostic for each kind of warning.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Every file that was read, relative to [`Options::folder`] unless it was named absolutely.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// What [`Options::fingerprint`] gave for each of the [`files`](Self::files), as it was read. It is `None` if the
    /// table also depends on a file's being missing or unusable.
    pub fn fingerprints(&self) -> Option<&[u128]> {
        self.fingerprints.as_deref()
    }

    /// The folder that references were allowed to reach, with no link resolved.
    pub fn root_folder(&self) -> Option<&Path> {
        self.root_folder.as_deref()
    }

    /// Runs the last stage, and returns the expansion. It reaches `oas-mcp-runtime` by the path `runtime`.
    pub fn tokens(&self, runtime: &TokenStream) -> TokenStream {
        emit::expansion(&self.table_with_warnings(), &self.lowered, &self.replacements, runtime)
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiled").field("table", &self.lowered.table).finish_non_exhaustive()
    }
}
