//! One call of a script: the call that a model could have made itself, under the script's ceiling and deadline.

use futures_util::future::BoxFuture;
use oas_mcp_table::Risk;

use super::protocol::Wants;
use super::tool_name::tool_name;
use crate::call::{Ahead, ApiTool, CallContext, NEXT, Pages, ReadOn, RiskCeiling, audit_refusal};
#[cfg(feature = "confirm")]
use crate::call::{ApprovalRequest, Approver, Interruption};
use crate::present::{Reader, answer, page_items};
use crate::registry::Registry;
use crate::types::{Caller, Content, Deadline, Failure, Object, Reply, json};

/// What all the calls of one script pass through.
pub(super) struct Gate<'s> {
    pub registry: &'s Registry,
    pub caller: &'s Caller,
    pub ceiling: Risk,
    pub deadline: Deadline,
    pub confirms: bool,
}

pub(super) struct Finished<'s> {
    /// The body of a page is the list of its items.
    pub outcome: Result<Reply, Failure>,
    pub rest: Option<List<'s>>,
}

/// A list whose pages a script is reading.
pub(super) struct List<'s> {
    tool: ApiTool<'s>,
    pages: Pages,
    /// How many more items the call's `_max_items` asks for.
    wanted: Option<usize>,
}

impl<'s> Gate<'s> {
    pub fn begin(
        &'s self,
        tool: ApiTool<'s>,
        mut arguments: Object,
        wants: Wants,
    ) -> Result<BoxFuture<'s, Finished<'s>>, Failure> {
        let Wants::Page(_) = wants else {
            return Ok(Box::pin(async move {
                Finished { outcome: self.call(tool, arguments).await, rest: None }
            }));
        };
        let ReadOn { token, max_items } = ReadOn::take(&mut arguments, tool.definition)?;
        if token.is_some() {
            return Err(Failure::argument(NEXT, "has no use with `items`, which reads on by itself"));
        }
        Ok(self.next_page(List { tool, pages: Pages::new(arguments), wanted: max_items }))
    }

    pub fn next_page(&'s self, mut list: List<'s>) -> BoxFuture<'s, Finished<'s>> {
        Box::pin(async move {
            let outcome = self.read_page(&mut list).await;
            // A list that has more which cannot be reached goes on to the error that says so.
            let goes_on = outcome.is_ok() && list.pages.ahead() != Ahead::End && list.wanted != Some(0);
            Finished { outcome, rest: goes_on.then_some(list) }
        })
    }

    async fn call(&self, tool: ApiTool<'_>, arguments: Object) -> Result<Reply, Failure> {
        let mut reply =
            answer(&self.registry.rules, tool, self.context(tool), arguments, Reader::Script).await?;
        // The model has no use for a token that belongs to a call of its script.
        for note in reply.notes.iter_mut().filter(|note| note.contains(&format!("{{\"{NEXT}\":"))) {
            "A reply was only one page of a list. `.items(args)` reads them all.".clone_into(note);
        }
        Ok(reply)
    }

    async fn read_page(&self, List { tool, pages, wanted }: &mut List<'_>) -> Result<Reply, Failure> {
        let mut reply = Reply::new(Content::Json("[]".to_owned()));
        let Some(mut page) = pages.next(&self.registry.rules, *tool, &self.context(*tool)).await? else {
            return Ok(reply);
        };
        reply.status = page.executed.reply.status;
        let mut list = page_items(&mut page, *tool)?;
        reply.notes = page.executed.reply.notes;
        if let Some(wanted) = wanted {
            let kept: Vec<&str> = json::items(&list).take(*wanted).collect();
            *wanted -= kept.len();
            list = format!("[{}]", kept.join(","));
        }
        reply.content = Content::Json(list);
        Ok(reply)
    }

    /// Ends a call that could not be handed to `execute`, and gives it the audit line that it would have had there.
    pub fn refuse(&self, tool: Option<ApiTool<'_>>, failure: Failure) -> BoxFuture<'s, Finished<'s>> {
        audit_refusal(tool.map_or("(unknown)", |tool| tool.definition.name), self.caller, failure.kind());
        Box::pin(async { Finished { outcome: Err(failure), rest: None } })
    }

    fn context(&self, tool: ApiTool<'_>) -> CallContext<'static> {
        let mut context = CallContext::new(self.caller.clone(), tool.api.options.timeout);
        context.deadline = context.deadline.within(Some(self.deadline));
        let tool_for = if self.confirms { way_to_call_with_confirmation } else { tool_name };
        context.ceiling = Some(RiskCeiling { risk: self.ceiling, tool_for });
        #[cfg(feature = "confirm")]
        if self.confirms {
            context.approver = Some(&CannotAsk);
        }
        context
    }
}

/// Completes the advice "call it with" for a server on which no script can make a destructive call.
fn way_to_call_with_confirmation(risk: Risk) -> &'static str {
    match risk {
        Risk::Destructive => {
            "a tool call of its own, outside any script, so that the user can be asked for confirmation"
        }
        lower => tool_name(lower),
    }
}

/// A client answers a question by making its call again, which would run the whole script again.
#[cfg(feature = "confirm")]
struct CannotAsk;

#[cfg(feature = "confirm")]
impl Approver for CannotAsk {
    fn approve<'a>(&'a self, request: ApprovalRequest<'a>) -> BoxFuture<'a, Result<(), Interruption>> {
        let reason = format!(
            "`{}` needs the user's confirmation, which cannot be asked for inside a script; call it directly",
            request.tool.definition.name
        );
        Box::pin(async { Err(Failure::not_sent(crate::types::FailureKind::Refused, reason).into()) })
    }
}
