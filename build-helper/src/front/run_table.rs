//! Writes the run options that `init` was given as a policy's `[run]`.

use std::path::absolute;

use oas_mcp_table::run::{self, ApiOptions, RunOption, ServerOptions, Target, ValueKind};
use oas_mcp_table::secret::{is_secret_field, is_secret_header_line};
use toml_edit::{Item, Table, Value};

use crate::base::{Code, Finding};

/// Returns the table as TOML, or `None` if there is no option.
pub(super) fn run_table(options: &[(&RunOption, Vec<String>)]) -> Result<Option<String>, Finding> {
    let mut table = Table::new();
    for (option, words) in options {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        // The message never repeats the value, which may be a secret that was given in place of its variable.
        let value = value(option, &words)
            .map_err(|takes| Finding::new(Code::Option, format!("--{} takes {takes}", option.flag())))?;
        table.insert(option.key, Item::Value(value));
    }
    Ok((!table.is_empty()).then(|| format!("[run]\n{table}")))
}

/// Returns the value that a policy would hold for these words. An error says what the option takes.
fn value(option: &RunOption, words: &[&str]) -> Result<Value, String> {
    match option.target {
        Target::OneApi(set) | Target::EachApi(set) => set(&mut ApiOptions::default(), words)?,
        Target::Server(set) => set(&mut ServerOptions::default(), words)?,
    }
    if option.key == "header" && words.iter().copied().any(is_secret_header_line) {
        return Err(
            "no secret here, since a policy gets shared; name its variable with --header-env".to_owned()
        );
    }
    let is_secret_param =
        |word: &&str| word.split_once('=').is_some_and(|(name, value)| is_secret_field(name, value));
    if option.key == "token_param" && words.iter().any(is_secret_param) {
        return Err("no secret here, since a policy gets shared; give it in OAS_MCP_TOKEN_PARAM".to_owned());
    }
    let word = words.last().copied().unwrap_or_default();
    Ok(match option.takes {
        ValueKind::Texts => words.iter().copied().collect(),
        ValueKind::Switch => true.into(),
        ValueKind::Count(least) => {
            let count = word.trim().replace('_', "").parse::<u32>().ok().filter(|count| *count >= least);
            i64::from(count.ok_or_else(|| format!("a whole number of at least {least}"))?).into()
        }
        ValueKind::Seconds => {
            let seconds = word.trim().parse::<f64>().ok().filter(|seconds| *seconds > 0.0);
            seconds.ok_or("a number of seconds above zero")?.into()
        }
        // A client starts its server in any folder.
        ValueKind::Text if run::takes_path(option.key) => {
            absolute(word).or(Err("a path"))?.display().to_string().into()
        }
        ValueKind::Text | ValueKind::Word(_) | ValueKind::Rate | ValueKind::Address => word.trim().into(),
    })
}
