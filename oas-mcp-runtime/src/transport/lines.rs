//! Carries JSON-RPC messages, one to a line. Unlike rmcp's own framing, it answers a request that it cannot parse, reads
//! a tool call without first trying every other kind of request, and writes what is ready in one go. It also takes no
//! more requests while too many are unanswered, and lets writes finish when the input ends.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;

use futures_util::FutureExt;
use rmcp::model::{
    CallToolRequest, ClientJsonRpcMessage, ClientNotification, ClientRequest, JsonRpcRequest, RequestId,
    ServerJsonRpcMessage, ServerNotification,
};
use rmcp::{ErrorData, RoleServer};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::coop::unconstrained;
use tokio::time::{Instant, sleep_until};

use super::skim::Skim;
use crate::mcp::Handler;
use crate::types::Reservation;

const MAX_LINE_BYTES: usize = 64 << 20;
/// The most requests whose answers have not been written. A client that stops reading starts no more than these.
const MAX_OPEN_REQUESTS: usize = 256;
/// The capacity that a buffer keeps between messages.
const KEPT_BYTES: usize = 64 << 10;
const BATCH: usize = 64;

/// rmcp drops a `receive` whenever it has something to send, so all of its progress is kept here.
pub(super) struct Lines<R> {
    handler: Handler,
    input: BufReader<R>,
    line: Vec<u8>,
    /// What is known of the line, including any of its start that was dropped because it is too long.
    skim: Skim,
    is_line_whole: bool,
    /// The answer to an unreadable request, until there is room to send it.
    refusal: Option<ServerJsonRpcMessage>,
    places: Arc<Semaphore>,
    open: HashMap<RequestId, OpenRequest>,
    /// The requests that we have sent to the client, such as confirmations, and that it has not answered.
    questions: HashSet<RequestId>,
    /// Once the input has ended, this is how long the writes under way are waited for.
    closing_at: Option<Instant>,
    output: mpsc::Sender<(ServerJsonRpcMessage, Option<OpenRequest>)>,
}

/// What a request holds until its answer is written.
struct OpenRequest {
    may_write: bool,
    _room: Room,
}

/// The right to take one message in. An answer or a notification goes without a place if none is free.
struct Room {
    _place: Option<OwnedSemaphorePermit>,
    _memory: Reservation,
}

/// Returns the transport and its writer, which ends once the transport is gone and all is written.
pub(super) fn open<R: AsyncRead>(
    handler: Handler,
    input: R,
    mut sink: impl AsyncWrite + Unpin,
) -> (Lines<R>, impl Future<Output = io::Result<()>>) {
    let (output, mut queue) = mpsc::channel::<(ServerJsonRpcMessage, Option<OpenRequest>)>(BATCH);
    let writer = async move {
        let (mut messages, mut bytes) = (Vec::new(), Vec::new());
        while queue.recv_many(&mut messages, BATCH).await > 0 {
            for (message, _) in &messages {
                serde_json::to_writer(&mut bytes, message)?;
                bytes.push(b'\n');
            }
            sink.write_all(&bytes).await?;
            sink.flush().await?;
            messages.clear();
            recycle(&mut bytes);
        }
        Ok(())
    };
    let lines = Lines {
        handler,
        input: BufReader::new(input),
        line: Vec::new(),
        skim: Skim::default(),
        is_line_whole: false,
        refusal: None,
        places: Arc::new(Semaphore::new(MAX_OPEN_REQUESTS)),
        open: HashMap::new(),
        questions: HashSet::new(),
        closing_at: None,
        output,
    };
    (lines, writer)
}

fn recycle(buffer: &mut Vec<u8>) {
    buffer.clear();
    buffer.shrink_to(KEPT_BYTES);
}

impl<R: AsyncRead + Unpin + Send> rmcp::transport::Transport<RoleServer> for Lines<R> {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let answered = match &message {
            ServerJsonRpcMessage::Response(response) => Some(&response.id),
            ServerJsonRpcMessage::Error(error) => error.id.as_ref(),
            ServerJsonRpcMessage::Request(question) => {
                self.questions.insert(question.id.clone());
                None
            }
            ServerJsonRpcMessage::Notification(notification) => {
                if let ServerNotification::CancelledNotification(cancelled) = &notification.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.questions.remove(id);
                }
                None
            }
        };
        let (request, output) = (answered.and_then(|id| self.open.remove(id)), self.output.clone());
        async move { output.send((message, request)).await.map_err(|_| io::ErrorKind::BrokenPipe.into()) }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        if self.closing_at.is_none()
            && let Some(message) = self.next_message().await
        {
            return Some(message);
        }
        // rmcp would give the calls under way five seconds. It asks again after each answer that it sends.
        let closing_at = *self.closing_at.get_or_insert_with(|| Instant::now() + self.handler.longest_call());
        // No answer can come any more, so a call that has asked the user something need not wait for one.
        let question = self.questions.extract_if(|_| true).next();
        if let Some(id) = question {
            let error = ErrorData::internal_error("the client has gone", None);
            return Some(ClientJsonRpcMessage::error(error, Some(id)));
        }
        if self.open.values().any(|request| request.may_write) {
            sleep_until(closing_at).await;
        }
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<R: AsyncRead + Unpin> Lines<R> {
    async fn next_message(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if self.refusal.is_some() {
                self.output.reserve().await.ok()?.send((self.refusal.take()?, None));
            }

            self.read_line().await?;
            let excess = if self.skim.bytes() > self.line.len() {
                Some("the message is over 64 MiB")
            } else {
                self.skim.excess_of_values()
            };
            let parsed = match excess {
                Some(reason) => Err(reason.to_owned()),
                None => self
                    .find_room()
                    .await
                    .and_then(|room| Ok((parse(&oas_mcp_schema::expose_rounding(&self.line))?, room))),
            };
            let skim = std::mem::take(&mut self.skim);
            self.is_line_whole = false;
            recycle(&mut self.line);
            match parsed {
                Ok((message, room)) => {
                    self.keep_track(&message, room);
                    return Some(message);
                }
                Err(reason) if excess.is_some() || skim.request_id().is_some() => {
                    self.refusal = Some(skim.refusal(reason));
                }
                // What is no request gets no answer. A peer that echoes errors would otherwise loop for ever.
                Err(_) => {}
            }
        }
    }

    /// Waits until the line can be taken in. It cannot wait if every open call is waiting for the user, because the
    /// answer that would make room may be behind it in the input.
    async fn find_room(&mut self) -> Result<Room, String> {
        let (places, bytes) = (Arc::clone(&self.places), self.skim.memory());
        let may_skip_queue = places.available_permits() == 0 && self.skim.request_id().is_none();
        let room = async move {
            let place = if may_skip_queue { None } else { places.acquire_owned().await.ok() };
            let mut memory = Reservation::for_request();
            memory.grow_to(bytes).await;
            Room { _place: place, _memory: memory }
        };
        if self.open.is_empty() {
            // The calls that asked them have been cancelled.
            self.questions.clear();
        }
        // A call keeps its place until its answer is written, which can be long after it has left `open`.
        let places_taken = MAX_OPEN_REQUESTS - self.places.available_permits();
        if self.questions.is_empty() || self.questions.len() < places_taken {
            return Ok(room.await);
        }
        let refusal = || "too many calls are waiting for the user; send this one again later".to_owned();
        unconstrained(room).now_or_never().ok_or_else(refusal)
    }

    /// Reads on to the end of the line, and keeps it unless it is too long. Returns `None` once the input has ended.
    async fn read_line(&mut self) -> Option<()> {
        while !self.is_line_whole {
            let room = (MAX_LINE_BYTES - self.line.len()) as u64;
            (&mut self.input).take(room).read_until(b'\n', &mut self.line).await.ok()?;
            self.skim.feed(&self.line);
            self.is_line_whole = self.line.len() < MAX_LINE_BYTES || self.line.ends_with(b"\n");
            if !self.is_line_whole {
                self.line.clear();
            }
        }
        (self.skim.bytes() > 0).then_some(())
    }

    fn keep_track(&mut self, message: &ClientJsonRpcMessage, room: Room) {
        match message {
            ClientJsonRpcMessage::Request(JsonRpcRequest { id, request, .. }) => {
                let may_write = match request {
                    ClientRequest::CallToolRequest(call) => !self.handler.only_reads(&call.params.name),
                    _ => false,
                };
                self.open.insert(id.clone(), OpenRequest { may_write, _room: room });
            }
            // A request that is cancelled gets no answer.
            ClientJsonRpcMessage::Notification(notification) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notification.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.open.remove(id);
                }
            }
            ClientJsonRpcMessage::Response(answer) => _ = self.questions.remove(&answer.id),
            ClientJsonRpcMessage::Error(error) => self.questions.retain(|id| error.id.as_ref() != Some(id)),
        }
    }
}

fn parse(line: &[u8]) -> Result<ClientJsonRpcMessage, String> {
    let line = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line);
    if let Ok(call) = serde_json::from_slice::<JsonRpcRequest<CallToolRequest>>(line) {
        return Ok(ClientJsonRpcMessage::request(call.request.into(), call.id));
    }
    serde_json::from_slice(line).map_err(|error| {
        let cause =
            if error.is_syntax() { error.to_string() } else { "it is not a JSON-RPC 2.0 request".to_owned() };
        format!("the request cannot be read: {cause}")
    })
}
