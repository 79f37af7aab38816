use std::fmt;
use std::sync::Arc;

use http::request::Parts;
use secrecy::{ExposeSecret, SecretString};

/// The token by which a caller authenticated to us. The transport takes it out of the request's headers.
#[derive(Clone)]
pub(crate) struct OwnToken(pub SecretString);

/// Who makes a call, as hooks and the credential provider see it. It is empty over stdio.
#[derive(Clone, Default)]
pub struct Caller {
    request: Option<Arc<Parts>>,
    /// Takes the number of bytes that the API has sent so far.
    pub(crate) progress: Option<tokio::sync::watch::Sender<usize>>,
}

impl Caller {
    /// A header of the HTTP request that brought the call.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.request.as_ref()?.headers.get(name)?.to_str().ok()
    }

    /// What the app's middleware added to that request, such as its signed-in user.
    pub fn extension<T: Send + Sync + 'static>(&self) -> Option<&T> {
        self.request.as_ref()?.extensions.get()
    }

    /// Whether this text holds the token by which the caller authenticated to us.
    pub(crate) fn is_own_token(&self, text: &str) -> bool {
        self.extension::<OwnToken>().is_some_and(|OwnToken(token)| text.contains(token.expose_secret()))
    }
}

impl From<Parts> for Caller {
    fn from(request: Parts) -> Self {
        Self { request: Some(Arc::new(request)), progress: None }
    }
}

/// Shows no header, since any may be a credential.
impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller").finish_non_exhaustive()
    }
}
