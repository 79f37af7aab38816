//! Runs a script in `QuickJS`, until it has returned and all its calls have ended.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use oas_mcp_table::text::{abridged, prefix};
use rquickjs::context::EvalOptions;
use rquickjs::promise::PromiseState;
use rquickjs::{Context, Ctx, Exception, Function, Object, Persistent, Promise, Runtime, Value};

use super::pipe::Pipe;
use crate::script::limits::{
    MAX_CALLS, MAX_ERROR_BYTES, MAX_HEAP_BYTES, MAX_LOG_BYTES, MAX_STACK_BYTES, MAX_VALUE_BYTES,
};
use crate::script::protocol::{Answer, Call, End, Fault, Message, Start, Wants};
use crate::types::decode_base64;

/// The script's name in a stack trace.
const FILE_NAME: &str = "script";

type Saved = Persistent<Value<'static>>;

/// What the engine's callbacks share with its loop.
struct Host {
    pipe: RefCell<Pipe>,
    deadline: Instant,
    last_id: Cell<u32>,
    /// The size of all the answers so far.
    bytes_received: Cell<usize>,
    /// The line of each call that has no answer yet, by its id.
    waiting: RefCell<BTreeMap<u32, Option<u32>>>,
    /// How many more bytes may be logged, until the logs are full.
    log_room: Cell<Option<usize>>,
    /// The rejected promises that nothing has awaited so far, with their errors.
    unhandled: RefCell<Vec<(Saved, Saved)>>,
}

/// Runs the script, and tells the server how it ended.
pub(super) fn run(Start { code, time_left, tools, writes, bulk_writes }: Start, pipe: Pipe) {
    let host = Rc::new(Host {
        pipe: RefCell::new(pipe),
        deadline: Instant::now() + time_left,
        last_id: Cell::new(0),
        bytes_received: Cell::new(0),
        waiting: RefCell::default(),
        log_room: Cell::new(Some(MAX_LOG_BYTES)),
        unhandled: RefCell::default(),
    });
    let context = new_context(&host).expect("the engine starts within its limits");
    let (end, result) = context.with(|ctx| {
        let prelude = load_prelude(&ctx, &host, tools, writes, bulk_writes).expect("the prelude is valid");
        let engine = Engine { ctx, host: &host, prelude };
        engine.run(&code).unwrap_or_else(|end| (end, String::new()))
    });
    host.pipe.borrow_mut().send_now(&Message::End(end), &result);
    // The process is about to exit, which frees everything sooner.
    std::mem::forget(context);
}

fn new_context(host: &Rc<Host>) -> rquickjs::Result<Context> {
    let (runtime, deadline, host) = (Runtime::new()?, host.deadline, Rc::clone(host));
    runtime.set_memory_limit(MAX_HEAP_BYTES);
    runtime.set_max_stack_size(MAX_STACK_BYTES);
    runtime.set_interrupt_handler(Some(Box::new(move || Instant::now() >= deadline)));
    runtime.set_host_promise_rejection_tracker(Some(Box::new(move |ctx, promise, error, is_handled| {
        let (promise, mut unhandled) = (Persistent::save(&ctx, promise), host.unhandled.borrow_mut());
        if !is_handled {
            unhandled.push((promise, Persistent::save(&ctx, error)));
        } else if let Some(index) = unhandled.iter().rposition(|(other, _)| *other == promise) {
            unhandled.remove(index);
        }
    })));
    Context::full(&runtime)
}

/// Runs the prelude with the functions that it needs of us, and returns those that we need of it.
fn load_prelude<'js>(
    ctx: &Ctx<'js>,
    host: &Rc<Host>,
    tools: String,
    writes: BTreeSet<String>,
    bulk_writes: BTreeSet<String>,
) -> rquickjs::Result<Object<'js>> {
    let (for_calls, for_logs) = (Rc::clone(host), Rc::clone(host));
    let call = move |ctx: Ctx<'js>, tool: String, json: String, stack: Option<String>, response, list| {
        if json.len() > MAX_VALUE_BYTES {
            let message = format!("the arguments are over the limit of {} MiB", MAX_VALUE_BYTES >> 20);
            return Err(Exception::throw_range(&ctx, &message));
        }
        let wants = match (list, response) {
            (Some(list), _) => Wants::Page(list),
            (None, true) => Wants::Response,
            (None, false) => Wants::Body,
        };
        Ok(for_calls.call(&tool, wants, stack.as_deref().and_then(line_in), &json))
    };
    let decode = |ctx: Ctx<'js>, encoded: String| {
        let fail = |message: &str| Exception::throw_type(&ctx, message);
        let bytes = decode_base64(&encoded).ok_or_else(|| fail("the string is not base64"))?;
        String::from_utf8(bytes).map_err(|error| {
            fail(&format!(
                "the bytes are not UTF-8, from byte {} on, so they are binary or in another encoding; use \
                 Uint8Array.fromBase64(text) and bytes.toBase64()",
                error.utf8_error().valid_up_to()
            ))
        })
    };
    let functions = Object::new(ctx.clone())?;
    functions.set("call", Function::new(ctx.clone(), call)?)?;
    functions.set("log", Function::new(ctx.clone(), move |line: String| for_logs.log(&line))?)?;
    functions.set("tools", Function::new(ctx.clone(), move || tools.clone())?)?;
    functions.set("encode", Function::new(ctx.clone(), |text: String| BASE64_STANDARD.encode(text))?)?;
    functions.set("decode", Function::new(ctx.clone(), decode)?)?;
    let is_write = move |tool: String| writes.contains(&tool);
    functions.set("isWrite", Function::new(ctx.clone(), is_write)?)?;
    let is_bulk_write = move |tool: String| bulk_writes.contains(&tool);
    functions.set("isBulkWrite", Function::new(ctx.clone(), is_bulk_write)?)?;
    let gauge = |name: &str, read: fn(&Host) -> f64| {
        let host = Rc::clone(host);
        functions.set(name, Function::new(ctx.clone(), move || read(&host))?)
    };
    gauge("callsLeft", |host| count(MAX_CALLS) - f64::from(host.last_id.get()))?;
    gauge("secondsLeft", |host| host.deadline.saturating_duration_since(Instant::now()).as_secs_f64())?;
    gauge("bytesReceived", |host| count(host.bytes_received.get()))?;

    let load = |source| evaluate(ctx, source, "prelude");
    let builtins: Object<'js> = load(include_str!("builtins.js"))?.call(())?;
    let awaiting: Object<'js> = load(include_str!("awaiting.js"))?.call(())?;
    load(include_str!("prelude.js"))?.call((functions, builtins, awaiting, load(include_str!("lists.js"))?))
}

#[expect(clippy::cast_precision_loss, reason = "no count comes near 2^53")]
fn count(number: usize) -> f64 {
    number as f64
}

fn evaluate<'js>(ctx: &Ctx<'js>, function: &str, file_name: &str) -> rquickjs::Result<Function<'js>> {
    let mut options = EvalOptions::default();
    options.strict = false;
    options.filename = Some(file_name.to_owned());
    ctx.eval_with_options(function, options)
}

impl Host {
    /// Asks the server for a call, and returns its id.
    fn call(&self, tool: &str, wants: Wants, line: Option<u32>, arguments: &str) -> u32 {
        let id = self.last_id.get() + 1;
        self.last_id.set(id);
        self.waiting.borrow_mut().insert(id, line);
        let call = Call { id, tool: abridged(tool, 200), wants, line };
        self.pipe.borrow_mut().send(&Message::Call(call), arguments);
        id
    }

    /// Each line is sent at once, so that the server has it even if this process must be killed.
    fn log(&self, line: &str) {
        let Some(room) = self.log_room.get() else { return };
        let mut pipe = self.pipe.borrow_mut();
        if room > 0 {
            pipe.send_now(&Message::Log(prefix(line, room - 1).to_owned()), "");
        }
        self.log_room.set(room.checked_sub(line.len() + 1));
        if self.log_room.get().is_none() {
            pipe.send_now(&Message::LogsFull, "");
        }
    }
}

struct Engine<'js, 'h> {
    ctx: Ctx<'js>,
    host: &'h Host,
    prelude: Object<'js>,
}

impl<'js> Engine<'js, '_> {
    /// Returns how the script ended, and the JSON of what it returned. An error is an end that has no such value.
    fn run(&self, code: &str) -> Result<(End, String), End> {
        // The code begins on the first line, so that the lines keep their numbers.
        let script = evaluate(&self.ctx, &format!("(async function () {{{code}\n}})"), FILE_NAME)
            .map_err(|error| self.caught(&error, Fault::Syntax))?;
        let promise: Promise<'js> = self.check(script.call(()))?;
        let unawaited = self.run_until_idle(&promise)?;
        let Some(value) = promise.result::<Value<'js>>() else {
            return Err(End::Failed { fault: Fault::Stuck, line: None });
        };
        let json: Option<String> =
            self.check(value.and_then(|value| self.helper("result")?.call((value,))))?;
        let json = json.unwrap_or_default();
        if json.len() > MAX_VALUE_BYTES {
            return Err(End::Failed { fault: Fault::ResultTooLarge, line: None });
        }
        let unhandled = self.host.unhandled.take();
        let Some((_, error)) = unhandled.first() else { return Ok((End::Returned { unawaited }, json)) };
        let error = self.check(error.clone().restore(&self.ctx))?;
        Ok((self.failure(&error, |error| Fault::Unhandled { error, count: unhandled.len() }), json))
    }

    /// Runs until the script has failed or no call is left. Returns how many were left when it returned.
    fn run_until_idle(&self, script: &Promise<'js>) -> Result<usize, End> {
        let settle = self.check(self.helper("settle"))?;
        let mut unawaited = None;
        loop {
            if let Err(error) = self.ctx.drain_jobs() {
                return Err(self.failure(&self.check(error.into_value(&self.ctx))?, Fault::Thrown));
            }
            let waiting = self.host.waiting.borrow().len();
            if script.state() == PromiseState::Resolved {
                unawaited.get_or_insert(waiting);
            }
            if waiting == 0 || script.state() == PromiseState::Rejected {
                return Ok(unawaited.unwrap_or(0));
            }
            let Some((Answer { id, is_error }, json)) = self.host.pipe.borrow_mut().receive() else {
                // The server closes the pipe when the time is up.
                let line = self.host.waiting.borrow().values().next().copied().flatten();
                return Err(End::Failed { fault: Fault::Time, line });
            };
            self.host.waiting.borrow_mut().remove(&id);
            self.host.bytes_received.update(|bytes| bytes + json.len());
            let may_hold_big_ints = has_long_number(&json);
            self.check(settle.call::<_, ()>((id, is_error, json, may_hold_big_ints)))?;
        }
    }

    fn helper(&self, name: &str) -> rquickjs::Result<Function<'js>> {
        self.prelude.get(name)
    }

    fn check<T>(&self, outcome: rquickjs::Result<T>) -> Result<T, End> {
        outcome.map_err(|error| self.caught(&error, Fault::Thrown))
    }

    fn caught(&self, error: &rquickjs::Error, fault: fn(String) -> Fault) -> End {
        if error.is_exception() {
            return self.failure(&self.ctx.catch(), fault);
        }
        End::Failed { fault: fault(error.to_string()), line: None }
    }

    /// Describes what was thrown. `fault` gets its text, unless it stands for a limit.
    fn failure(&self, thrown: &Value<'js>, fault: impl FnOnce(String) -> Fault) -> End {
        let exception = thrown.as_exception();
        let line = exception.and_then(Exception::stack).as_deref().and_then(line_in);
        let message = exception.and_then(Exception::message);
        let fault = if Instant::now() >= self.host.deadline {
            Fault::Time
        // The engine throws null when it has no memory left even for an error.
        } else if thrown.is_null() || message.as_deref() == Some("out of memory") {
            Fault::Memory
        } else {
            let shown = self.helper("show").and_then(|show| show.call::<_, rquickjs::String<'js>>((thrown,)));
            let text = shown.and_then(|text| text.to_string_lossy()).ok().or(message);
            fault(abridged(text.as_deref().unwrap_or("a value that cannot be shown"), MAX_ERROR_BYTES))
        };
        End::Failed { fault, line }
    }
}

/// Returns the line of the script's innermost frame, which reads `at name (script:3:5)` or `at script:3:5`.
fn line_in(stack: &str) -> Option<u32> {
    stack.lines().find_map(|frame| {
        let place = frame.trim_end_matches(')').rsplit(['(', ' ']).next()?;
        place.strip_prefix(FILE_NAME)?.split(':').nth(1)?.parse().ok()
    })
}

/// Whether JSON may hold an integer beyond 2^53. Any other JSON is parsed several times as fast.
fn has_long_number(json: &str) -> bool {
    const FEWEST_DIGITS: usize = 16;
    json.as_bytes().split(|byte| !byte.is_ascii_digit()).any(|digits| digits.len() >= FEWEST_DIGITS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_is_that_of_the_scripts_innermost_frame() {
        let stack = "    at call (prelude:70:9)\n    at map (native)\n    at script (script:12:3)\n    at <anonymous> (script:2:1)\n";
        assert_eq!(line_in(stack), Some(12));
        assert_eq!(line_in("    at script:4:7\n"), Some(4));
        assert_eq!(line_in("    at call (prelude:70:9)\n"), None);
    }
}
