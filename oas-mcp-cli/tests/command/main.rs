//! The real binary, as a user and as an MCP client run it.

mod cached_tables;
mod calling;
mod conveniences;
mod external_credentials;
mod fetching;
mod first_steps;
mod initial_policies;
mod login;
mod manual;
mod numbers;
mod policies;
mod reads;
mod refreshing;
mod schemas;
mod scripts;
mod serving;

use std::process::Stdio;

use oas_mcp_tests::document;
use tokio::process::Command;

const PETS: &str = "
security: [{apiKey: []}]
components: {securitySchemes: {apiKey: {type: apiKey, in: query, name: key}}}
paths:
  /pets/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {operationId: getPet, tags: [pets]}
    delete: {operationId: deletePet, tags: [pets]}";

/// A folder that holds `api.yaml`.
struct Folder(tempfile::TempDir);

struct Run {
    code: i32,
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("api.yaml", &document(PETS));
        folder
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// `line` is split at its spaces.
    fn command(&self, line: &str, variables: &[(&str, &str)]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_oas-mcp"));
        command
            .env("OAS_MCP_CACHE_DIR", "cache")
            .env("OAS_MCP_STATE_DIR", "state")
            .args(line.split(' '))
            .envs(variables.iter().copied())
            .current_dir(&self.0)
            .kill_on_drop(true);
        command
    }

    async fn run(&self, line: &str, variables: &[(&str, &str)]) -> Run {
        let output = self.command(line, variables).stdin(Stdio::null()).output().await.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }
}
