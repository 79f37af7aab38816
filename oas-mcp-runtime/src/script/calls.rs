//! Makes the calls that a script asks for, side by side, and records them. Nothing that it asks is taken on trust.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use futures_util::future::{AbortHandle, BoxFuture, abortable};
use futures_util::stream::{FuturesUnordered, StreamExt};
use oas_mcp_table::text::abridged;
use oas_mcp_table::{Risk, Tool};
use tokio::time::Instant;

use super::arguments::members_of;
use super::inner_call::{Finished, Gate, List};
use super::limits::{MAX_CALLS, MAX_HELD_BYTES};
use super::protocol::{Answer, Call, Wants};
use super::record::{CallRecord, Outcome};
use super::report::Stop;
use super::values;
use crate::call::ApiTool;
use crate::types::{Failure, Reply, WriteFlag};

const MAX_NOTES: usize = 12;

pub(super) struct Calls<'s> {
    gate: &'s Gate<'s>,
    /// The most calls that run at once.
    width: usize,
    /// The calls that wait for a place, with their arguments.
    queue: VecDeque<(Call, String)>,
    /// Each gives the index of its record, and its outcome unless it was stopped.
    futures: FuturesUnordered<BoxFuture<'s, (usize, Option<Finished<'s>>)>>,
    running: HashMap<usize, Running<'s>>,
    /// The lists that have more pages, by their numbers, with the bytes of their arguments.
    lists: HashMap<u32, (List<'s>, usize)>,
    held_bytes: usize,
    pub records: Vec<CallRecord>,
    /// What the replies' notes and the policy's notices say, once each. The model must read them though the script
    /// does not.
    pub notes: Vec<String>,
    notices: Vec<&'static str>,
}

struct Running<'s> {
    call: Call,
    tool: Option<ApiTool<'s>>,
    bytes: usize,
    began: Instant,
    write: WriteFlag,
    abort: AbortHandle,
}

impl<'s> Calls<'s> {
    pub fn new(gate: &'s Gate<'s>) -> Self {
        Self {
            gate,
            width: gate.registry.apis.iter().map(|api| api.options.max_in_flight).max().unwrap_or(1),
            queue: VecDeque::new(),
            futures: FuturesUnordered::new(),
            running: HashMap::new(),
            lists: HashMap::new(),
            held_bytes: 0,
            records: Vec::new(),
            notes: Vec::new(),
            notices: Vec::new(),
        }
    }

    /// Queues a call, unless it takes the script over a limit.
    pub fn accept(&mut self, mut call: Call, arguments: String) -> Result<(), Stop> {
        self.held_bytes += arguments.len();
        if self.records.len() + self.queue.len() == MAX_CALLS {
            return Err(Stop::TooManyCalls { line: call.line });
        }
        if self.held_bytes > MAX_HELD_BYTES {
            return Err(Stop::TooMuchHeld { line: call.line });
        }
        call.tool = abridged(&call.tool, 200);
        self.queue.push_back((call, arguments));
        Ok(())
    }

    pub fn start_queued(&mut self) {
        while self.running.len() < self.width
            && let Some((call, arguments)) = self.queue.pop_front()
        {
            self.start(call, &arguments);
        }
    }

    /// Waits for a call to end, and returns its answer. It returns `None` at once if none is running.
    pub async fn next_answer(&mut self) -> Option<(Answer, String)> {
        let (index, finished) = self.futures.next().await?;
        let (call, outcome) = self.finish(index, finished);
        let value = outcome.map(|(reply, more)| values::resolved(reply, call.wants, more));
        let answer = Answer { id: call.id, is_error: value.is_err() };
        Some((answer, value.unwrap_or_else(|failure| values::thrown(&failure))))
    }

    /// Drops every call that has sent no write, and waits for the outcome of the others. Returns how many writes were
    /// held back.
    pub async fn stop(&mut self) -> usize {
        let registry = self.gate.registry;
        let is_write =
            |name: &str| registry.find_generated(name).is_some_and(|tool| tool.definition.risk != Risk::Read);
        let mut held_back = self.queue.iter().filter(|(call, _)| is_write(&call.tool)).count();
        for running in self.running.values().filter(|running| !running.write.is_raised()) {
            running.abort.abort();
            held_back += usize::from(is_write(&running.call.tool));
        }
        while let Some((index, finished)) = self.futures.next().await {
            _ = self.finish(index, finished);
        }
        self.notes.extend(self.notices.drain(..).map(String::from));
        held_back
    }

    fn start(&mut self, call: Call, json: &str) {
        let (gate, index, mut bytes) = (self.gate, self.records.len(), json.len());
        let tool = gate.registry.require_generated(&call.tool, gate.caller);
        let mut record = CallRecord {
            tool: call.tool.clone(),
            is_write: tool.as_ref().is_ok_and(|tool| tool.definition.risk != Risk::Read),
            has_written: false,
            line: call.line,
            arguments: Vec::new(),
            outcome: Outcome::Dropped,
            duration: Duration::ZERO,
        };
        let open_list = if let Wants::Page(number) = call.wants { self.lists.remove(&number) } else { None };
        let work = if let Some((list, list_bytes)) = open_list {
            bytes += list_bytes;
            gate.next_page(list)
        } else {
            let begun = tool.clone().and_then(|tool| {
                let arguments = values::arguments(json)?;
                record.arguments = members_of(tool.definition, &arguments);
                if !record.is_write && !matches!(call.wants, Wants::Page(_)) {
                    self.note_paging_between_writes(tool.definition, &record);
                }
                gate.begin(tool, arguments, call.wants)
            });
            begun.unwrap_or_else(|failure| gate.refuse(tool.clone().ok(), failure))
        };
        let (write, (work, abort)) = (WriteFlag::default(), abortable(work));
        let watched = write.clone().watch(work);
        self.futures.push(Box::pin(async move { (index, watched.await.ok()) }));
        self.running
            .insert(index, Running { call, tool: tool.ok(), bytes, began: Instant::now(), write, abort });
        self.records.push(record);
    }

    /// Completes a call's record. It returns the call with its reply, and whether its list has more pages.
    fn finish(
        &mut self,
        index: usize,
        finished: Option<Finished<'s>>,
    ) -> (Call, Result<(Reply, bool), Failure>) {
        let Running { call, tool, bytes, began, write, .. } =
            self.running.remove(&index).expect("each future has an entry");
        let record = &mut self.records[index];
        record.duration = began.elapsed();
        record.has_written = write.is_raised();
        self.held_bytes -= bytes;
        let Some(Finished { outcome, rest }) = finished else { return (call, Err(Failure::new("stopped"))) };
        record.outcome = match &outcome {
            Ok(reply) => Outcome::of_reply(reply, record.is_write),
            Err(failure) => Outcome::of_failure(failure),
        };
        if let Some(tool) = tool {
            self.keep_notes(tool, outcome.as_ref().ok());
        }
        let has_more = rest.is_some();
        if let (Some(list), Wants::Page(number)) = (rest, call.wants) {
            self.held_bytes += bytes;
            self.lists.insert(number, (list, bytes));
        }
        (call, outcome.map(|reply| (reply, has_more)))
    }

    /// Warns of a script that counts pages itself and writes in between. Only `items` can read ahead of a write.
    fn note_paging_between_writes(&mut self, tool: &Tool, read: &CallRecord) {
        let counters = [tool.paging.page, tool.paging.offset];
        let position = |call: &CallRecord| {
            let is_counter =
                |path: &str| counters.iter().any(|counter| path.split('.').eq(counter.iter().copied()));
            call.arguments.iter().find(|member| is_counter(&member.path)).map(|member| member.value.clone())
        };
        let Some(now) = position(read) else { return };
        let Some(last) = self.records.iter().rposition(|call| call.tool == read.tool) else { return };
        let is_same_page =
            position(&self.records[last]).map_or(matches!(&*now, "0" | "1"), |before| before == now);
        if is_same_page || !self.records[last..].iter().any(|call| call.has_written) {
            return;
        }
        let note = format!(
            "{}: The script wrote between two pages, which may have moved items, so that some were skipped or \
             repeated. `.items(args)` is safe from that.",
            tool.name
        );
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn keep_notes(&mut self, tool: ApiTool<'_>, reply: Option<&Reply>) {
        for notice in tool.notices() {
            if !self.notices.contains(&notice) {
                self.notices.push(notice);
            }
        }
        let Some(reply) = reply else { return };
        let own = reply.notes.iter().map(String::as_str).filter(|note| !self.notices.contains(note));
        let images =
            (!reply.images.is_empty()).then_some("Its images are left out; call it directly to see them.");
        for note in own.chain(images) {
            let note = format!("{}: {note}", tool.definition.name);
            if self.notes.len() < MAX_NOTES && !self.notes.contains(&note) {
                self.notes.push(note);
                if self.notes.len() == MAX_NOTES {
                    self.notes.push("Any further notes on replies are left out.".to_owned());
                }
            }
        }
    }
}
