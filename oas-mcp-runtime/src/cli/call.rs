//! The subcommand `call`.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::ArgMatches;
use oas_mcp_table::text::visible;

use super::output::print;
use super::preview::preview;
use super::runtime::block_on_calls;
#[cfg(feature = "scripts")]
use super::script::{is_script_tool, run_script};
use crate::download::save_download;
use crate::mcp::search_tools;
use crate::registry::SearchTool;
use crate::server::{Server, ServerBuilder};
use crate::types::{Caller, Content, Error, ErrorKind, Failure, FailureKind, Image, Object, Reply};

pub(super) fn call(server: &Server, matches: &ArgMatches) -> Result<ExitCode, Error> {
    let registry = server.endpoint.handler.registry();
    let tool = matches.get_one::<String>("tool").map_or("", String::as_str);
    #[cfg(feature = "scripts")]
    if matches.contains_id("file") || is_script_tool(tool) && registry.find(tool).is_none() {
        return call_script(server, tool, matches);
    }
    let outcome = block_on_calls(answer(
        server,
        tool,
        arguments_for(server, tool, matches)?,
        matches.get_flag("dry-run"),
    ))?;
    outcome.map_err(|mut failure| {
        let has_left_out = registry.apis.iter().any(|api| !api.table.skipped.is_empty());
        if failure.kind() == FailureKind::UnknownTool && has_left_out {
            failure.message.push_str(" Some operations are left out, and `list` says why.");
        }
        Error::new(ErrorKind::Protocol, failure.message)
    })
}

/// Whether a call only reads the table, so that it needs no base URL.
pub(super) fn only_looks_up(builder: &ServerBuilder, matches: &ArgMatches) -> bool {
    let name = matches.get_one::<String>("tool").map_or("", String::as_str);
    let generated = builder.apis.iter().flat_map(|api| api.table.tools).map(|tool| tool.name);
    let handwritten = builder.handwritten.iter().flat_map(|router| &router.tools).map(|tool| &*tool.name);
    matches!(SearchTool::named(name), Some(SearchTool::Search | SearchTool::Describe))
        && generated.chain(handwritten).all(|other| other != name)
}

/// The search tools answer even where a client would not get them. A tool that has one's name wins over it.
async fn answer(
    server: &Server,
    name: &str,
    arguments: Object,
    is_dry_run: bool,
) -> Result<ExitCode, Failure> {
    let (handler, caller) = (&server.endpoint.handler, Caller::local());
    let registry = handler.registry();
    let (name, arguments) = match SearchTool::named(name).filter(|_| !registry.is_taken(name)) {
        None => (name, arguments),
        Some(SearchTool::Search) => {
            return Ok(print_reply(&search_tools::search(registry, &arguments, &caller)?));
        }
        Some(SearchTool::Describe) => {
            #[cfg(feature = "scripts")]
            if let Some(tools) = handler.script_tools() {
                return Ok(print_reply(&tools.describe(registry, &arguments, &caller)?));
            }
            return Ok(print_reply(&search_tools::describe(registry, &arguments, &caller)?));
        }
        Some(SearchTool::Call(risk)) => {
            let call = search_tools::inner_call(registry, risk, arguments, &caller)?;
            if let Some(ceiling) = call.ceiling {
                ceiling.permit(call.tool.definition)?;
            }
            (call.tool.definition.name, call.arguments)
        }
    };
    if is_dry_run {
        return Ok(print(preview(registry, name, arguments, usize::MAX).await?.as_bytes()));
    }
    Ok(print_reply(&call_and_save(server, name, arguments).await?))
}

async fn call_and_save(server: &Server, name: &str, arguments: Object) -> Result<Reply, Failure> {
    let mut reply = server.as_local_user().call_json(name, arguments).await?;
    if let Some(tool) = server.endpoint.handler.registry().find_generated(name) {
        save_download(&mut reply, tool).await;
    }
    Ok(reply)
}

/// What the script returns goes to standard output, and its logs and the notes to standard error.
#[cfg(feature = "scripts")]
fn call_script(server: &Server, tool: &str, matches: &ArgMatches) -> Result<ExitCode, Error> {
    use crate::present::Reader;

    if matches.get_flag("dry-run") {
        return Err(Error::settings(
            "a script has no dry run, since its requests depend on the replies; run_read_script sends no write",
        ));
    }
    let failed = |failure: Failure| Error::new(ErrorKind::Protocol, failure.message);
    let code = match matches.get_one::<String>("file").map(String::as_str) {
        Some(path) => {
            let code =
                if path == "-" { io::read_to_string(io::stdin()) } else { std::fs::read_to_string(path) };
            code.map_err(|error| Error::io(format!("cannot read the script {path}"), error))?
        }
        None => crate::mcp::code_in(&arguments_for(server, tool, matches)?).map_err(failed)?.to_owned(),
    };
    let report = block_on_calls(run_script(&server.endpoint.handler, tool, &code, Reader::Code))?;
    let mut reply = Reply::new(Content::Json(report.result.map_err(failed)?));
    reply.notes.extend(Some(report.logs).filter(|logs| !logs.is_empty()).into_iter().chain(report.notes));
    Ok(print_reply(&reply))
}

/// Reads the arguments, and drops those that the server would drop from a client's call.
fn arguments_for(server: &Server, tool: &str, matches: &ArgMatches) -> Result<Object, Error> {
    let (handler, mut arguments) = (&server.endpoint.handler, read_arguments(matches)?);
    if !handler.registry().is_taken(tool)
        && let Some(note) = handler.drop_added_arguments(tool, &mut arguments)
    {
        _ = writeln!(io::stderr(), "{}", visible(&note));
    }
    Ok(arguments)
}

fn read_arguments(matches: &ArgMatches) -> Result<Object, Error> {
    let json = match matches.get_one::<String>("arguments").map_or("{}", String::as_str) {
        "-" => {
            io::read_to_string(io::stdin()).map_err(|error| Error::io("cannot read the arguments", error))?
        }
        json => json.to_owned(),
    };
    let json = oas_mcp_schema::expose_rounding(json.trim_start_matches('\u{FEFF}').as_bytes());
    serde_json::from_slice(&json).map_err(|error| {
        Error::settings(format!("the arguments must be a JSON object, such as '{{\"id\": 7}}': {error}"))
    })
}

/// The body goes to standard output and all else to standard error, so that a pipe gets the body alone.
fn print_reply(reply: &Reply) -> ExitCode {
    let is_terminal = io::stdout().is_terminal();
    let code = match (&reply.content, reply.text()) {
        (Content::Bytes { media_type, data }, _) if is_terminal => print(
            format!("{} bytes of {}; redirect the output to keep them\n", data.len(), visible(media_type))
                .as_bytes(),
        ),
        (Content::Bytes { data, .. }, _) => print(data),
        (_, Some(text)) => print(printable(text).as_bytes()),
        (_, None) => ExitCode::SUCCESS,
    };
    for Image { media_type, data, .. } in &reply.images {
        _ = writeln!(io::stderr(), "With it comes an image: {} bytes of {media_type}.", data.len());
    }
    if !reply.trailer().is_empty() {
        _ = writeln!(io::stderr(), "{}", visible(&reply.trailer()));
    }
    code
}

/// Escapes what a terminal would obey, even for a pipe, because that may end in one. Line ends stay as they are.
fn printable(text: &str) -> String {
    let mut shown = text.split("\r\n").map(visible).collect::<Vec<_>>().join("\r\n");
    if !shown.ends_with('\n') {
        shown.push('\n');
    }
    shown
}
