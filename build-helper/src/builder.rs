//! The front for `build.rs`.

use std::path::{Path, PathBuf};

use oas_mcp_table::Risk;
use quote::ToTokens;

use crate::compile::{Error, compile};
use crate::diagnostic::{Code, Finding};
use crate::load::Source;
use crate::options::Options;

/// Compiles a document from a build script. Paths are relative to the package's `Cargo.toml`.
///
/// ```no_run
/// # fn main() -> Result<(), oas_mcp_build::Error> {
/// oas_mcp_build::Builder::new("openapi.yaml")
///     .allow(oas_mcp_build::Risk::Write)
///     .include(["tag:pet"])
///     .write("api.rs")
/// # }
/// ```
#[derive(Debug, Clone)]
#[must_use = "nothing is compiled until `write` is called"]
pub struct Builder {
    source: Result<Source, Error>,
    options: Options,
    runtime_path: String,
}

impl Builder {
    /// Starts from a document of JSON or YAML, or from a policy file (`.toml`) that names one.
    pub fn new(document: impl Into<PathBuf>) -> Self {
        Self::from_source(Ok(Source::File(document.into())))
    }

    /// Starts from JSON or YAML in memory, such as a framework generates. Messages call it `name`.
    pub fn from_text(name: impl Into<String>, document: impl Into<Vec<u8>>) -> Self {
        Self::from_source(Ok(Source::Memory(name.into(), document.into())))
    }

    /// Starts from a document of the `openapiv3` crate.
    pub fn from_openapi(document: &openapiv3::OpenAPI) -> Self {
        let text = serde_json::to_vec_pretty(document).map_err(|error| {
            Finding::new(Code::Syntax, format!("the document cannot be written as JSON: {error}"))
        });
        Self::from_source(
            text.map(|text| Source::Memory("openapi.json".to_owned(), text)).map_err(Error::from),
        )
    }

    fn from_source(source: Result<Source, Error>) -> Self {
        let folder = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into();
        Self {
            source,
            options: Options { folder, ..Options::default() },
            runtime_path: "::oas_mcp_runtime".to_owned(),
        }
    }

    /// The highest risk that is compiled in. By default only reads are.
    pub fn allow(mut self, risk: Risk) -> Self {
        self.options.allow = Some(risk);
        self
    }

    /// Keeps only the operations that match one of these: a tool's name or an operationId, `tag:pet`,
    /// `GET /pet/*`, or `re:` and a regular expression. A pattern that matches nothing is an error.
    pub fn include(mut self, patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.include.extend(patterns.into_iter().map(Into::into));
        self
    }

    /// Leaves out the operations that match one of these, even if [`include`](Self::include) matches them.
    pub fn exclude(mut self, patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.exclude.extend(patterns.into_iter().map(Into::into));
        self
    }

    /// Declares that the matching operations only read, whatever their method, as `POST /search` may.
    pub fn reads(mut self, patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.reads.extend(patterns.into_iter().map(Into::into));
        self
    }

    /// Puts this and `_` before each tool's name, and gives the API environment variables of its own.
    pub fn prefix(mut self, prefix: impl Into<String>) -> Self {
        self.options.prefix = Some(prefix.into());
        self
    }

    /// The longest tool name, 48 by default. A longer one is cut and ends in a hash.
    pub fn max_name_length(mut self, length: usize) -> Self {
        self.options.max_name_length = Some(length);
        self
    }

    /// The API's default address, in place of every server in the document.
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.options.base_url = Some(url.into());
        self
    }

    /// The folder that references may reach. By default it is the document's own.
    pub fn root(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.root = Some(folder.into());
        self
    }

    /// Applies an OpenAPI Overlay file to the document, after any given before.
    pub fn overlay(mut self, file: impl Into<PathBuf>) -> Self {
        self.options.overlay.push(file.into());
        self
    }

    /// Reads a policy file too. Options that are set here win over its own.
    pub fn policy(mut self, file: impl Into<PathBuf>) -> Self {
        self.options.policy = Some(file.into());
        self
    }

    /// Lists an output schema for each tool whose reply the document describes, and returns structured content.
    pub fn output_schemas(mut self, output_schemas: bool) -> Self {
        self.options.output_schemas = Some(output_schemas);
        self
    }

    /// Adds tools that send a request to any path under the base URL, within `allow` and `exclude`.
    pub fn raw_requests(mut self, raw_requests: bool) -> Self {
        self.options.raw_requests = Some(raw_requests);
        self
    }

    /// Makes every warning an error.
    pub fn strict(mut self, strict: bool) -> Self {
        self.options.strict = Some(strict);
        self
    }

    /// Whether to emit a struct for each tool, as by default. Without them a large API builds faster.
    pub fn types(mut self, types: bool) -> Self {
        self.options.types = Some(types);
        self
    }

    /// How the generated code names `oas-mcp-runtime`, if the dependency is renamed or re-exported.
    pub fn runtime_path(mut self, path: impl Into<String>) -> Self {
        self.runtime_path = path.into();
        self
    }

    /// Writes the code to this file in `OUT_DIR`, and tells Cargo about warnings and the files that were read.
    ///
    /// # Errors
    /// If the document does not compile or the file cannot be written. Return the error from `main`.
    #[expect(clippy::missing_panics_doc, reason = "only a fault of our own could")]
    pub fn write(self, file: impl AsRef<Path>) -> Result<(), Error> {
        let runtime = syn::parse_str::<syn::Path>(&self.runtime_path).map_err(|_| {
            Finding::new(
                Code::Option,
                format!("`runtime_path` takes a Rust path, not `{}`", self.runtime_path),
            )
        })?;
        let compiled = compile(&self.source?, &self.options)?;
        // Naming any file stops Cargo from running the script again after every edit of the package.
        println!("cargo::rerun-if-changed=Cargo.toml");
        for path in compiled.files() {
            println!("cargo::rerun-if-changed={}", path.display());
        }
        for warning in compiled.warnings() {
            let text = warning.to_string();
            text.trim_start_matches("warning").lines().for_each(|line| println!("cargo::warning={line}"));
        }
        let code = syn::parse2(compiled.tokens(&runtime.to_token_stream()))
            .expect("the expansion is a list of items");
        write_if_changed(
            file.as_ref(),
            &format!("// @generated by oas-mcp-build\n{}", prettyplease::unparse(&code)),
        )
    }
}

fn write_if_changed(file: &Path, code: &str) -> Result<(), Error> {
    let folder = std::env::var_os("OUT_DIR").filter(|_| file.is_relative());
    if folder.is_none() && file.is_relative() {
        let finding = Finding::new(Code::Option, "`OUT_DIR` is not set");
        return Err(finding.help("call `write` from a build script, or give it an absolute path").into());
    }
    let path = PathBuf::from(folder.unwrap_or_default()).join(file);
    if std::fs::read(&path).is_ok_and(|present| present == code.as_bytes()) {
        return Ok(());
    }
    (path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&path, code)))
        .map_err(|error| {
            Finding::new(Code::Unreadable, format!("cannot write `{}`: {error}", path.display())).into()
        })
}
