//! The loop over the pages of a read. Each page is a whole call, with its checks, hooks and audit line.

use std::collections::HashSet;

use oas_mcp_table::Paging;
use oas_mcp_table::text::abridged;

use super::access::AccessRules;
use super::api::ApiTool;
use super::context::{CallContext, Interruption};
use super::execute::{Executed, execute_at};
use super::paging::{Next, NextPage, Outlook, Source, Waypoint, as_json, find_list, with_list};
use crate::types::{Content, Failure, FailureKind, Object, Reply};

/// The most pages that one loop reads.
const MAX_PAGES: usize = 10_000;
/// The most pages in a row that may be empty and still name a next one.
const MAX_EMPTY_PAGES: usize = 100;
/// A position that is longer would make a token that a model cannot be trusted to copy.
const MAX_POSITION_BYTES: usize = 2048;
/// The statuses with which APIs refuse a page past their last.
const NO_SUCH_PAGE: [u16; 4] = [400, 404, 416, 422];
const SHIFTED: &str = "The API's total has changed between pages, so items may have been repeated or skipped. \
                       If each one matters, read the list again from its start.";

/// Names a page in a way that may be shown to a caller.
///
/// A position that holds something hidden cannot be shown, and with no state and no key it cannot be kept either.
/// Such a page is named by the last one that can be shown, and is reached by reading on from there.
#[derive(Clone, Default)]
pub(crate) struct Bookmark {
    pub from: Waypoint,
    /// How many pages lie between.
    pub hops: usize,
    /// The total that the API last gave, if a caller may see it.
    pub total: Option<u64>,
}

pub(crate) struct Page {
    pub executed: Executed,
    pub bookmark: Bookmark,
    /// Whether the API gave no items.
    pub is_empty: bool,
}

/// What follows the pages that have been read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ahead {
    More,
    /// The API does not say where its list ends.
    MaybeMore,
    End,
    /// The API has more, which cannot be read for this reason.
    Unreachable(&'static str),
}

/// Reads the pages of one call in order. It borrows nothing, so it can be kept between the steps of a stream.
pub(crate) struct Pages {
    arguments: Object,
    ahead: Ahead,
    /// The page that is read next, who named it, and how a caller may name it.
    upcoming: Waypoint,
    source: Source,
    bookmark: Bookmark,
    /// How many pages are to be passed over, to reach a bookmark.
    hops_left: usize,
    positions_seen: HashSet<String>,
    lists_seen: Vec<u32>,
    requests: usize,
    empty_in_a_row: usize,
    /// The items of the page before a probe, which are not counted yet.
    before_probe: u64,
    /// The total that the API last gave, unless it was only the length of its page.
    total: Option<u64>,
    has_shifted: bool,
}

impl Pages {
    /// Starts at the page that the arguments ask for. A tool that gives no pages has one, and so has a write.
    pub fn new(arguments: Object) -> Self {
        Self::resume(arguments, Bookmark::default())
    }

    pub fn resume(arguments: Object, Bookmark { from, hops, total }: Bookmark) -> Self {
        // Only the pages that the API names set an anchor.
        let was_counted = from.pages > 0 && from.anchor == 0;
        Self {
            arguments,
            ahead: Ahead::More,
            source: if was_counted { Source::Counted } else { Source::Named },
            hops_left: hops,
            positions_seen: HashSet::new(),
            lists_seen: Vec::from_iter(Some(from.previous_list).filter(|checksum| *checksum != 0)),
            requests: 0,
            empty_in_a_row: 0,
            before_probe: 0,
            has_shifted: false,
            upcoming: from.clone(),
            total,
            bookmark: Bookmark { from, hops: 0, total },
        }
    }

    pub fn arguments(&self) -> &Object {
        &self.arguments
    }

    pub fn ahead(&self) -> Ahead {
        self.ahead
    }

    /// Whether items have come or gone during the reading, which moves them between pages. That page has a note too.
    pub fn has_shifted(&self) -> bool {
        self.has_shifted
    }

    /// Names the page that is read next. After a failure, that is the one which failed.
    pub fn bookmark(&self) -> &Bookmark {
        &self.bookmark
    }

    /// Returns the next page, or `None` after the last. It fails if the API has more that cannot be reached.
    pub async fn next(
        &mut self,
        rules: &AccessRules,
        tool: ApiTool<'_>,
        context: &CallContext<'_>,
    ) -> Result<Option<Page>, Interruption> {
        loop {
            match self.ahead {
                Ahead::More | Ahead::MaybeMore => {}
                Ahead::End => return Ok(None),
                Ahead::Unreachable(why) => {
                    return Err(unusable(format!("The API has more, but {why}.")).into());
                }
            }
            let outcome =
                execute_at(rules, tool, context.clone(), self.arguments.clone(), &self.upcoming).await;
            if self.is_past_end(&outcome) {
                self.ahead = Ahead::End;
                return Ok(None);
            }
            let mut executed = outcome?;
            let outlook = std::mem::take(&mut executed.outlook);
            if outlook.reports_error && !self.upcoming.position.is_first() {
                let text = executed.reply.content.as_text().unwrap_or_default();
                let text = abridged(text, 500);
                return Err(unusable(format!(
                    "The API answered with an error in the place of a page: {text}"
                ))
                .into());
            }
            let has_shifted = self.hops_left == 0
                && self.update_total(&outlook)
                && self.upcoming.position.is_counted(tool.definition);
            self.has_shifted |= has_shifted;
            let (bookmark, was_probe) = (self.bookmark.clone(), self.source == Source::Probe);
            let is_empty = outlook.count == 0;
            let is_repeat = self.advance(outlook);
            if self.hops_left > 0 {
                self.hops_left -= 1;
                continue;
            }
            if is_repeat && was_probe && matches!(self.ahead, Ahead::More | Ahead::MaybeMore) {
                continue;
            }
            if is_repeat {
                drop_items(&mut executed.reply, tool.definition.paging);
            }
            executed.reply.notes.extend(has_shifted.then(|| SHIFTED.to_owned()));
            return Ok(Some(Page { executed, bookmark, is_empty }));
        }
    }

    /// Ends the reading. If the last page gave its own length as the total, this asks for the next one to learn
    /// whether there is more, which costs less than a step of a model does.
    pub async fn look_ahead(&mut self, rules: &AccessRules, tool: ApiTool<'_>, context: &CallContext<'_>) {
        if self.ahead != Ahead::MaybeMore || self.upcoming.past_total.is_none() {
            return;
        }
        let bookmark = self.bookmark.clone();
        self.ahead = match Box::pin(self.next(rules, tool, context)).await {
            Ok(Some(_)) => Ahead::More,
            Ok(None) => Ahead::End,
            Err(_) => Ahead::MaybeMore,
        };
        self.bookmark = bookmark;
    }

    /// Whether a page past the total shows that the total was true.
    fn is_past_end(&self, outcome: &Result<Executed, Interruption>) -> bool {
        if self.upcoming.past_total.is_none() {
            return false;
        }
        match outcome {
            Ok(Executed { outlook, .. }) if outlook.reports_error => false,
            Ok(Executed { outlook, .. }) if self.has_just_seen(outlook.checksum) => {
                self.source != Source::Probe
            }
            Ok(Executed { outlook, .. }) => outlook.adds_nothing,
            Err(Interruption::Failed(failure)) => {
                failure.status().is_some_and(|status| NO_SUCH_PAGE.contains(&status))
            }
            Err(Interruption::AwaitingApproval(_)) => false,
        }
    }

    /// Keeps a page's total, and returns whether it differs from the one before.
    fn update_total(&mut self, outlook: &Outlook) -> bool {
        let Some(total) = outlook.total else { return false };
        let has_changed = self.total.is_some_and(|earlier| earlier != total);
        self.total = Some(total).filter(|total| *total != outlook.count);
        self.bookmark.total = self.total.filter(|_| !outlook.hides_total);
        has_changed
    }

    /// Moves past the page that was just read, and returns whether it only repeats an earlier one.
    fn advance(&mut self, outlook: Outlook) -> bool {
        let Outlook { next, count, checksum, is_filtered, .. } = outlook;
        self.requests += 1;
        self.empty_in_a_row = if count == 0 { self.empty_in_a_row + 1 } else { 0 };
        let next = match next {
            Next::Page(next) => next,
            Next::End => {
                return self.stop(Ahead::End, self.source != Source::Named && self.has_just_seen(checksum));
            }
            Next::Unreachable(why) => return self.stop(Ahead::Unreachable(why), false),
        };
        let position = next.position.to_json();
        let anchor = crc32fast::hash(position.as_bytes());
        self.positions_seen.insert(self.upcoming.position.to_json());
        if self.positions_seen.contains(&position) || anchor == self.upcoming.anchor {
            // A feed answers with no items and the same cursor once it has nothing new.
            let ahead =
                if count == 0 { Ahead::End } else { Ahead::Unreachable("its pages go round in a loop") };
            return self.stop(ahead, self.lists_seen.contains(&checksum));
        }
        let is_repeat = next.source != Source::Named && self.has_just_seen(checksum);
        if is_repeat && self.source != Source::Probe {
            // An API that ignores the argument has given all that it has, unless it says otherwise.
            let is_all = next.source == Source::Guessed;
            return self.stop(
                if is_all { Ahead::End } else { Ahead::Unreachable("it gave the same page again") },
                true,
            );
        }
        if next.source == Source::Probe {
            // The probe may be this page again, and counting it twice would end the list early.
            self.before_probe = count;
        } else {
            let is_second = self.source == Source::Probe && !is_repeat;
            let (pages, items) = if is_second { (2, self.before_probe + count) } else { (1, count) };
            self.upcoming.pages = self.upcoming.pages.saturating_add(pages);
            self.upcoming.items = self.upcoming.items.saturating_add(items);
        }
        self.lists_seen.extend(Some(checksum).filter(|checksum| *checksum != 0));
        // A checksum of hidden values would let a caller test guesses at them.
        self.upcoming.previous_list = if is_filtered { 0 } else { checksum };
        self.go_to(next, &position);
        is_repeat
    }

    fn go_to(&mut self, NextPage { position, source, is_private, past_total }: NextPage, as_text: &str) {
        self.upcoming.position = position;
        self.upcoming.past_total = past_total;
        self.source = source;
        if is_private || as_text.len() > MAX_POSITION_BYTES {
            self.bookmark.hops += 1;
        } else {
            // This is Brent's way to find a cycle with one remembered value.
            if source == Source::Named && self.upcoming.pages.is_power_of_two() {
                self.upcoming.anchor = crc32fast::hash(as_text.as_bytes());
            }
            self.bookmark = Bookmark { from: self.upcoming.clone(), hops: 0, total: self.bookmark.total };
        }
        self.ahead = if self.requests >= MAX_PAGES {
            Ahead::Unreachable("reading stops after 10,000 pages")
        } else if self.empty_in_a_row >= MAX_EMPTY_PAGES {
            Ahead::Unreachable("reading stops after 100 empty pages in a row")
        } else if matches!(source, Source::Named | Source::Counted) {
            Ahead::More
        } else {
            Ahead::MaybeMore
        };
    }

    fn stop(&mut self, ahead: Ahead, is_repeat: bool) -> bool {
        self.ahead = ahead;
        is_repeat
    }

    /// Past its end, an API may give its last page again, or its first.
    fn has_just_seen(&self, checksum: u32) -> bool {
        [self.lists_seen.first(), self.lists_seen.last()].contains(&Some(&checksum))
    }
}

fn drop_items(reply: &mut Reply, paging: &Paging) {
    let emptied =
        as_json(&reply.content).and_then(|json| Some(with_list(&json, find_list(&json, paging)?, "")));
    if let Some(json) = emptied {
        reply.content = Content::Json(json);
        reply.notes.push("The API repeated an earlier page, whose items are left out here.".to_owned());
    }
}

fn unusable(message: impl Into<String>) -> Failure {
    Failure::of(FailureKind::Reply, message)
}
