//! The subcommand `console`, which serves a page on loopback for browsing and trying the tools.

mod api;
mod assets;
mod guard;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::process::ExitCode;
use std::sync::Arc;

use axum::middleware::from_fn_with_state;
use clap::{Arg, ArgMatches, Command, value_parser};
use guard::Guard;
use oas_mcp_runtime::__private::cli::{self, Inspector};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;

use crate::{Failure, source};

/// The flags whose names begin like this are about serving MCP, which the console does not do. Its help hides them.
const SERVING_FLAGS: [&str; 11] = [
    "transport",
    "bind",
    "public-host",
    "allow-origin",
    "allow-unauth",
    "oauth",
    "metrics",
    "forward",
    "exchange",
    "max-request",
    "confirm",
];

pub(crate) fn command() -> Command {
    let port = Arg::new("port").long("port").value_name("PORT").value_parser(value_parser!(u16));
    source::arguments(Command::new("console"))
        .about("Browse and try the tools in a web page")
        .after_help("Example:\n  oas-mcp console openapi.yaml --allow write --base-url http://localhost:8080")
        .arg(port.help("The port on loopback [default: the same each time for one API, or else a free one]"))
        .defer(with_run_options)
}

fn with_run_options(command: Command) -> Command {
    cli::with_run_options(command, false).mut_args(|flag| {
        let is_for_serving = SERVING_FLAGS.iter().any(|start| flag.get_id().as_str().starts_with(start));
        if is_for_serving { flag.hide(true) } else { flag }
    })
}

pub(crate) fn console(matches: &ArgMatches) -> Result<ExitCode, Failure> {
    let table = source::table_with(matches, |options| options.names_left_out = true)?;
    let inspector = Inspector::new(source::server_for(table, matches), matches)?;
    let ports = matches.get_one("port").map_or_else(|| vec![usual_port(table.title), 0], |port| vec![*port]);
    let failed = |error: io::Error| format!("cannot serve the console: {error}");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    runtime.block_on(serve(inspector, &ports)).map_err(failed)?;
    Ok(ExitCode::SUCCESS)
}

/// A browser keeps drafts by port, so an API's console comes back on the same one. It lies below the ports that
/// systems hand out by themselves.
fn usual_port(title: &str) -> u16 {
    let digest = Sha256::digest(title);
    20_000 + u16::from_be_bytes([digest[0], digest[1]]) % 10_000
}

/// Serves on the first of these ports that is free.
async fn serve(inspector: Inspector, ports: &[u16]) -> io::Result<()> {
    let addresses: Vec<SocketAddr> = ports.iter().map(|port| (Ipv4Addr::LOCALHOST, *port).into()).collect();
    let listener = TcpListener::bind(&addresses[..]).await?;
    let guard = Guard::new(listener.local_addr()?.port())?;
    cli::print(format!("The console is at {}\n", guard.address()).as_bytes());
    let router = assets::router().merge(api::router(inspector));
    axum::serve(listener, router.layer(from_fn_with_state(Arc::new(guard), guard::check))).await
}
