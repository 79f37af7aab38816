//! Gives code the items of a page.

use super::pick::{OnMiss, keep_requested};
use crate::call::{ApiTool, Page, as_json, find_list, is_empty_page, misshapen_field};
use crate::types::{Content, Failure, FailureKind};

/// Returns the items of a page as a JSON list, once the call's `_pick` is applied. Any note on that is left in the page.
pub(crate) fn page_items(page: &mut Page, tool: ApiTool<'_>) -> Result<String, Failure> {
    let unusable = |message: &str| Failure::of(FailureKind::Reply, message);
    let (reply, paging) = (&mut page.executed.reply, tool.definition.paging);
    if !reply.complete {
        return Err(unusable("The reply is incomplete, so its items cannot be listed."));
    }
    let had_list = as_json(&reply.content).is_some_and(|json| find_list(&json, paging).is_some());
    let earlier_notes = reply.notes.len();
    keep_requested(reply, &page.executed.pick, OnMiss::KeepNothing);
    // The first page has said what there is to say about `_pick`.
    if !page.bookmark.from.position.is_first() {
        reply.notes.truncate(earlier_notes);
    }
    if let Content::Lines(lines) = &reply.content {
        reply.content = Content::Text(format!("[{}]", lines.lines().collect::<Vec<_>>().join(",")));
    }
    if reply.content == Content::Empty {
        return Ok("[]".to_owned());
    }
    let json =
        as_json(&reply.content).ok_or_else(|| unusable("The reply is not JSON, so it has no items."))?;
    match find_list(&json, paging) {
        Some(list) => Ok(list.to_owned()),
        None if had_list => {
            Err(unusable("`_pick` leaves nothing of the list. Its paths start at the top of a page."))
        }
        // Go and Protocol Buffers write an empty list as null, or leave it out.
        None if page.is_empty && is_empty_page(&json, paging) => Ok("[]".to_owned()),
        None => Err(match misshapen_field(&json, paging) {
            Some(path) => {
                unusable(&format!("The reply's `{path}` should hold its list of items, but does not."))
            }
            None => {
                unusable("The reply has no list that is clearly its items. A policy's `paging` can name one.")
            }
        }),
    }
}
