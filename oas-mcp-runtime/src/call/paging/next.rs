//! Decides from one page whether there is another, and where.

use std::borrow::Cow;

use oas_mcp_table::{ArgumentPath, Paging, Risk, Tool};
use serde_json::Value;

use super::fields::{Fields, as_json};
use super::link::{is_url, linked, position_in, value_at};
use super::position::{Position, Waypoint};
use super::seen::SeenItems;
use crate::call::api::ApiTool;
use crate::response::Marker;
use crate::types::json::items;
use crate::types::{Object, Reply};

const UNUSABLE_LINK: &str = "its link to the next page is none that this tool may follow";
const NO_CURSOR: &str = "its reply has no usable cursor";

/// What a page says about the list that it is a part of.
#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "these are independent facts, not states")]
pub(crate) struct Outlook {
    pub next: Next,
    /// How many items the API gave, whatever a hook or a policy has made of them.
    pub count: u64,
    /// The checksum of those items, or zero if there are none.
    pub checksum: u32,
    /// Whether a hook or a policy may have hidden something of them.
    pub is_filtered: bool,
    /// Whether the reply has an error in the place of its list.
    pub reports_error: bool,
    /// How many items the API says that all its pages hold.
    pub total: Option<u64>,
    /// Whether a hook or a policy has removed that total.
    pub hides_total: bool,
    /// Whether the page lies past a total, and has no item that the one before it lacked.
    pub adds_nothing: bool,
}

#[derive(Default, PartialEq)]
pub(crate) enum Next {
    #[default]
    End,
    Page(NextPage),
    /// The API has more, which cannot be asked for. This says why.
    Unreachable(&'static str),
}

#[derive(PartialEq)]
pub(crate) struct NextPage {
    pub position: Position,
    pub source: Source,
    /// Whether the position must stay out of tokens.
    pub is_private: bool,
    /// See [`Waypoint::past_total`].
    pub past_total: Option<SeenItems>,
}

/// Who says that there is a next page.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    /// The API named it.
    Named,
    /// We counted to it, and the API says that it has more.
    Counted,
    /// We counted to it, and only an empty page will tell the end. A short one does not, since APIs cap their sizes.
    Guessed,
    /// It is page 1 after a page with no number, which it repeats unless the API counts from 0.
    Probe,
}

impl Outlook {
    /// Reads a reply as the API gave it. `arguments` are those that were sent.
    pub(in crate::call) fn of(reply: &Reply, tool: ApiTool<'_>, arguments: &Object, here: &Waypoint) -> Self {
        let paging = tool.definition.paging;
        let is_linked = || here.pages > 0 || linked(reply, "next").is_some();
        if tool.definition.risk != Risk::Read
            || tool.definition.fetches_links()
            || !paging.enabled
            || !paging.is_known() && !is_linked()
        {
            return Self::default();
        }
        let json = as_json(&reply.content).unwrap_or_default();
        let fields = Fields::of(&json);
        let list = fields.list(paging);
        let (count, last_item) =
            list.into_iter().flat_map(items).fold((0, None), |(count, _), item| (count + 1, Some(item)));
        let reports_error = list.is_none() && fields.reports_error();
        let page = Page {
            reply,
            fields,
            list: list.unwrap_or("[]"),
            count,
            last_item,
            tool,
            paging,
            arguments,
            here,
        };
        Self {
            next: if reports_error { Next::End } else { page.next() },
            count,
            checksum: list.filter(|_| count > 0).map_or(0, |list| crc32fast::hash(list.as_bytes())),
            is_filtered: false,
            reports_error,
            total: page.total_items(),
            hides_total: false,
            adds_nothing: here.past_total.as_ref().is_some_and(|seen| seen.has_all(page.list)),
        }
    }

    /// Takes in what is left of the reply after hooks and the policy. A cursor that they removed is not disclosed.
    pub(in crate::call) fn filtered_to(mut self, shown: &Self, tool: &Tool) -> Self {
        self.is_filtered = true;
        self.hides_total = self.total != shown.total;
        if self.next != shown.next
            && let Next::Page(next) = &mut self.next
        {
            next.is_private |= next.source == Source::Named && !next.position.only_counts(tool);
        }
        self
    }
}

struct Page<'p> {
    reply: &'p Reply,
    fields: Fields<'p>,
    list: &'p str,
    count: u64,
    last_item: Option<&'p str>,
    tool: ApiTool<'p>,
    paging: &'static Paging,
    arguments: &'p Object,
    here: &'p Waypoint,
}

impl Page<'_> {
    fn next(&self) -> Next {
        if let Some(url) = linked(self.reply, "next") {
            return self.follow(url);
        }
        let has_more =
            self.switch(self.paging.has_more).or(self.switch(self.paging.is_last).map(|is_last| !is_last));
        if has_more == Some(false) {
            return Next::End;
        }
        let named = self.paging.next.iter().find_map(|path| self.field(path));
        if let Some(next) = named.as_deref().filter(|json| is_set(json)) {
            let text = serde_json::from_str::<String>(next).ok().filter(|text| is_url(text));
            return text.map_or_else(|| self.with_cursor(next), |url| self.follow(&url));
        }
        if !self.paging.item_id.is_empty() && (has_more.is_some() || named.is_none()) {
            return self.after_last_item(has_more);
        }
        // An API with both ways ignores its offset once it has been given a cursor.
        let may_count = self.given(self.paging.cursor).is_none() || self.cursor_is_counter();
        match self.count_on(has_more).filter(|_| may_count) {
            Some(next) => next,
            None if has_more == Some(true) => Next::Unreachable(NO_CURSOR),
            None => Next::End,
        }
    }

    fn follow(&self, url: &str) -> Next {
        match position_in(url, self.tool, self.arguments, &self.here.position) {
            Some(position) => {
                let is_private = !position.may_come_from_caller(self.tool.api.table, self.tool.definition);
                Next::Page(NextPage { position, source: Source::Named, is_private, past_total: None })
            }
            None => self.count_on(Some(true)).unwrap_or(Next::Unreachable(UNUSABLE_LINK)),
        }
    }

    fn with_cursor(&self, json: &str) -> Next {
        let cursor =
            serde_json::from_str::<Value>(json).ok().filter(|cursor| !Marker::Redacted.is_in(cursor));
        match cursor.filter(|_| !self.paging.cursor.is_empty()) {
            Some(cursor) => Next::Page(self.at(self.paging.cursor, cursor, Source::Named)),
            None => self.count_on(Some(true)).unwrap_or(Next::Unreachable(NO_CURSOR)),
        }
    }

    fn after_last_item(&self, has_more: Option<bool>) -> Next {
        let id = self.last_item.and_then(|item| Fields::of(item).get(self.paging.item_id));
        match id {
            Some(id) => self.with_cursor(id),
            None if self.count == 0 && has_more.is_none() => Next::End,
            None => Next::Unreachable(NO_CURSOR),
        }
    }

    /// Returns `None` if the tool has no argument that counts.
    fn count_on(&self, has_more: Option<bool>) -> Option<Next> {
        let Paging { offset, page, .. } = *self.paging;
        let by_page = !page.is_empty() && (offset.is_empty() || self.given(page).is_some());
        if !by_page && offset.is_empty() {
            return None;
        }
        // An API that filters its pages may leave one empty, and still count the pages after it.
        let has_later_page = || self.total_pages().is_some_and(|total| self.pages_passed() < total);
        // An offset cannot move past an empty page.
        let goes_past_empty_page = || by_page && (has_more.is_some() || has_later_page());
        if self.count == 0 && !goes_past_empty_page() {
            return has_more.is_none().then_some(Next::End);
        }
        let read = self.here.items.saturating_add(self.count);
        let (argument, next, passed, current_page) = if by_page {
            let current = self.page_number();
            // A caller may begin in the middle. The pages that were skipped are taken to be as long as this one.
            let has_skipped = current > self.here.pages.saturating_add(1);
            let passed = if has_skipped { read.max(current.saturating_mul(self.count)) } else { read };
            (page, current.saturating_add(1), passed, current)
        } else {
            let first = self.paging.first_offset as u64;
            let next = self.given_number(offset).unwrap_or(first).saturating_add(self.count);
            (offset, next, next.saturating_sub(first), 0)
        };

        // Some APIs give each page's own length as the total. A short page does not settle which is meant, since
        // they cap their sizes and filter their pages.
        let total_is_length = self.total_items() == Some(self.count);
        let has_more = has_more
            .or_else(|| Some(self.pages_passed() < self.total_pages().filter(|_| by_page)?))
            .or_else(|| Some(passed < self.total_items().filter(|_| !total_is_length)?))
            .or_else(|| self.would_have_named_next().then_some(false));
        let source = match has_more {
            Some(false) => return Some(Next::End),
            _ if by_page
                && current_page == 0
                && self.given(page).is_none()
                && self.echoed_page().is_none() =>
            {
                Source::Probe
            }
            Some(true) => Source::Counted,
            None => Source::Guessed,
        };
        let past_total = (total_is_length && has_more.is_none()).then(|| SeenItems::of(self.list));
        Some(Next::Page(NextPage { past_total, ..self.at(argument, next.into(), source) }))
    }

    /// Whether the API names its next pages, so that naming none means the end.
    fn would_have_named_next(&self) -> bool {
        let has_both_ways = !self.paging.cursor.is_empty() && !self.cursor_is_counter();
        !self.paging.next.is_empty() && !has_both_ways
            || self.tool.definition.reply_headers.contains(&"link")
            || ["first", "prev", "last"].iter().any(|relation| linked(self.reply, relation).is_some())
    }

    fn cursor_is_counter(&self) -> bool {
        [self.paging.offset, self.paging.page].contains(&self.paging.cursor)
    }

    fn page_number(&self) -> u64 {
        self.given_number(self.paging.page).or(self.echoed_page()).unwrap_or(self.paging.first_page as u64)
    }

    fn pages_passed(&self) -> u64 {
        self.page_number().max(self.here.pages.saturating_add(1))
    }

    /// The number that the API gives its first page.
    fn echoed_page(&self) -> Option<u64> {
        self.number(self.paging.page_number).filter(|number| *number <= 1)
    }

    /// A total below what is on this page was not computed.
    fn total_items(&self) -> Option<u64> {
        let in_header =
            || ["x-total-count", "x-total"].iter().find_map(|name| self.reply.header(name)?.parse().ok());
        self.number(self.paging.total_items).or_else(in_header).filter(|total| *total >= self.count)
    }

    fn total_pages(&self) -> Option<u64> {
        self.number(self.paging.total_pages).filter(|total| *total > 0)
    }

    fn at(&self, argument: ArgumentPath, value: Value, source: Source) -> NextPage {
        let position = Position::of_argument(self.tool.definition, argument, value);
        // A probe is judged against the page before it, which a later call must therefore read again.
        NextPage { position, source, is_private: source == Source::Probe, past_total: None }
    }

    fn field(&self, path: &str) -> Option<Cow<'_, str>> {
        self.fields.get_in(self.reply, path)
    }

    fn switch(&self, path: &str) -> Option<bool> {
        self.field(path)?.trim_matches('"').parse().ok()
    }

    fn number(&self, path: &str) -> Option<u64> {
        self.field(path)?.trim_matches('"').parse().ok()
    }

    fn given(&self, path: ArgumentPath) -> Option<&Value> {
        value_at(self.arguments, path).filter(|value| !value.is_null())
    }

    fn given_number(&self, path: ArgumentPath) -> Option<u64> {
        let given = self.given(path)?;
        given.as_u64().or_else(|| given.as_str()?.parse().ok())
    }
}

/// Whether a field holds a cursor, and not one of the values with which APIs say that there is none.
fn is_set(json: &str) -> bool {
    !matches!(json, "null" | "\"\"" | "false" | "0" | "-1" | "{}" | "[]")
}
