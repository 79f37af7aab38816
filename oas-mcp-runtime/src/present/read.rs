//! Answers a read: one page or the items of many, as much of that as fits, and the token with which to read on.

use oas_mcp_table::text::abridged;

use super::part::{Rules, part_from};
use super::place::Place;
use super::token::{MAX_HOPS, Token};
use super::{Prepared, Reader, Stage, pick, prepare, size};
use crate::call::{
    AccessRules, Ahead, ApiTool, Bookmark, CallContext, Interruption, NEXT, Page, Pages, ReadOn, as_json,
    audit_refusal, find_list, is_empty_page, with_list,
};
use crate::response::MAX_REPLY_BYTES;
use crate::types::json::items;
use crate::types::{Content, Failure, FailureKind, Object, Reply};

/// The most pages that one call gathers.
const MAX_PAGES: usize = 100;
/// A place is one in what `_pick` has left, so the token that stands beside this advice does not go with it.
const PICK_ADVICE: &str = " To get only the fields that you name, repeat the call that you just made with `_pick`. \
                           The `_next` below cannot be used with another `_pick`.";

pub(super) async fn read(
    rules: &AccessRules,
    tool: ApiTool<'_>,
    context: CallContext<'_>,
    mut arguments: Object,
    reader: Reader,
) -> Result<Reply, Interruption> {
    let (token, max_items) = take_own_arguments(tool, &mut arguments)
        .inspect_err(|failure| audit_refusal(tool.definition.name, &context.caller, failure.kind()))?;
    let stage = match &token {
        None if max_items.is_none() => Stage::Only,
        Some(token) if !token.place.is_start() => Stage::RestOfPage,
        _ => Stage::OneOfSeveralPages,
    };
    let starts_gathering = token.is_none() && max_items.is_some();
    let token = token.unwrap_or_default();
    let mut pages = Pages::resume(arguments, token.bookmark);
    let Page { executed, bookmark, is_empty } =
        pages.next(rules, tool, &context).await?.ok_or_else(|| changed(rules))?;
    let Prepared { mut reply, is_held_back, pick_advice, memory } =
        prepare(executed, tool, reader, stage).await;
    if is_held_back {
        #[cfg(feature = "scripts")]
        if reader == Reader::Script {
            return Err(Failure::of(FailureKind::Reply, reply.text().unwrap_or_default()).into());
        }
        reply.headers.retain(|(name, _)| !points_to_next_page(name, tool));
        return Ok(reply);
    }
    let place = token.place;
    // Some APIs label their JSON as text, which stays text unless items are wanted.
    if (!place.path.is_empty() || max_items.is_some() && place.is_start())
        && let (Content::Text(_), Some(json)) = (&reply.content, as_json(&reply.content))
    {
        reply.content = Content::Json(json.into_owned());
    }
    if place.fingerprint(&reply.content).ok_or_else(|| changed(rules))? != token.fingerprint {
        reply.notes.push(format!(
            "The reply has changed since the earlier result, so this part may repeat or skip something. {}",
            remedy_for_change(rules)
        ));
    }

    let pick_is_in_doubt = starts_gathering && (pick_advice.is_some() || is_empty);
    let mut reading =
        Reading { rules, tool, context, reader, pages, max_items, pick_advice, pick_is_in_doubt };
    let stop = if let Some(index) = reading.first_item(&reply, &place, &bookmark) {
        drop(memory);
        Box::pin(reading.gather(&mut reply, bookmark, index)).await
    } else {
        let stop = reading.take_part(&mut reply, bookmark, &place);
        drop(memory);
        stop
    };
    // A list of empty objects would pass for an answer, though the path is most likely mistyped.
    if let Some(advice) = reading.pick_advice.as_ref().filter(|_| reading.pick_is_in_doubt) {
        let message = format!("`_pick` matches nothing in the pages that were read. {advice}");
        return Err(Failure::of(FailureKind::Reply, message).into());
    }
    if stop.is_none() {
        reading.pages.look_ahead(rules, tool, &reading.context).await;
    }
    reading.say_what_follows(&mut reply, stop);
    Ok(reply)
}

/// Takes `_next` and `_max_items` out of a call that is only previewed, and returns the page that it asks for first.
#[cfg(feature = "cli")]
pub(crate) fn first_page(
    tool: ApiTool<'_>,
    arguments: &mut Object,
) -> Result<crate::call::Waypoint, Failure> {
    let is_read = tool.definition.risk == oas_mcp_table::Risk::Read;
    let token = if is_read { take_own_arguments(tool, arguments)?.0 } else { None };
    Ok(token.unwrap_or_default().bookmark.from)
}

fn take_own_arguments(
    tool: ApiTool<'_>,
    arguments: &mut Object,
) -> Result<(Option<Token>, Option<usize>), Failure> {
    let ReadOn { token, max_items } = ReadOn::take(arguments, tool.definition)?;
    let token = token.map(|text| Token::read(&text, tool, arguments)).transpose()?;
    Ok((token, max_items))
}

fn changed(rules: &AccessRules) -> Failure {
    let message = format!(
        "The reply has changed, and no longer has the place that `_next` names. Start again without it. {}",
        remedy_for_change(rules)
    );
    Failure::of(FailureKind::Reply, message)
}

/// Each part comes from a read of its own, so a reply that keeps changing is only exact if it is read once.
fn remedy_for_change(rules: &AccessRules) -> String {
    format!(
        "For an exact answer, call without `_next` and make it fit one result, with `_pick` or narrower arguments{}.",
        if rules.allows_scripts { ", or use a script, which gets the whole reply" } else { "" }
    )
}

struct Reading<'r> {
    rules: &'r AccessRules,
    tool: ApiTool<'r>,
    context: CallContext<'r>,
    reader: Reader,
    pages: Pages,
    max_items: Option<usize>,
    /// What to ask for instead, from the first page on which `_pick` matched nothing.
    pick_advice: Option<String>,
    /// Whether `_pick` has yet to match on a page with items.
    pick_is_in_doubt: bool,
}

/// The items that have been gathered, with commas between them.
#[derive(Default)]
struct Gathered {
    text: String,
    count: usize,
}

impl Reading<'_> {
    /// Returns how many bytes of content fit beside the reply's notes and a token.
    fn budget(&self, reply: &Reply, bookmark: &Bookmark) -> usize {
        if self.reader != Reader::Model {
            return MAX_REPLY_BYTES;
        }
        let position_bytes = |bookmark: &Bookmark| bookmark.from.position.to_json().len();
        let token_bytes = position_bytes(bookmark).max(position_bytes(self.pages.bookmark())) * 4 / 3;
        size::budget(self.tool, reply.trailer().len() + token_bytes)
    }

    fn list_in<'c>(&self, content: &'c Content) -> Option<(&'c str, &'c str)> {
        let Content::Json(json) = content else { return None };
        Some((json, find_list(json, self.tool.definition.paging)?))
    }

    fn is_paged(&self, bookmark: &Bookmark) -> bool {
        self.tool.definition.paging.is_known()
            || self.pages.ahead() != Ahead::End
            || bookmark.hops > 0
            || !bookmark.from.position.is_first()
    }

    /// Follows a count of items that could be taken for that of the whole list.
    fn total_sentence(&self) -> String {
        let total = self.pages.bookmark().total;
        total.map(|total| format!(" The API counts {total} items on all its pages.")).unwrap_or_default()
    }

    /// Returns the index at which whole items can be gathered, if they are wanted and those of this page fit.
    fn first_item(&self, reply: &Reply, place: &Place, bookmark: &Bookmark) -> Option<usize> {
        let is_wanted = self.max_items.is_some() || self.reader != Reader::Model && !place.is_start();
        // A policy's images are numbered within their page.
        if !is_wanted || !reply.images.is_empty() || !self.is_paged(bookmark) && size::is_editable(self.tool)
        {
            return None;
        }
        let (json, list) = self.list_in(&reply.content)?;
        let index = place.item_in(json, list)?;
        let wanted = items(list).skip(index).take(self.max_items.unwrap_or(usize::MAX));
        let bytes = json.len() - list.len() + 2 + wanted.map(|item| item.len() + 1).sum::<usize>();
        (bytes <= self.budget(reply, bookmark)).then_some(index)
    }

    /// Leaves the part of one page that begins at `place`, and returns the token of the rest if there is any.
    fn take_part(&self, reply: &mut Reply, bookmark: Bookmark, place: &Place) -> Option<Token> {
        let size = reply.content.as_text().map_or(0, str::len);
        let fits = self.reader != Reader::Model || size <= self.tool.api.options.max_result_bytes;
        if place.is_start() && fits && self.max_items.is_none() {
            return None;
        }
        let list = self.list_in(&reply.content).map(|(_, list)| list);
        if self.max_items.is_some() && list.is_none() && self.pages.ahead() != Ahead::End {
            reply.notes.push("`_max_items` is ignored, because the reply has no clear list.".to_owned());
        }
        let rules = Rules {
            budget: if fits { usize::MAX } else { self.budget(reply, &bookmark) },
            marks_containers: size::is_editable(self.tool),
            page: list.filter(|_| self.is_paged(&bookmark)),
            max_items: list.zip(self.max_items),
        };
        let part = part_from(&reply.content, place, rules);
        if place.is_start() && part.rest.is_none() {
            return None;
        }
        let token = part.rest.map(|place| token_at(bookmark, place, &reply.content));
        let may_pick = place.is_start() && !fits && matches!(reply.content, Content::Json(_));
        reply.notes.push(format!(
            "This is a part of the reply, so do not write it back as if it were whole: {}.{}{}",
            part.description,
            self.total_sentence(),
            if may_pick { PICK_ADVICE } else { "" }
        ));
        reply.content = part.content;
        reply.complete = false;
        token
    }

    /// Makes the reply hold its items from `index` on, and then those of later pages. It returns a token if it
    /// stops inside a page.
    async fn gather(&mut self, reply: &mut Reply, mut bookmark: Bookmark, mut index: usize) -> Option<Token> {
        let wanted = self.max_items.unwrap_or(usize::MAX);
        let (mut gathered, mut pages_used) = (Gathered::default(), 0);
        let mut page = reply.clone();
        let mut stop = None;
        for pages_read in 1.. {
            let room = self.budget(reply, &bookmark);
            if let Some((json, list)) = self.list_in(&page.content) {
                let room = room.saturating_sub(json.len() - list.len() + 2);
                let count_before = gathered.count;
                let stopped_at = gathered.extend(list, index, wanted, room);
                stop = stopped_at.map(|at| token_at(bookmark, Place::of_item(json, list, at), &page.content));
                // What stands around the list is that of the last page which gave items.
                if gathered.count > count_before || gathered.count == 0 && stop.is_none() {
                    pages_used += usize::from(json.len() > list.len() && gathered.count > count_before);
                    reply.content = Content::Json(json.to_owned());
                    reply.headers = page.headers;
                }
            }
            let has_more = matches!(self.pages.ahead(), Ahead::More | Ahead::MaybeMore);
            if stop.is_some() || !has_more || gathered.count == wanted || self.max_items.is_none() {
                break;
            }
            if pages_read == MAX_PAGES {
                reply.notes.push(format!("One call reads at most {MAX_PAGES} pages."));
                break;
            }
            match self.next_page(reply, gathered.count).await {
                Ok(next) => (page, bookmark, index) = (next.0, next.1, 0),
                Err(token) => {
                    stop = token;
                    break;
                }
            }
        }
        if let Some((json, list)) = self.list_in(&reply.content) {
            reply.content = Content::Json(with_list(json, list, &gathered.text));
        }
        if pages_used > 1 {
            reply
                .notes
                .push(format!("The list joins {pages_used} pages, and the other fields are the last one's."));
        }
        if stop.is_some() && gathered.count < wanted {
            reply.notes.push(format!(
                "Only {} items fit this result.{}",
                gathered.count,
                self.total_sentence()
            ));
        }
        stop
    }

    /// Returns the next page as the reader would see it. If gathering must stop, the error is the token of a page
    /// that was read and cannot be joined, or `None` for one that failed.
    async fn next_page(
        &mut self,
        reply: &mut Reply,
        count: usize,
    ) -> Result<(Reply, Bookmark), Option<Token>> {
        let Page { executed, bookmark, .. } =
            match self.pages.next(self.rules, self.tool, &self.context).await {
                Ok(page) => page.ok_or(None)?,
                Err(interruption) => {
                    // The field may be on this page, so the caller needs the reason and the token.
                    self.pick_is_in_doubt = false;
                    let why = abridged(&Failure::from(interruption).message, 400);
                    reply.notes.push(format!(
                        "The list stops after {count} items, because the next page failed: {why}"
                    ));
                    return Err(None);
                }
            };
        let mut page = executed.reply;
        if let Some(json) = as_json(&page.content) {
            page.content = Content::Json(json.into_owned());
        }
        // The first page has said what there is to say about `_pick`.
        let notes = std::mem::take(&mut page.notes);
        let advice = pick::keep_requested(&mut page, &executed.pick, pick::OnMiss::KeepNothing);
        let has_items = self.list_in(&page.content).is_some_and(|(_, list)| items(list).next().is_some());
        if advice.is_none() && has_items {
            self.pick_is_in_doubt = false;
        }
        self.pick_advice = self.pick_advice.take().or(advice);
        let has_items_or_none = match &page.content {
            Content::Json(json) => {
                self.list_in(&page.content).is_some() || is_empty_page(json, self.tool.definition.paging)
            }
            other => *other == Content::Empty,
        };
        if !has_items_or_none || !page.images.is_empty() {
            return Err(Some(Token { bookmark, ..Token::default() }));
        }
        for note in notes {
            if !reply.notes.contains(&note) {
                reply.notes.push(note);
            }
        }
        Ok((page, bookmark))
    }

    /// `stop` is the token of what is left of the pages that were read.
    fn say_what_follows(&self, reply: &mut Reply, stop: Option<Token>) {
        let next_page = || Token { bookmark: self.pages.bookmark().clone(), ..Token::default() };
        let (token, lead) = match (stop, self.pages.ahead()) {
            (Some(token), _) => {
                reply.headers.retain(|(name, _)| !points_to_next_page(name, self.tool));
                (token, "There is more")
            }
            (None, Ahead::More) => (next_page(), "There is more"),
            (None, Ahead::MaybeMore) => (next_page(), "There may be more"),
            (None, Ahead::End) => return,
            (None, Ahead::Unreachable(why)) => {
                return reply.notes.push(format!("The API has more, but {why}."));
            }
        };
        if token.bookmark.hops > MAX_HOPS {
            return reply.notes.push(format!(
                "{lead}, but reading stops after {MAX_HOPS} pages where the cursor cannot be shown. Narrow the call."
            ));
        }
        let token = token.write(self.tool, self.pages.arguments());
        reply
            .notes
            .push(format!("{lead}: to read on, add {{\"{NEXT}\":\"{token}\"}} to the same arguments."));
    }
}

impl Gathered {
    /// Adds the items of a list from `start` on, and returns the index of the first that is not wanted or has no room.
    fn extend(&mut self, list: &str, start: usize, wanted: usize, room: usize) -> Option<usize> {
        for (index, item) in items(list).enumerate().skip(start) {
            let comma = if self.count > 0 { "," } else { "" };
            if self.count == wanted || self.text.len() + comma.len() + item.len() > room {
                return Some(index);
            }
            self.text.extend([comma, item]);
            self.count += 1;
        }
        None
    }
}

fn token_at(bookmark: Bookmark, place: Place, content: &Content) -> Token {
    Token { bookmark, fingerprint: place.fingerprint(content).unwrap_or_default(), place }
}

/// Following such a header from the middle of a page would skip the rest of that page.
fn points_to_next_page(header: &str, tool: ApiTool<'_>) -> bool {
    header == "link"
        || ["next", "cursor", "continuation"].iter().any(|word| header.contains(word))
        || tool.definition.paging.reads_header(header)
}
