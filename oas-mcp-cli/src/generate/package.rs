//! The files of a generated package that do not come from the user.

use std::collections::BTreeSet;
use std::fmt::Write;

use oas_mcp_runtime::Table;

use super::file::File;
use crate::client::{CLIENTS, Launch, credential_variables};

/// The path and the content of each file of our library crates. A build from a registry has none.
const LIBRARIES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/libraries.rs"));

/// Returns the files for a package in a folder of this name.
pub(super) fn files(folder: &str, table: &Table) -> Vec<File> {
    let name = package_name(folder);
    let dependency = if LIBRARIES.is_empty() {
        concat!("version = \"", env!("CARGO_PKG_VERSION"), "\"")
    } else {
        "path = \"vendor/oas-mcp-runtime\""
    };
    let manifest = include_str!("template/manifest.toml")
        .replace("{dependency}", dependency)
        .replace("{features}", &features(table));
    let own = [
        ("Cargo.toml", &*manifest),
        ("src/main.rs", include_str!("template/main.rs.in")),
        ("Dockerfile", include_str!("template/Dockerfile.in")),
        ("README.md", &readme(&name, table)),
        (".gitignore", "/target\n"),
        (".dockerignore", "target\n"),
    ];
    let own = own.map(|(path, text)| File::new(path, text.replace("{name}", &name)));
    let libraries = LIBRARIES.iter().map(|&(path, content)| match path {
        // The package gets the versions that we test with. Cargo drops the entries that it does not need.
        "Cargo.lock" => File::new(path, content),
        "Cargo.toml" => {
            File::new("vendor/Cargo.toml", without_other_members(&String::from_utf8_lossy(content)))
        }
        _ => File::new(format!("vendor/{path}"), content),
    });
    own.into_iter().chain(libraries).collect()
}

/// Removes the members that are not copied from the workspace's manifest.
fn without_other_members(manifest: &str) -> String {
    let is_ours = |name: &str| LIBRARIES.iter().any(|(path, _)| *path == format!("{name}/Cargo.toml"));
    let is_other = |line: &&str| {
        line.trim()
            .strip_prefix('"')
            .and_then(|line| line.strip_suffix("\","))
            .is_some_and(|name| !is_ours(name))
    };
    manifest.split_inclusive('\n').filter(|line| !is_other(line)).collect()
}

/// Turns a folder's name into one that Cargo takes for a package with a binary.
fn package_name(folder: &str) -> String {
    const TAKEN: [&str; 10] = [
        "build",
        "deps",
        "examples",
        "incremental",
        "test",
        "oas-mcp-runtime",
        "oas-mcp-table",
        "oas-mcp-schema",
        "oas-mcp-build",
        "oas-mcp-macros",
    ];
    let name = folder.replace(|character: char| !character.is_ascii_alphanumeric() && character != '_', "-");
    let is_usable =
        name.starts_with(|character: char| character.is_ascii_alphabetic()) && !TAKEN.contains(&&*name);
    if is_usable { name } else { format!("mcp-{name}").trim_end_matches('-').to_owned() }
}

/// Lists the runtime's features: TLS for any processor, HTTP for the Dockerfile, signing in, and what the policy's run
/// options need.
fn features(table: &Table) -> String {
    let needed = table.defaults.iter().filter_map(|(key, values)| match *key {
        "oauth_issuer" => Some("oauth"),
        "upload_dir" => Some("uploads"),
        "confirm" => Some("confirm"),
        "scripts" => Some("scripts"),
        "metrics_bind" => Some("prometheus"),
        "transport" if values == &["sse"] => Some("sse"),
        _ => None,
    });
    let mut all: BTreeSet<&str> = needed.chain(["aws-lc", "http", "login"]).collect();
    if !table.access.is_empty() {
        all.insert("oauth");
    }
    all.iter().map(|feature| format!("\"{feature}\"")).collect::<Vec<_>>().join(", ")
}

/// Returns the package's README, which holds none of the document's own text.
fn readme(name: &str, table: &Table) -> String {
    let mut notes = String::new();
    let mut variables = credential_variables(table, &[], &[]);
    if !variables.is_empty() {
        _ = writeln!(
            notes,
            "\nCredentials come from the environment: `{}`.",
            variables.iter().cloned().collect::<Vec<_>>().join("`, `")
        );
    }
    if !table.base_url.starts_with("http") {
        let variable = format!("{}BASE_URL", table.env_prefix);
        _ = writeln!(
            notes,
            "\nThe document names no full address for the API. Set `base_url` in the policy, or `{variable}`."
        );
        variables.insert(variable);
    }
    if !LIBRARIES.is_empty() {
        notes.push_str(
            "\n`vendor/` is a copy of the oas-mcp libraries, so that this package builds anywhere.\n",
        );
    }
    let docker_flags: String = variables.iter().flat_map(|name| [" -e ", name]).collect();
    let launch = Launch { name: name.to_owned(), program: name.to_owned(), arguments: Vec::new(), variables };
    let mut clients = String::new();
    for client in &CLIENTS {
        let settings = client.settings(&launch);
        _ = write!(clients, "\n{}, in `{}`:\n\n```json\n{settings}```\n", client.name, client.file);
    }
    include_str!("template/README.md")
        .replace("{notes}", &notes)
        .replace("{clients}", &clients)
        .replace("{variables}", &docker_flags)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_folder_gives_a_name_that_cargo_takes() {
        let names = ["pets_mcp", "2nd.try", "build", "oas-mcp-schema", ""].map(package_name);
        assert_eq!(names, ["pets_mcp", "mcp-2nd-try", "mcp-build", "mcp-oas-mcp-schema", "mcp"]);
    }
}
