//! Prepares a whole reply for whoever reads it. Nothing here protects anything: `call` has done that already.

mod items;
mod links;
mod media;
mod part;
mod pick;
mod place;
mod read;
mod size;
mod token;

pub(crate) use items::page_items;
pub(crate) use media::make_readable;
use oas_mcp_table::Risk;
use pick::OnMiss;
#[cfg(feature = "cli")]
pub(crate) use read::first_page;
pub(crate) use size::MAX_BINARY_BYTES;

use crate::call::{AccessRules, ApiTool, CallContext, Executed, Interruption, execute};
use crate::download::with_download_saved;
use crate::types::{Object, Reply, Reservation};

/// Who gets a reply.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reader {
    /// A model gets bytes in a form that it can use, and only as much as fits a result.
    Model,
    /// Rust code and the subcommand `call` get everything.
    Code,
    /// A model's script gets everything too, but a `_pick` that matches nothing is an error, for the model to mend.
    #[cfg(feature = "scripts")]
    Script,
}

/// Calls a generated tool, and returns its reply as the reader gets it.
pub(crate) async fn answer(
    rules: &AccessRules,
    tool: ApiTool<'_>,
    context: CallContext<'_>,
    arguments: Object,
    reader: Reader,
) -> Result<Reply, Interruption> {
    if tool.definition.risk == Risk::Read {
        return read::read(rules, tool, context, arguments, reader).await;
    }
    let executed = execute(rules, tool, context, arguments).await?;
    let Prepared { mut reply, memory: _kept, .. } = prepare(executed, tool, reader, Stage::Only).await;
    if reader == Reader::Model {
        size::keep_both_ends(&mut reply, tool);
    }
    Ok(reply)
}

/// Which part of a reading a reply is wanted for.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// It answers a call that has neither `_next` nor `_max_items`.
    Only,
    OneOfSeveralPages,
    RestOfPage,
}

/// Decides what a reader gets of a reply in which `_pick` matches nothing.
fn on_miss(reader: Reader, stage: Stage, risk: Risk) -> OnMiss {
    if stage != Stage::Only {
        // One of several pages may lack, for good reasons, the fields that the others have.
        OnMiss::KeepNothing
    } else if reader == Reader::Code || risk != Risk::Read {
        // A program would take advice for the reply, and a write cannot be repeated to mend a path.
        OnMiss::KeepWhole
    } else {
        OnMiss::NameFields
    }
}

struct Prepared {
    reply: Reply,
    /// Whether `_pick` matched nothing, so that the reply's fields are named in the place of its content.
    is_held_back: bool,
    /// What to ask for instead, if `_pick` matched nothing.
    pick_advice: Option<String>,
    memory: Reservation,
}

/// Does all that does not depend on how much of the reply fits.
async fn prepare(mut executed: Executed, tool: ApiTool<'_>, reader: Reader, stage: Stage) -> Prepared {
    if reader == Reader::Model && stage != Stage::RestOfPage {
        executed = with_download_saved(executed, tool).await;
    }
    let Executed { mut reply, pick, memory, .. } = executed;
    if reader == Reader::Model {
        reply = media::make_readable(reply, !pick.is_empty());
    }
    let on_miss = on_miss(reader, stage, tool.definition.risk);
    let pick_advice = pick::keep_requested(&mut reply, &pick, on_miss);
    let is_held_back = pick_advice.is_some() && on_miss == OnMiss::NameFields;
    reply.notes.extend(tool.notices().map(String::from));
    if stage == Stage::RestOfPage {
        reply.images.clear();
    }
    if reader == Reader::Model {
        reply.notes.extend(links::note_on_closed_link(&reply, tool));
        size::drop_large_binaries(&mut reply, tool);
    }
    Prepared { reply, is_held_back, pick_advice, memory }
}
