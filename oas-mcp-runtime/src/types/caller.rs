//! Who makes a call.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use http::header::{HOST, HeaderName, HeaderValue};
use http::request::Parts;
use http::uri::Authority;
use http::{Extensions, Request};
use secrecy::{ExposeSecret, SecretString};

use super::{Failure, FailureKind, Identity, Object, Trace};

/// The token by which a caller authenticated to us. The transport takes it out of the request's headers.
#[derive(Clone)]
pub(crate) struct CallerToken(pub SecretString);

/// The app's own way to tell who sent a request.
pub(crate) type Identify = dyn Fn(&Parts) -> Option<Identity> + Send + Sync;

/// Who makes a call, as hooks and the credential provider see it. It is empty over stdio.
#[derive(Clone, Default)]
pub struct Caller {
    request: Option<Arc<Parts>>,
    identity: Option<Arc<Identity>>,
    /// The extensions of a caller who has no request to hold them.
    local_extensions: Option<Arc<Extensions>>,
    /// Whether the app's code chose this call, and not a model. Only then can it reach a hidden tool.
    is_code: bool,
    /// Whether the server has made this caller, for stdio or for the app. One that the app builds is not trusted so.
    is_trusted: bool,
    pub(crate) trace: Option<Arc<Trace>>,
}

tokio::task_local! {
    /// The caller whom this task is serving.
    static CURRENT: Caller;
}

impl Caller {
    /// Makes the caller of stdio, of a subcommand or of the app itself.
    pub(crate) fn local() -> Self {
        Self { is_trusted: true, ..Self::default() }
    }

    /// Turns an empty caller that the app has built into an anonymous one over HTTP.
    pub(crate) fn or_anonymous(mut self) -> Self {
        if !self.is_trusted {
            self.request_mut();
        }
        self
    }

    /// The caller whom this task is serving, in a hook, a hand-written tool or an in-process handler.
    ///
    /// A task that such code spawns serves nobody. Move a [`Client`](crate::Client) into it.
    pub fn current() -> Option<Self> {
        CURRENT.try_with(Self::clone).ok()
    }

    /// Runs `work` with this as the [current](Self::current) caller.
    pub(crate) fn serve<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        CURRENT.scope(self.clone(), work)
    }

    /// A header of the HTTP request that brought the call.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.request.as_ref()?.headers.get(name)?.to_str().ok()
    }

    /// What the app's middleware added to that request, such as its signed-in user.
    pub fn extension<T: Send + Sync + 'static>(&self) -> Option<&T> {
        let in_request = self.request.as_ref().and_then(|request| request.extensions.get());
        in_request.or_else(|| self.local_extensions.as_ref()?.get())
    }

    /// Adds an extension, as the app's middleware would, for a test or a job. The caller then counts as one over HTTP,
    /// so access rules apply, and [`identify`](crate::ServerBuilder::identify) names it if it has no identity yet.
    /// For the app's own calls, use [`Client::with_extension`](crate::Client::with_extension).
    #[must_use]
    pub fn with_extension<T: Clone + Send + Sync + 'static>(mut self, extension: T) -> Self {
        self.request_mut().extensions.insert(extension);
        self
    }

    /// Sets a header, as if the caller had sent it. The caller then counts as one over HTTP, as it does after
    /// [`with_extension`](Self::with_extension).
    ///
    /// # Errors
    /// If HTTP does not allow the name or the value.
    pub fn with_header(mut self, name: &str, value: &str) -> Result<Self, Failure> {
        let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) else {
            let reason = format!("HTTP does not allow the name or the value of the caller's header {name:?}");
            return Err(Failure::not_sent(FailureKind::Internal, reason));
        };
        self.request_mut().headers.insert(name, value);
        Ok(self)
    }

    /// Adds an extension, and leaves a local caller local.
    pub(crate) fn add_extension<T: Clone + Send + Sync + 'static>(&mut self, extension: T) {
        let extensions = match &mut self.request {
            Some(request) => &mut Arc::make_mut(request).extensions,
            None => Arc::make_mut(self.local_extensions.get_or_insert_default()),
        };
        extensions.insert(extension);
    }

    fn request_mut(&mut self) -> &mut Parts {
        Arc::make_mut(self.request.get_or_insert_with(|| Arc::new(empty_request())))
    }

    /// The claims of the caller's OAuth token, once its signature, issuer, audience and expiry are checked.
    pub fn claims(&self) -> Option<&Object> {
        self.identity.as_ref()?.claims.as_ref()
    }

    /// Who calls: the subject from [`identify`](crate::ServerBuilder::identify), or an OAuth token's `sub` or else
    /// its client.
    pub fn subject(&self) -> Option<&str> {
        self.identity.as_ref().map(|identity| identity.subject.as_str())
    }

    /// The caller's scopes, from the same source as the subject.
    pub fn scopes(&self) -> &[String] {
        self.identity.as_ref().map_or(&[], |identity| &identity.scopes)
    }

    /// The caller's roles, from the same source as the subject.
    pub fn roles(&self) -> &[String] {
        self.identity.as_ref().map_or(&[], |identity| &identity.roles)
    }

    /// Asks the app who an HTTP caller is, unless that is known already.
    pub(crate) fn identified(mut self, identify: Option<&Identify>) -> Self {
        if let (None, Some(request), Some(identify)) = (&self.identity, &self.request, identify) {
            // A panic would leave the client waiting for ever. The caller stays anonymous instead.
            self.identity = catch_unwind(AssertUnwindSafe(|| identify(request))).ok().flatten().map(Arc::new);
        }
        self
    }

    /// Returns the same caller, for a call that the app's code makes for them.
    pub(crate) fn through_code(self) -> Self {
        Self { is_code: true, ..self }
    }

    pub(crate) fn is_code(&self) -> bool {
        self.is_code
    }

    pub(crate) fn request(&self) -> Option<&Parts> {
        self.request.as_deref()
    }

    /// The host that the caller asked for. HTTP/2 has it in the URI and not in a header.
    pub(crate) fn host(&self) -> Option<&str> {
        self.header(HOST.as_str()).or_else(|| self.request.as_ref()?.uri.authority().map(Authority::as_str))
    }

    /// Whether the call came over stdio or from the app itself, and not over HTTP.
    pub fn is_local(&self) -> bool {
        self.request.is_none()
    }

    /// Whether this text holds the token by which the caller authenticated to us.
    pub(crate) fn is_own_token(&self, text: &str) -> bool {
        self.extension::<CallerToken>().is_some_and(|CallerToken(token)| text.contains(token.expose_secret()))
    }
}

impl From<Parts> for Caller {
    fn from(request: Parts) -> Self {
        let trace = Trace::read(|name| request.headers.get(name)?.to_str().ok()).map(Arc::new);
        let identity = request.extensions.get::<Arc<Identity>>().cloned();
        Self { request: Some(Arc::new(request)), identity, trace, ..Self::default() }
    }
}

/// Makes a caller for a test or a job. It has no headers or extensions yet, and access rules apply to it.
impl From<Identity> for Caller {
    fn from(identity: Identity) -> Self {
        Self { identity: Some(Arc::new(identity)), ..empty_request().into() }
    }
}

fn empty_request() -> Parts {
    Request::new(()).into_parts().0
}

/// This shows no header, because any may be a credential.
impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller").finish_non_exhaustive()
    }
}
