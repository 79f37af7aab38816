//! The context of a call: its caller, deadline, risk ceiling and approver.

use std::time::Duration;

use futures_util::future::BoxFuture;
use oas_mcp_table::{Risk, Tool};

use super::api::ApiTool;
use crate::types::{Caller, Deadline, Failure, FailureKind, Object};
use crate::upstream::{ArgumentCredentials, Progress};

#[derive(Clone)]
pub(crate) struct CallContext<'c> {
    pub caller: Caller,
    pub deadline: Deadline,
    /// The highest risk that the call may have, if it came through a tool that promises one.
    pub ceiling: Option<RiskCeiling>,
    /// How to ask the user before a destructive call. Without one, nobody is asked.
    pub approver: Option<&'c dyn Approver>,
    pub progress: Option<Progress>,
    /// The paths at which Rust code gives back what an API has sent and its document does not describe.
    pub undocumented: &'c [String],
}

impl CallContext<'_> {
    pub fn new(caller: Caller, timeout: Duration) -> Self {
        Self {
            caller,
            deadline: Deadline::after(timeout),
            ceiling: None,
            approver: None,
            progress: None,
            undocumented: &[],
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct RiskCeiling {
    pub risk: Risk,
    /// Names the tool through which a call of some risk can be made, for the advice when one is refused.
    pub tool_for: fn(Risk) -> &'static str,
}

impl RiskCeiling {
    /// Fails if the tool's risk is above the ceiling.
    pub fn permit(self, tool: &Tool) -> Result<(), Failure> {
        if tool.risk <= self.risk {
            return Ok(());
        }
        let complaint = format!("has the risk {}; call it with {}", tool.risk, (self.tool_for)(tool.risk));
        Err(Failure::argument(tool.name, complaint))
    }
}

pub(crate) trait Approver: Sync {
    /// Asks the user about a call, or looks at the answer that came with it. It succeeds only if they have said yes.
    fn approve<'a>(&'a self, request: ApprovalRequest<'a>) -> BoxFuture<'a, Result<(), Interruption>>;
}

/// A call that has passed its checks.
#[cfg_attr(not(feature = "confirm"), expect(dead_code))]
pub(crate) struct ApprovalRequest<'r> {
    pub tool: ApiTool<'r>,
    pub arguments: &'r Object,
    pub credentials: &'r ArgumentCredentials,
    pub caller: &'r Caller,
}

/// A question that the client must put to its user before it makes the call again.
#[cfg_attr(not(feature = "confirm"), expect(dead_code))]
pub(crate) struct PendingApproval {
    pub question: String,
    /// The client returns this with the answer.
    pub state: String,
}

/// Why a call gave no reply.
pub(crate) enum Interruption {
    Failed(Failure),
    #[cfg_attr(not(feature = "confirm"), expect(dead_code))]
    AwaitingApproval(PendingApproval),
}

impl From<Failure> for Interruption {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<Interruption> for Failure {
    fn from(interruption: Interruption) -> Self {
        match interruption {
            Interruption::Failed(failure) => failure,
            Interruption::AwaitingApproval(_) => {
                Self::not_sent(FailureKind::Refused, "the user has not answered yet")
            }
        }
    }
}
