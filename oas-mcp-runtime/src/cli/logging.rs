//! Logs go to standard error, since standard output may carry the protocol.

use clap::{Arg, ArgMatches};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use crate::Error;
use crate::settings::variable;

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

pub(super) fn install(matches: &ArgMatches) -> Result<(), Error> {
    let chosen = matches.get_one::<String>("log").cloned().or(variable("OAS_MCP_LOG")?);
    let chosen = chosen
        .map(|level| level.parse())
        .transpose()
        .map_err(|_| Error::new("--log takes off, error, warn, info or debug"))?;
    // `RUST_LOG` is meant for every program, so one that is not ours is no error.
    let ambient = variable("RUST_LOG").ok().flatten().and_then(|text| text.parse::<Targets>().ok()).and_then(
        |targets| {
            targets
                .iter()
                .find(|(target, _)| target.starts_with("oas_mcp"))
                .map(|(_, level)| level)
                .or(targets.default_level())
        },
    );
    let is_json =
        match matches.get_one::<String>("log-format").cloned().or(variable("OAS_MCP_LOG_FORMAT")?).as_deref()
        {
            None | Some("text") => false,
            Some("json") if cfg!(feature = "json-logs") => true,
            Some("json") => {
                return Err(Error::new("--log-format json needs the feature `json-logs` of oas-mcp-runtime"));
            }
            Some(_) => return Err(Error::new("--log-format takes text or json")),
        };
    let level: Option<LevelFilter> = chosen.or(ambient).or(is_json.then_some(LevelFilter::INFO));
    // Below `warn`, rmcp logs whole requests and results. `oas_mcp` alone is the few lines about the process.
    let filter = Targets::new()
        .with_default(level.unwrap_or(LevelFilter::WARN))
        .with_target("oas_mcp", level.unwrap_or(LevelFilter::INFO))
        .with_target("oas_mcp_runtime", level.unwrap_or(LevelFilter::WARN))
        .with_targets(
            ["rmcp", "h2", "hyper", "reqwest"]
                .map(|target| (target, level.unwrap_or(LevelFilter::ERROR).min(LevelFilter::ERROR))),
        );
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    #[cfg(feature = "json-logs")]
    let lines = {
        use tracing_subscriber::Layer;
        if is_json { lines.json().flatten_event(true).with_span_list(false).boxed() } else { lines.boxed() }
    };
    // The program may have installed a subscriber of its own, which then stays.
    _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(filter).with(lines));
    Ok(())
}
