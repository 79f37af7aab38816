//! Logs go to standard error, since standard output may carry the protocol.

use std::fmt::Debug;

use clap::{Arg, ArgMatches};
use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::writer::BoxMakeWriter;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use super::log_queue::LogQueue;
use crate::config::variable;
use crate::types::{Error, ErrorKind};

pub(super) fn flags() -> [Arg; 2] {
    [
        Arg::new("log")
            .long("log")
            .value_name("LEVEL")
            .help("off, error, warn, info (a line for each call) or debug [default: warn]"),
        Arg::new("log-format")
            .long("log-format")
            .value_name("FORMAT")
            .help("text, or json, which also makes the default level info [default: text]"),
    ]
}

/// A server queues its lines. Any other subcommand writes them at once, in order with its other output.
pub(super) fn install(matches: &ArgMatches, is_server: bool) -> Result<(), Error> {
    let is_json = wants_json(matches)?;
    let level = chosen_level(matches)?.or_else(level_in_rust_log).or(is_json.then_some(LevelFilter::INFO));
    // Below `warn`, rmcp logs whole requests and results. `oas_mcp` alone is the few lines about the process.
    let filter = Targets::new()
        .with_default(level.unwrap_or(LevelFilter::WARN))
        .with_target("oas_mcp", level.unwrap_or(LevelFilter::INFO))
        .with_target("oas_mcp_runtime", level.unwrap_or(LevelFilter::WARN))
        .with_targets(
            ["rmcp", "h2", "hyper", "reqwest"]
                .map(|target| (target, level.unwrap_or(LevelFilter::ERROR).min(LevelFilter::ERROR))),
        );
    let writer =
        if is_server { BoxMakeWriter::new(|| LogQueue) } else { BoxMakeWriter::new(std::io::stderr) };
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).with_target(false);
    #[cfg(feature = "json-logs")]
    let lines =
        if is_json { lines.json().flatten_event(true).with_span_list(false).boxed() } else { lines.boxed() };
    // The program may have installed a subscriber of its own, which then stays.
    let subscriber = tracing_subscriber::registry().with(filter).with(WithoutHangUps).with(lines);
    _ = tracing::subscriber::set_global_default(subscriber);
    Ok(())
}

/// Drops the error that rmcp logs when a client hangs up during a call, which is no fault of the server.
struct WithoutHangUps;

impl<S: Subscriber> Layer<S> for WithoutHangUps {
    fn event_enabled(&self, event: &Event<'_>, _: Context<'_, S>) -> bool {
        let mut is_hang_up = false;
        if event.metadata().target() == "rmcp::service" {
            event.record(&mut |field: &Field, value: &dyn Debug| {
                is_hang_up |= field.name() == "message" && format!("{value:?}") == "fail to response message";
            });
        }
        !is_hang_up
    }
}

fn setting(matches: &ArgMatches, flag: &str, variable_name: &str) -> Result<Option<String>, Error> {
    Ok(matches.get_one::<String>(flag).cloned().or(variable(variable_name)?))
}

fn chosen_level(matches: &ArgMatches) -> Result<Option<LevelFilter>, Error> {
    let Some(word) = setting(matches, "log", "OAS_MCP_LOG")? else { return Ok(None) };
    word.parse().map(Some).map_err(|_| Error::settings("--log takes off, error, warn, info or debug"))
}

/// `RUST_LOG` is meant for every program, so a value that we cannot read is no error.
fn level_in_rust_log() -> Option<LevelFilter> {
    let targets: Targets = variable("RUST_LOG").ok()??.parse().ok()?;
    let own = targets.iter().find(|(target, _)| target.starts_with("oas_mcp"));
    own.map(|(_, level)| level).or(targets.default_level())
}

fn wants_json(matches: &ArgMatches) -> Result<bool, Error> {
    match setting(matches, "log-format", "OAS_MCP_LOG_FORMAT")?.as_deref() {
        None | Some("text") => Ok(false),
        Some("json") if cfg!(feature = "json-logs") => Ok(true),
        Some("json") => Err(Error::new(
            ErrorKind::MissingFeature,
            "--log-format json needs the feature `json-logs` of oas-mcp-runtime",
        )),
        Some(_) => Err(Error::settings("--log-format takes text or json")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_error_about_a_hang_up_is_dropped() {
        let log = tempfile::NamedTempFile::new().unwrap();
        let lines = tracing_subscriber::fmt::layer()
            .without_time()
            .with_ansi(false)
            .with_writer(log.reopen().unwrap());
        tracing::subscriber::with_default(
            tracing_subscriber::registry().with(WithoutHangUps).with(lines),
            || {
                tracing::error!(target: "rmcp::service", error = "closed", "fail to response message");
                tracing::error!(target: "rmcp::service", "request handler panicked");
            },
        );
        let text = std::fs::read_to_string(log.path()).unwrap();
        assert_eq!(text, "ERROR rmcp::service: request handler panicked\n");
    }
}
