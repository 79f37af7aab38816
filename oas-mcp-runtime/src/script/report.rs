//! Tells how a script ended, in a way that lets a model mend it.

use std::fmt::Write;
use std::time::Duration;

use oas_mcp_table::text::abridged;

use super::hints;
use super::limits::{
    MAX_CALLS, MAX_ERROR_BYTES, MAX_HEAP_BYTES, MAX_HELD_BYTES, MAX_LOG_BYTES, MAX_VALUE_BYTES,
};
use super::protocol::{End, Fault};
use super::record::CallRecord;
use super::writes::{list_writes, summarize_writes};
use crate::response::shorten;
use crate::types::{Content, Failure, FailureKind};

/// Some clients cut the middle out of a long error, where the writes are.
const MAX_LOG_BYTES_IN_ERROR: usize = 3000;

/// What a script has come to. The message of a failure has the logs and the notes in it.
pub(crate) struct Report {
    /// The JSON of what it returned.
    pub result: Result<String, Failure>,
    pub logs: String,
    pub notes: Vec<String>,
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub calls: Vec<CallRecord>,
}

impl From<Failure> for Report {
    fn from(failure: Failure) -> Self {
        Self { result: Err(failure), logs: String::new(), notes: Vec::new(), calls: Vec::new() }
    }
}

/// Why a script is over.
pub(super) enum Stop {
    /// The child says so. With it comes the JSON of what the script returned, which is valid.
    Ended(End, Option<String>),
    TooManyCalls {
        line: Option<u32>,
    },
    TooMuchHeld {
        line: Option<u32>,
    },
    /// The child has crashed, or has broken the protocol.
    Broken,
}

#[derive(Default)]
pub(super) struct Logs {
    /// Each line, with a line end.
    text: String,
    pub is_full: bool,
}

impl Logs {
    /// The child keeps to the limit by itself, so one that does not is broken.
    pub fn push(&mut self, line: &str) -> Result<(), Stop> {
        if self.text.len() + line.len() >= MAX_LOG_BYTES {
            return Err(Stop::Broken);
        }
        self.text.extend([line, "\n"]);
        Ok(())
    }

    /// Returns the lines within a budget, and adds a note on whatever is missing.
    fn within(mut self, budget: Option<usize>, notes: &mut Vec<String>) -> String {
        self.text.pop();
        if self.is_full {
            notes.push(format!(
                "The logs reached their limit of {} MiB, and the rest is left out.",
                MAX_LOG_BYTES >> 20
            ));
        }
        let (text, loss) = cut(Content::Text(self.text), budget);
        notes.extend(loss.map(|loss| format!("The logs are cut: {loss}.")));
        text
    }
}

/// All that is known of a script that is over.
pub(super) struct Ending {
    pub stop: Stop,
    pub logs: Logs,
    pub calls: Vec<CallRecord>,
    pub notes: Vec<String>,
    /// How many writes the script had asked for that had not left when it ended.
    pub held_back: usize,
}

impl Ending {
    /// `limit` is the most text that its reader may get.
    pub fn report(self, code: &str, timeout: Duration, limit: Option<usize>) -> Report {
        let Self { stop, logs, calls, notes: of_replies, held_back } = self;
        let mut notes = Vec::new();
        if let Stop::Ended(End::Returned { unawaited }, value) = stop {
            if value.is_none() && logs.text.is_empty() {
                notes.push(
                    "The script returned nothing. Its code is the body of a function, so `return` a value."
                        .to_owned(),
                );
            }
            if unawaited > 0 {
                notes.push(format!(
                    "The script returned with {unawaited} of its calls not awaited. They were made all the same."
                ));
            }
            notes.extend(summarize_writes(&calls));
            let value = value.unwrap_or_else(|| "null".to_owned());
            let log_budget = limit.map(|limit| limit.saturating_sub(value.len()).max(limit / 4));
            let logs = logs.within(log_budget, &mut notes);
            let value =
                fit_result(value, limit.map(|limit| limit.saturating_sub(logs.len())), &calls, &mut notes);
            notes.extend(of_replies);
            return Report { result: Ok(value), logs, notes, calls };
        }

        let (kind, explanation) = explain(&stop, code, timeout);
        let mut writes = list_writes(&calls);
        if held_back > 0 {
            _ = write!(writes, "\nWrites that were not sent, because the script had ended: {held_back}.");
        }
        let mut parts = vec![explanation, writes];
        let logs = logs.within(limit.map(|limit| limit.min(MAX_LOG_BYTES_IN_ERROR)), &mut notes);
        if !logs.is_empty() {
            parts.push(format!("Logs:\n{logs}"));
        }
        // An uncaught error of the API has the policy's notices in it already.
        notes.extend(of_replies.into_iter().filter(|note| !parts[0].contains(note)));
        parts.extend(notes);
        Report { calls, ..Failure::of(kind, parts.join("\n\n")).into() }
    }
}

fn fit_result(json: String, budget: Option<usize>, calls: &[CallRecord], notes: &mut Vec<String>) -> String {
    let size = json.len();
    let (json, loss) = cut(Content::Json(json), budget);
    if let Some(loss) = loss {
        let advice = if calls.iter().any(|call| call.has_written) {
            "Its writes were made, so do not run it again to see the rest."
        } else {
            "Count, filter or pick fields in the script, so that it returns less."
        };
        notes.push(format!(
            "The script's result is cut, because its {size} bytes are over the limit: {loss}. {advice}"
        ));
    }
    json
}

/// Returns the content's text within a budget, and a description of what that cost.
fn cut(mut content: Content, budget: Option<usize>) -> (String, Option<String>) {
    const FEWEST_BYTES: usize = 50;
    let size = content.as_text().map_or(0, str::len);
    let budget = budget.map(|budget| budget.max(FEWEST_BYTES)).filter(|budget| size > *budget);
    let loss = budget.map(|budget| shorten(&mut content, budget));
    (content.as_text().unwrap_or_default().to_owned(), loss)
}

/// Says what went wrong, where, and what to do about it.
fn explain(stop: &Stop, code: &str, timeout: Duration) -> (FailureKind, String) {
    let over = |limit: String| (FailureKind::Refused, format!("The script was stopped, because {limit}"));
    // The engine keeps its place only at calls and the like, so a loop without any may be further on.
    let at = if matches!(stop, Stop::Ended(End::Failed { fault: Fault::Time, .. }, _)) {
        "At or after"
    } else {
        "At"
    };
    let mut hint = None;
    let (line, (kind, mut text)) = match *stop {
        Stop::TooManyCalls { line } => (
            line,
            over(format!(
                "it reached the limit of {MAX_CALLS} calls. Split the work, or ask for larger pages."
            )),
        ),
        Stop::TooMuchHeld { line } => {
            let size = MAX_HELD_BYTES >> 20;
            (
                line,
                over(format!(
                    "its unfinished calls hold over {size} MiB of arguments. Make fewer at a time."
                )),
            )
        }
        Stop::Ended(End::Failed { ref fault, line }, ref returned) => {
            hint = match fault {
                Fault::Syntax(_) => hints::for_markdown(code)
                    .or_else(|| hints::for_syntax_error(source_line(code, line).unwrap_or_default())),
                Fault::Thrown(error) | Fault::Unhandled { error, .. } => {
                    hints::for_markdown(code).or_else(|| hints::for_error(error))
                }
                _ => None,
            };
            (line, explain_fault(fault, returned.as_deref(), timeout))
        }
        Stop::Broken | Stop::Ended(End::Returned { .. }, _) => {
            let text = "The script's process crashed, which one that runs out of memory may do.";
            (None, (FailureKind::Internal, text.to_owned()))
        }
    };
    match (line, source_line(code, line)) {
        (Some(line), Some(source)) => {
            _ = write!(text, "\n{at} line {line}: {}", abridged(source.trim(), 200));
        }
        (Some(_), None) => {
            text.push_str("\nAt the end of the script, where a bracket or a quote may be missing.");
        }
        (None, _) => {}
    }
    text.extend(hint.into_iter().flat_map(|hint| ["\n", hint]));
    (kind, text)
}

fn explain_fault(fault: &Fault, returned: Option<&str>, timeout: Duration) -> (FailureKind, String) {
    let bounded = |text: &str| abridged(text, MAX_ERROR_BYTES);
    let text = match fault {
        Fault::Syntax(error) => format!("The script did not run. {}", bounded(error)),
        Fault::Thrown(error) => format!("The script failed. Uncaught {}", bounded(error)),
        Fault::Unhandled { error, count } => format!(
            "The script returned {}, but {count} of its promises failed and were never awaited. The first: {}",
            abridged(returned.unwrap_or("nothing"), 1000),
            bounded(error)
        ),
        Fault::Stuck => "The script waits for a promise that nothing will settle.".to_owned(),
        Fault::Time => format!(
            "The script timed out: it was stopped at the time limit of {timeout:?}. Do less in one script, or make \
             calls side by side with Promise.all."
        ),
        Fault::Memory => format!(
            "The script was stopped, because it ran out of memory: the limit is {} MiB. Keep only what you need of each reply.",
            MAX_HEAP_BYTES >> 20
        ),
        Fault::ResultTooLarge => {
            format!("The script's result is over the limit of {} MiB. Return less.", MAX_VALUE_BYTES >> 20)
        }
        Fault::Unconfined(cause) => format!(
            "The script did not run, because this system does not let its sandbox be set up: {}. Call the tools directly.",
            bounded(cause)
        ),
    };
    let kind = match fault {
        Fault::Syntax(_) => FailureKind::Arguments,
        Fault::Time => FailureKind::Timeout,
        Fault::Unconfined(_) => FailureKind::Internal,
        _ => FailureKind::Refused,
    };
    (kind, text)
}

fn source_line(code: &str, line: Option<u32>) -> Option<&str> {
    code.lines().nth(usize::try_from(line?.checked_sub(1)?).ok()?)
}
