//! Infers paging from names and types. A wrong guess loses or repeats items, so each way needs a list in the reply
//! and signs that agree.

use oas_mcp_table::Paging;

use super::Evidence;
use super::arguments::{self, Argument};
use super::names::{self, plain};
use super::shape::{Field, Shape};
use crate::base::{leak, leak_all};
use crate::lower::schema::{Kind, View};

/// Where a reply that the document leaves undescribed is searched for its cursor.
const USUAL_CURSOR_FIELDS: &[&str] =
    &["next_cursor", "nextCursor", "*.next_cursor", "next_page_token", "nextPageToken"];

pub(super) fn detect(evidence: &Evidence<'_>) -> Option<Paging> {
    let arguments = arguments::candidates(evidence);
    let has_link = evidence.tool.reply_headers.contains(&"link");
    if arguments.is_empty() && !has_link && !may_name_next(evidence) {
        return None;
    }
    let shape = Shape::of(evidence);
    if shape.is_record() {
        return None;
    }
    let signs = Signs { evidence, arguments, shape };
    let mut paging = with_end_fields(&signs.shape);
    signs.add_cursor(&mut paging);
    let has_list = signs.shape.list.is_some() || !signs.shape.is_described;
    if has_list || !paging.has_more.is_empty() {
        signs.add_counters(&mut paging);
    }
    let has_way = [paging.cursor, paging.offset, paging.page, paging.next].iter().any(|way| !way.is_empty());
    let is_linked = has_list && has_link && !signs.arguments.is_empty()
        || signs.shape.list.is_some()
            && (has_link || signs.arguments.iter().any(|argument| argument.mentions(&["link"])));
    // With several lists, a named next page still leads on.
    let is_sound = has_list || signs.shape.fields.iter().any(|field| field.schema.may_be(Kind::Array));
    (has_way && is_sound || is_linked)
        .then(|| Paging { items: paging.items.or((!has_way).then_some("")), ..paging })
}

/// Returns the list and the fields that tell its end, which every way shares.
pub(super) fn with_end_fields(shape: &Shape<'_>) -> Paging {
    let path = |names, kind| shape.field(names, kind).map_or("", |field| leak(&*field.path));
    Paging {
        items: shape.list.as_ref().map(|list| leak(&*list.path)),
        has_more: path(names::HAS_MORE, Kind::Boolean),
        is_last: path(names::IS_LAST, Kind::Boolean),
        total_items: path(names::TOTAL_ITEMS, Kind::Integer),
        total_pages: path(names::TOTAL_PAGES, Kind::Integer),
        ..Paging::UNKNOWN
    }
}

/// Looks cheaply for a next URL, which needs no argument.
fn may_name_next(evidence: &Evidence<'_>) -> bool {
    evidence.replies.schemas().first().is_some_and(|schema| {
        let reply = View::of(schema, evidence.reply_definitions);
        let mut fields = reply.all("properties").filter_map(|fields| fields.as_object()).flatten();
        fields.any(|(name, _)| ["next", "Next", "pagin", "links"].iter().any(|part| name.contains(part)))
    })
}

struct Signs<'s, 'e> {
    evidence: &'s Evidence<'e>,
    arguments: Vec<Argument<'e>>,
    shape: Shape<'e>,
}

impl<'e> Signs<'_, 'e> {
    fn named(&self, names: &'static [&'static str]) -> impl Iterator<Item = &Argument<'e>> {
        self.arguments.iter().filter(|argument| argument.is_among(names))
    }

    fn fields(&self, test: impl Fn(&Field<'e>) -> bool) -> Vec<&'static str> {
        let fields = self.shape.fields.iter().filter(|field| field.is_scalar() && test(field));
        fields.map(|field| leak(&*field.path)).collect()
    }

    /// A size that the policy has fixed still shows that there are pages.
    fn has_size(&self) -> bool {
        self.named(names::SIZES).next().is_some()
            || self.evidence.tool.params.iter().any(|param| names::SIZES.contains(&&*plain(param.name)))
    }

    fn add_cursor(&self, paging: &mut Paging) {
        let mut next = self.fields(|field| {
            names::NEXTS.contains(&&*field.name) && !field.schema.may_be(Kind::Integer)
                || names::NEXTS.contains(&&*field.holder) && names::URLS.contains(&&*field.name)
        });
        let afters = self.named(names::AFTERS).filter(|argument| !argument.is_time());
        let others = [names::OFFSETS, names::PAGES, names::VAGUE_OFFSETS]
            .into_iter()
            .flat_map(|names| self.named(names));
        let tokens = self.arguments.iter().filter(|argument| argument.name.ends_with("nexttoken"));
        let candidates = self.named(names::CURSORS).chain(tokens).chain(afters).chain(others);
        let mut paired = candidates.map(|argument| (argument, self.sources_of(argument)));
        if let Some((argument, sources)) = paired.find(|(_, sources)| !sources.is_empty()) {
            paging.cursor = argument.path();
            next.retain(|url| !sources.contains(url));
            next.splice(0..0, sources);
        } else if let Some(argument) = self.named(names::CURSORS).next().filter(|_| next.is_empty())
            && (argument.name == "cursor" || !self.shape.is_described)
            && self.may_hide_cursor(argument, paging)
        {
            paging.cursor = argument.path();
            next = USUAL_CURSOR_FIELDS.to_vec();
        }
        if let Some(argument) = self.takes_last_id(paging, &next) {
            paging.cursor = argument.path();
            paging.item_id = "id";
        }
        paging.next = leak_all(next);
    }

    /// Returns the fields that may fill an argument, the likeliest first.
    fn sources_of(&self, argument: &Argument<'_>) -> Vec<&'static str> {
        let name = &*argument.name;
        let is_cursor = argument.is_among(names::CURSORS) || name.ends_with("nexttoken");
        let is_after = argument.is_among(names::AFTERS);
        let is_token =
            is_cursor || is_after || argument.may_be_text() && !argument.is_number() && name != "startat";
        // Such as `next_page_offset` for `offset`, `next_page.offset`, and `nextPage` for `page`.
        let mut sources = self.fields(|field| {
            field.name.starts_with("next") && field.name.ends_with(name)
                || field.name == name && (field.holder.starts_with("next") || name.contains("next"))
        });
        if is_token {
            sources.extend(
                self.fields(|field| names::NEXT_CURSORS.contains(&&*field.name) && (is_cursor || is_after)),
            );
            sources.extend(self.fields(|field| matches!(&*field.name, "next" | "nextpage")));
        } else {
            sources.extend(self.fields(|field| field.name == "next" && field.schema.may_be(Kind::Integer)));
        }
        sources.extend(self.fields(|field| field.name == name && field.holder == "cursors"));
        // A field of the argument's own name may only echo it, so it counts only where nothing else does.
        if sources.is_empty() && (is_cursor || is_after) {
            sources = self.fields(|field| field.name == name || is_after && field.name == "lastid");
            let headers = self.evidence.tool.reply_headers.iter().filter(|header| {
                let header = plain(header.trim_start_matches("x-"));
                header == name || names::NEXT_CURSORS.contains(&&*header)
            });
            sources.extend(headers.map(|header| leak(format!("{}{header}", Paging::HEADER))));
        }
        let mut distinct = Vec::new();
        for source in sources {
            if !distinct.contains(&source) {
                distinct.push(source);
            }
        }
        distinct
    }

    /// Whether a reply probably has a cursor that its schema leaves out.
    fn may_hide_cursor(&self, argument: &Argument<'e>, paging: &Paging) -> bool {
        let is_bare_list = paging.items == Some("");
        let seems_paged = argument.name == "cursor" || self.has_size();
        !is_bare_list && seems_paged && !self.evidence.tool.reply_headers.contains(&"link")
    }

    /// Returns the argument that takes the id of a page's last item.
    fn takes_last_id(&self, paging: &Paging, next: &[&str]) -> Option<&Argument<'e>> {
        let argument = self.named(names::AFTERS).find(|argument| !argument.is_time())?;
        let list = self.shape.list.as_ref()?;
        let id = list.item_id();
        if next.iter().any(|field| plain(field) != "lastid") || id.is_none() && list.has_described_items() {
            return None;
        }
        let tells_end = !paging.has_more.is_empty();
        // Beside `before`, nothing says which of the two leads on from the first page.
        let is_one_way = self.evidence.tool.params.iter().all(|param| param.name != "before");
        let names_id = argument.name != "after" || argument.mentions(&["id", "identifier"]);
        let is_id = names_id || id.is_some_and(|id| argument.has_type_of(&id));
        let has_offset = self.named(names::OFFSETS).next().is_some();
        (tells_end && (names_id || !next.is_empty() || is_one_way)
            || is_id && is_one_way && !has_offset && self.has_size())
        .then_some(argument)
    }

    fn add_counters(&self, paging: &mut Paging) {
        let tells_end = [paging.has_more, paging.is_last, paging.total_items, paging.total_pages]
            .iter()
            .any(|field| !field.is_empty());
        let has_size = self.has_size();
        let has_list = self.shape.list.is_some();
        let is_counter = |argument: &&Argument<'_>| {
            (argument.is_number()
                || argument.is_untyped() && has_size
                || tells_end && paging.cursor != argument.path())
                && !argument.is_time()
                && !argument.mentions(&[
                    "token",
                    "opaque",
                    "identifier",
                    "byte",
                    "bytes",
                    "timestamp",
                    "timezone",
                ])
        };
        let is_vague_offset = |argument: &&Argument<'_>| {
            paging.cursor != argument.path()
                && argument.is_number()
                && argument.mentions(&["offset", "index", "skip"])
        };
        let vague_offsets = self.named(names::VAGUE_OFFSETS).filter(is_vague_offset);
        // Without a size or a count beside it, an `offset` is often something else, such as a serial number.
        let offset = self
            .named(names::OFFSETS)
            .chain(vague_offsets)
            .find(is_counter)
            .filter(|_| has_size || tells_end);
        // Beside a token, a page's number is only kept for the client, unless the reply counts pages too.
        let has_token = self.named(names::CURSORS).next().is_some();
        let page = self
            .named(names::PAGES)
            .find(is_counter)
            .filter(|_| (has_list || has_size) && (!has_token || tells_end));
        if let Some(offset) = offset {
            paging.offset = offset.path();
            paging.first_offset = offset.first_number().unwrap_or(0);
        }
        if let Some(page) = page {
            paging.page = page.path();
            paging.first_page = page.first_number().unwrap_or(1);
            let number = self
                .shape
                .field(names::PAGES, Kind::Integer)
                .or_else(|| self.shape.field(&["number"], Kind::Integer));
            paging.page_number = number.map_or("", |field| leak(&*field.path));
        }
    }
}
