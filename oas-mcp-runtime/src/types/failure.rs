//! Why a call failed.

use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use oas_mcp_table::Risk;
use serde::de::DeserializeOwned;

use super::body::Body;
use super::wire::Arguments;
use super::{Caller, Reply, status_line};

pub(crate) const NOT_SENT: &str = "Nothing was sent.";
pub(crate) const MAY_HAVE_RUN: &str =
    "The outcome is unknown: it may have taken effect, so check before you call again.";

/// A call that failed. Its text is the tool error that the model reads.
///
/// If the API answered with an error, its [`status`](Self::status), [`header`](Self::header)s and body are here as
/// data. In a hook, `?` makes a failure of any other error. The model then learns only that the server's code
/// failed, and the error goes to the log and is the failure's `source`. [`Failure::new`] speaks to the model.
///
/// ```no_run
/// # mod api { oas_mcp_runtime::include_openapi!("doc/pets.yaml"); }
/// # async fn example(server: oas_mcp_runtime::Server) -> Result<(), oas_mcp_runtime::Failure> {
/// if let Err(failure) = server.call(api::GetPetById::new(7)).await {
///     match failure.status() {
///         Some(404) => println!("{}", failure.value::<api::GetPetById>()?.title),
///         Some(429) => println!("wait {:?}", failure.header("retry-after")),
///         _ => return Err(failure),
///     }
/// }
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Failure {
    kind: FailureKind,
    pub(crate) message: String,
    cause: Option<Arc<Cause>>,
    /// Whether the message already says which inner call failed.
    names_step: bool,
}

enum Cause {
    /// The API's error, redacted.
    Answer(Reply),
    /// An error of the app's code, which the model must not read.
    Error(Box<dyn Error + Send + Sync>),
}

/// The stage at which a call failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailureKind {
    /// There is no tool of that name.
    UnknownTool,
    /// The arguments are not valid. Nothing was sent.
    Arguments,
    /// No access rule lets this caller use the tool.
    Forbidden,
    /// A guard, a limit or a hook refused the call.
    Refused,
    /// No credential could be had.
    Credentials,
    /// The API could not be reached, or the connection broke.
    Network,
    /// The call took longer than its timeout.
    Timeout,
    /// The API answered with this status.
    Status(u16),
    /// The reply could not be used.
    Reply,
    /// Code in the server is at fault.
    Internal,
}

impl Failure {
    /// Refuses a call from a hook, with a message for the model.
    pub fn new(message: impl Into<String>) -> Self {
        Self::of(FailureKind::Refused, message)
    }

    pub(crate) fn of(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), cause: None, names_step: false }
    }

    /// Makes the failure of a call that the API answered with an error.
    pub(crate) fn answered(message: String, answer: Reply) -> Self {
        let kind = FailureKind::Status(answer.status);
        Self { cause: Some(Arc::new(Cause::Answer(answer))), ..Self::of(kind, message) }
    }

    /// Makes the failure of a call that was stopped before any request left.
    pub(crate) fn not_sent(kind: FailureKind, reason: impl fmt::Display) -> Self {
        Self::of(kind, format!("Nothing was sent, because {reason}."))
    }

    #[cfg(feature = "confirm")]
    pub(crate) fn unconfirmed(reason: &str) -> Self {
        Self::not_sent(
            FailureKind::Refused,
            format_args!("this tool needs the user's confirmation, and {reason}"),
        )
    }

    pub(crate) fn forbidden(tool: &str, caller: &Caller) -> Self {
        let reason = match caller.subject() {
            Some(_) => format!("the caller's scopes and roles do not cover `{tool}`"),
            None => format!(
                "the caller is anonymous, and `{tool}` needs a scope or a role; the user must sign in"
            ),
        };
        Self::not_sent(FailureKind::Forbidden, reason)
    }

    /// Says what a call of this risk may have done, if it broke off at an unknown point.
    pub(crate) fn possible_effect(risk: Risk) -> &'static str {
        if risk == Risk::Read { "This tool only reads, so another call is safe." } else { MAY_HAVE_RUN }
    }

    /// Words the failure of a call that code made, for a model that called some other tool and may be handed it.
    /// The API's answer stays whole for the code.
    pub(crate) fn into_step(mut self, tool: &str, risk: Risk, is_hidden: bool) -> Self {
        if std::mem::replace(&mut self.names_step, true) {
            return self;
        }
        let account = match self.kind {
            FailureKind::Status(status) => self.account_of_status(status, risk, is_hidden),
            FailureKind::Arguments => format!("The arguments below are that step's. {}", self.message),
            _ => self.message,
        };
        self.message = format!("The step `{tool}` failed. {account}");
        self
    }

    /// The message's first line is the status with its advice, and the API's own words follow.
    fn account_of_status(&self, status: u16, risk: Risk, is_hidden: bool) -> String {
        let (advised, answer) = self.message.split_once('\n').unwrap_or((&self.message, ""));
        let may_have_written = risk != Risk::Read && matches!(status, ..400 | 408 | 500..);
        let lead = match status {
            // Advice on credentials and rate limits holds for the outer tool too.
            401 | 403 | 407 | 429 => advised.to_owned(),
            _ if may_have_written => format!("{}. {MAY_HAVE_RUN}", status_line(status)),
            _ => format!("{}.", status_line(status)),
        };
        if is_hidden || answer.is_empty() { lead } else { format!("{lead}\n{answer}") }
    }

    /// Makes the failure of a call whose request was sent, and whose reply did not come in time.
    pub(crate) fn timed_out(timeout: Duration, risk: Risk) -> Self {
        let advice = if risk == Risk::Read { "Ask for less, or try again later." } else { MAY_HAVE_RUN };
        Self::of(
            FailureKind::Timeout,
            format!("The call timed out: the API gave no whole reply within {timeout:?}. {advice}"),
        )
    }

    /// Refuses one argument. The complaint follows its name in a sentence.
    pub(crate) fn argument(name: &str, complaint: impl fmt::Display) -> Self {
        Self::not_sent(FailureKind::Arguments, format_args!("`{name}` {complaint}"))
    }

    /// The stage at which the call failed.
    pub fn kind(&self) -> FailureKind {
        self.kind
    }

    /// The status, if the API answered with an error.
    pub fn status(&self) -> Option<u16> {
        if let FailureKind::Status(status) = self.kind { Some(status) } else { None }
    }

    /// A header of the API's error, by its name in any case. Cookies and credentials are never there.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.answer().ok()?.header(name)
    }

    /// The whole body of the API's error, if it is text.
    pub fn text(&self) -> Option<&str> {
        self.answer().ok()?.text()
    }

    /// Parses the body of the API's error.
    ///
    /// # Errors
    /// If it is not JSON of this type. If the API did not answer with an error, the error is this failure.
    pub fn json<E: DeserializeOwned>(&self) -> Result<E, Self> {
        self.answer()?.json()
    }

    /// Reads the body of the API's error as the type that the document gives to the errors of the tool `A`.
    ///
    /// # Errors
    /// As [`Reply::value`]. If the API did not answer with an error, the error is this failure.
    pub fn value<A: Arguments>(&self) -> Result<<A::Error as Body>::Value, Self> {
        self.answer()?.clone().retyped::<A::Error>().value()
    }

    fn answer(&self) -> Result<&Reply, Self> {
        match self.cause.as_deref() {
            Some(Cause::Answer(answer)) => Ok(answer),
            _ => Err(self.clone()),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// This leaves out the API's whole answer, which may be very long.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Failure")
            .field("kind", &self.kind)
            .field("message", &self.message)
            .field("source", &self.source())
            .finish_non_exhaustive()
    }
}

impl Error for Failure {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self.cause.as_deref()? {
            Cause::Error(error) => Some(error.as_ref()),
            Cause::Answer(_) => None,
        }
    }
}

/// Failures are equal if a model could not tell them apart, and they are of one kind.
impl PartialEq for Failure {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, &self.message) == (other.kind, &other.message)
    }
}

impl Eq for Failure {}

/// Lets `?` work on any error in a hook. The error's text may hold anything, so it is logged and not shown.
impl<E: Into<Box<dyn Error + Send + Sync>> + Unpin> From<E> for Failure {
    fn from(error: E) -> Self {
        match error.into().downcast::<Self>() {
            Ok(failure) => *failure,
            Err(error) => Self {
                kind: FailureKind::Internal,
                message: "The server's own code failed. The cause is in its log.".to_owned(),
                cause: Some(Arc::new(Cause::Error(error))),
                names_step: false,
            },
        }
    }
}

// An error type cannot convert from every error, because that would overlap with `From<T> for T`. Other errors are
// `Unpin`, so the conversion above asks for that, and this bound, which never holds, takes it from `Failure`.
#[doc(hidden)]
impl Unpin for Failure where for<'any> &'any Self: sealed::Never {}

mod sealed {
    pub trait Never {}
}
