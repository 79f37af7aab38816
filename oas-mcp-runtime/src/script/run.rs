//! Runs one script from its start to its report.

use std::time::Duration;

use oas_mcp_table::run::ServerOptions;
use oas_mcp_table::{Risk, Tool};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::calls::Calls;
use super::child;
use super::fence::without_fence;
use super::inner_call::Gate;
use super::limits::{GRACE, MAX_CODE_BYTES, MAX_HELD_BYTES, MAX_RUNNING_SCRIPTS};
use super::process::{Event, Process};
use super::protocol::{End, Fault, Message, Start};
use super::report::{Ending, Logs, Report, Stop};
use super::tool_name::tool_name;
use crate::call::{AccessRules, Stopwatch, may_change_many, supervise};
use crate::present::Reader;
use crate::registry::Registry;
use crate::types::json::compact;
use crate::types::{Caller, Deadline, Error, Failure, FailureKind};

/// What a server's scripts share.
pub(crate) struct Scripts {
    places: Semaphore,
    /// The risks of the server's tools that a script can call. Each has a listed script tool.
    pub risks: Vec<Risk>,
    /// The risk of the server's tools that no script can call, because they need the user's confirmation. Its script
    /// tool is not listed, and still answers a client that knows its name.
    pub confirmed_risk: Option<Risk>,
    /// The longest timeout of the server's APIs.
    pub timeout: Duration,
    confirms: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Script<'s> {
    pub code: &'s str,
    /// The highest risk that its calls may have.
    pub risk: Risk,
    pub caller: &'s Caller,
    pub reader: Reader,
}

impl Scripts {
    pub fn new(registry: &Registry, options: &ServerOptions) -> Result<Self, Error> {
        if !child::IS_SUPPORTED {
            return Err(Error::about_option("scripts", "has a sandbox on Linux only for x86-64 and AArch64"));
        }
        if !child::is_initialized() {
            let complaint =
                "needs `oas_mcp_runtime::init_scripts();` as the first line of the program's `main`";
            return Err(Error::about_option("scripts", complaint));
        }
        let is_held = |risk: &Risk| registry.offered().any(|tool| tool.definition.risk == *risk);
        let confirmed_risk = Some(Risk::Destructive).filter(|risk| options.confirm && is_held(risk));
        Ok(Self {
            places: Semaphore::new(MAX_RUNNING_SCRIPTS),
            risks: Risk::ALL
                .into_iter()
                .filter(|risk| is_held(risk) && Some(*risk) != confirmed_risk)
                .collect(),
            confirmed_risk,
            confirms: options.confirm,
            timeout: registry.apis.iter().map(|api| api.options.timeout).max().unwrap_or_default(),
        })
    }

    /// Runs a script, with an audit line of its own beside those of its calls. Dropping this kills it.
    pub async fn run(&self, registry: &Registry, script: Script<'_>) -> Report {
        // Anyone may run a script, because each of its calls meets the rules.
        let (no_rules, stopwatch) = (AccessRules::default(), Stopwatch::start());
        let work = async { Ok(self.run_in_child(registry, script).await?) };
        let failure_in = |report: &Report| report.result.as_ref().err().map(Failure::kind);
        let name = tool_name(script.risk).into();
        let outcome =
            supervise(&no_rules, name, script.risk, script.caller, &stopwatch, work, failure_in).await;
        outcome.unwrap_or_else(|interruption| Report::from(Failure::from(interruption)))
    }

    /// It fails only if the script has not begun.
    async fn run_in_child(&self, registry: &Registry, script: Script<'_>) -> Result<Report, Failure> {
        if script.code.len() > MAX_CODE_BYTES {
            return Err(Failure::argument(
                "code",
                format_args!("is over the limit of {} MiB", MAX_CODE_BYTES >> 20),
            ));
        }
        let (deadline, mut with_grace) =
            (Deadline::after(self.timeout), Deadline::after(self.timeout + GRACE));
        with_grace.timeout = self.timeout;
        let Ok(_place) = timeout(self.timeout / 2, self.places.acquire()).await else {
            let reason =
                format!("{MAX_RUNNING_SCRIPTS} scripts are running, which is the limit. Try again later");
            return Err(Failure::not_sent(FailureKind::Refused, reason));
        };
        let mut process = Process::spawn().map_err(|error| {
            Failure::not_sent(
                FailureKind::Internal,
                format_args!("the script's process cannot start: {error}"),
            )
        })?;
        let names: Vec<&str> =
            registry.generated_for(script.caller).map(|tool| tool.definition.name).collect();
        let writes: Vec<&Tool> = (registry.generated_for(script.caller).map(|tool| tool.definition))
            .filter(|tool| tool.risk != Risk::Read && tool.risk <= script.risk)
            .collect();
        let code = without_fence(script.code);
        let start = Start {
            code: code.clone(),
            time_left: deadline.remaining(),
            tools: names.join(" "),
            writes: writes.iter().map(|tool| tool.name.to_owned()).collect(),
            bulk_writes: writes
                .iter()
                .filter(|tool| may_change_many(tool))
                .map(|tool| tool.name.to_owned())
                .collect(),
        };
        process.send(&start, "");

        let gate = Gate {
            registry,
            caller: script.caller,
            ceiling: script.risk,
            deadline: with_grace,
            confirms: self.confirms,
        };
        let (mut calls, mut logs) = (Calls::new(&gate), Logs::default());
        let stop = converse(&mut process, &mut calls, &mut logs, deadline).await;
        let (stop, held_back) = tokio::join!(end_process(process, stop, &mut logs), calls.stop());
        let ending = Ending { stop, logs, calls: calls.records, notes: calls.notes, held_back };
        let limit = registry.apis.iter().map(|api| api.options.max_result_bytes).max();
        Ok(ending.report(&code, self.timeout, limit.filter(|_| script.reader == Reader::Model)))
    }
}

/// Answers the child's calls until the script ends or must be stopped. It returns `None` if the time is up.
async fn converse(
    process: &mut Process,
    calls: &mut Calls<'_>,
    logs: &mut Logs,
    deadline: Deadline,
) -> Option<Stop> {
    let mut time_is_up = std::pin::pin!(sleep(deadline.remaining()));
    // The timer may fire a little late, and no call may start in between.
    while !deadline.remaining().is_zero() {
        if process.undelivered_bytes() < MAX_HELD_BYTES {
            calls.start_queued();
        }
        let event = tokio::select! {
            biased;
            () = &mut time_is_up => break,
            Some((answer, body)) = calls.next_answer() => {
                process.send(&answer, &body);
                continue;
            }
            event = process.next_event() => event,
        };
        let outcome = match event {
            Event::Message(Message::Call(call), arguments) => calls.accept(call, arguments),
            other => take_in(other, logs),
        };
        if let Err(stop) = outcome {
            return Some(stop);
        }
    }
    None
}

/// Handles anything but a call, and fails with the reason if the script is over.
fn take_in(event: Event, logs: &mut Logs) -> Result<(), Stop> {
    match event {
        Event::Message(Message::Log(line), _) => logs.push(&line),
        Event::Message(Message::LogsFull, _) => {
            logs.is_full = true;
            Ok(())
        }
        Event::Message(Message::End(end), value) if value.is_empty() => Err(Stop::Ended(end, None)),
        Event::Message(Message::End(end), value) => {
            Err(compact(&value).map_or(Stop::Broken, |json| Stop::Ended(end, Some(json))))
        }
        Event::Message(Message::Call(_), _) | Event::Delivered => Ok(()),
        Event::Broken => Err(Stop::Broken),
    }
}

/// Ends the child. If its time is up, it first gets a moment to deliver its last logs and to say where it was.
async fn end_process(mut process: Process, stop: Option<Stop>, logs: &mut Logs) -> Stop {
    let stop = if let Some(stop) = stop {
        stop
    } else {
        process.close_input();
        let last_word = async {
            loop {
                if let Err(stop) = take_in(process.next_event().await, logs) {
                    return stop;
                }
            }
        };
        let line = match timeout(GRACE, last_word).await {
            Ok(Stop::Ended(End::Failed { line, .. }, _)) => line,
            _ => None,
        };
        Stop::Ended(End::Failed { fault: Fault::Time, line }, None)
    };
    process.end().await;
    stop
}
