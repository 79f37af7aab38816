//! The app's own code around a call.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use oas_mcp_table::{Table, Tool};

use crate::ServerBuilder;
use crate::caller::Caller;
use crate::reply::{Failure, Outcome, Reply};
use crate::typed::{Arguments, Object, from_arguments, into_arguments, restore};

/// A call of any tool, as [`ServerBuilder::before_any`] and [`ServerBuilder::after_any`] see it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Call {
    /// The tool. Changing this has no effect.
    pub tool: &'static Tool,
    /// Its arguments, which have passed their check.
    pub arguments: Object,
    /// Who calls. Changing this has no effect.
    pub caller: Caller,
}

type Before = dyn Fn(Call) -> BoxFuture<'static, Result<Object, Failure>> + Send + Sync;
type Handler = dyn Fn(Call) -> BoxFuture<'static, Outcome> + Send + Sync;
type After = dyn Fn(Call, Outcome) -> BoxFuture<'static, Outcome> + Send + Sync;

pub(crate) enum Action {
    Before(Arc<Before>),
    Handle(Arc<Handler>),
    After(Arc<After>),
}

pub(crate) struct Hook {
    /// `None` for every tool.
    pub tool: Option<&'static str>,
    /// The tables of the builder that it was given to, once that is merged into another.
    pub within: Option<Vec<&'static Table>>,
    pub action: Action,
}

impl Hook {
    pub fn applies(&self, table: &Table, tool: &Tool) -> bool {
        self.tool.is_none_or(|name| name == tool.name)
            && self.within.as_ref().is_none_or(|tables| tables.iter().any(|own| std::ptr::eq(*own, table)))
    }
}

/// Hooks run in the order in which they were added, within the call's timeout.
impl ServerBuilder {
    /// Runs before each call of one tool, to change its arguments or refuse it. The type of the closure's first
    /// parameter says which tool. What it returns is checked again.
    ///
    /// ```
    /// # mod api { oas_mcp_runtime::include_openapi!("doc/pets.yaml", allow = write); }
    /// use oas_mcp_runtime::Failure;
    ///
    /// let builder = api::server().before(|mut add: api::AddPet, caller| async move {
    ///     let user = caller.header("x-user").ok_or(Failure::new("Sign in first."))?;
    ///     add.body.owner = Some(user.to_owned().into());
    ///     Ok(add)
    /// });
    /// ```
    pub fn before<A, F>(self, hook: impl Fn(A, Caller) -> F + Send + Sync + 'static) -> Self
    where
        A: Arguments,
        F: Future<Output = Result<A, Failure>> + Send + 'static,
    {
        let action = move |call: Call| -> BoxFuture<'static, _> {
            let running = from_arguments(&call.arguments).map(|arguments| hook(arguments, call.caller));
            Box::pin(async move {
                let mut changed = into_arguments(running?.await?);
                restore(&call.arguments, &mut changed);
                Ok(changed)
            })
        };
        self.hook(Some(A::TOOL), Action::Before(Arc::new(action)))
    }

    /// Answers one tool's calls in place of the API.
    ///
    /// ```
    /// # mod api { oas_mcp_runtime::include_openapi!("doc/pets.yaml"); }
    /// let builder = api::server().handle(|get: api::GetPetById, _caller| async move {
    ///     Ok(format!("Pet {} is asleep.", get.pet_id).into())
    /// });
    /// ```
    pub fn handle<A, F>(self, handler: impl Fn(A, Caller) -> F + Send + Sync + 'static) -> Self
    where
        A: Arguments,
        F: Future<Output = Result<Reply, Failure>> + Send + 'static,
    {
        let action = move |call: Call| -> BoxFuture<'static, _> {
            let running = from_arguments(&call.arguments).map(|arguments| handler(arguments, call.caller));
            Box::pin(async move { running?.await })
        };
        self.hook(Some(A::TOOL), Action::Handle(Arc::new(action)))
    }

    /// Runs after each successful call of one tool, to change its reply. It sees the reply with credentials
    /// redacted, before it is cut to size.
    ///
    /// ```
    /// # mod api { oas_mcp_runtime::include_openapi!("doc/pets.yaml"); }
    /// let builder = api::server().after(|get: api::GetPetById, mut reply, _caller| async move {
    ///     reply.notes.push(format!("Photos are at https://pets.example/{}", get.pet_id));
    ///     Ok(reply)
    /// });
    /// ```
    pub fn after<A, F>(self, hook: impl Fn(A, Reply, Caller) -> F + Send + Sync + 'static) -> Self
    where
        A: Arguments,
        F: Future<Output = Result<Reply, Failure>> + Send + 'static,
    {
        // Arguments that the struct cannot hold must fail before the request is sent, not after.
        let check = |call: Call| -> BoxFuture<'static, _> {
            Box::pin(async move { from_arguments::<A>(&call.arguments).map(|_| call.arguments) })
        };
        let action = move |call: Call, outcome: Outcome| -> BoxFuture<'static, _> {
            let running =
                outcome.and_then(|reply| Ok(hook(from_arguments(&call.arguments)?, reply, call.caller)));
            Box::pin(async move { running?.await })
        };
        self.hook(Some(A::TOOL), Action::Before(Arc::new(check)))
            .hook(Some(A::TOOL), Action::After(Arc::new(action)))
    }

    /// As [`before`](Self::before), for every generated tool.
    pub fn before_any<F>(self, hook: impl Fn(Call) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Call, Failure>> + Send + 'static,
    {
        let action = move |call: Call| -> BoxFuture<'static, _> {
            let running = hook(call);
            Box::pin(async move { Ok(running.await?.arguments) })
        };
        self.hook(None, Action::Before(Arc::new(action)))
    }

    /// As [`after`](Self::after), for every generated tool, and also when the API or the network failed.
    pub fn after_any<F>(
        self,
        hook: impl Fn(Call, Result<Reply, Failure>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Reply, Failure>> + Send + 'static,
    {
        self.hook(None, Action::After(Arc::new(move |call, outcome| Box::pin(hook(call, outcome)))))
    }

    fn hook(mut self, tool: Option<&'static str>, action: Action) -> Self {
        self.hooks.push(Hook { tool, within: None, action });
        self
    }
}
