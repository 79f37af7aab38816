//! Finds the stored sign-in for a call, or says how the user can make one.

use std::path::Path;
use std::sync::Arc;

use oas_mcp_table::{Scheme, SchemeKind, Table};
use tokio::sync::Mutex;
use url::Url;

use super::renewal::SignIn;
use super::scheme::{flag_for, has_endpoints};
use super::store::StoreFile;
use crate::config::{ApiConfig, ServerConfig};
use crate::request::Address;
use crate::upstream::client::HttpClient;

/// Returns the indexes of the schemes that the stored sign-ins for the API at `base` stand in for.
pub(crate) fn covered_schemes(state_dir: &Path, base: &Url, table: &Table) -> Vec<usize> {
    let is_stored = |scheme| StoreFile::new(state_dir, base, scheme).exists();
    let has_general = is_stored(None);
    let is_covered = |scheme: &Scheme| {
        is_stored(Some(scheme.name)) || has_general && scheme.kind.uses_header("authorization")
    };
    (0..table.schemes.len()).filter(|index| is_covered(&table.schemes[*index])).collect()
}

/// The places where sign-ins for one API may be, now or later.
pub(in crate::upstream) struct SignIns {
    /// These are in the order of the table's schemes. One that takes no token has none.
    by_scheme: Vec<Option<Arc<SignIn>>>,
    /// This serves an API whose document has no scheme for it.
    general: Arc<SignIn>,
}

impl SignIns {
    /// Returns `None` in a program that has no `login`, or on a system with no folder for the store.
    pub fn new(
        config: &ApiConfig,
        server: &ServerConfig,
        address: &Address,
        client: &Arc<HttpClient>,
    ) -> Option<Self> {
        let (command, state_dir) = (config.login_command.as_ref()?, server.options.state_dir.as_ref()?);
        let table = config.table;
        let obstacle = address
            .is_untrusted(table)
            .then(|| address.untrusted_origin().message_for(server.audience).to_owned());
        let sign_in = |scheme: Option<&'static Scheme>| {
            let mut command = command.clone();
            command.arguments.extend(scheme.map(flag_for));
            Arc::new(SignIn {
                file: StoreFile::new(state_dir, &address.base, scheme.map(|scheme| scheme.name)),
                command,
                obstacle: obstacle.clone(),
                client: Arc::clone(client),
                turn: Mutex::default(),
            })
        };
        let by_scheme =
            table.schemes.iter().map(|scheme| scheme.kind.is_bearer().then(|| sign_in(Some(scheme))));
        Some(Self { by_scheme: by_scheme.collect(), general: sign_in(None) })
    }

    /// Returns the first sign-in that is stored for one of these schemes, or else for the API as a whole.
    pub fn stored(&self, schemes: impl IntoIterator<Item = usize>) -> Option<&Arc<SignIn>> {
        let of_schemes = schemes.into_iter().filter_map(|index| self.by_scheme[index].as_ref());
        of_schemes.chain([&self.general]).find(|sign_in| sign_in.file.exists())
    }

    /// Returns the command that signs the user in for a scheme, if the document says how.
    fn command_for(&self, scheme: &Scheme) -> Option<String> {
        let mut sign_ins = self.by_scheme.iter().flatten();
        let sign_in = sign_ins.find(|sign_in| sign_in.file.scheme == Some(scheme.name))?;
        has_endpoints(scheme).then(|| sign_in.command.line(&[]))
    }

    /// Returns a sentence, after a space, on signing in for one of these schemes.
    pub fn advice<'s>(&self, schemes: impl IntoIterator<Item = &'s Scheme>) -> String {
        match schemes.into_iter().find_map(|scheme| self.command_for(scheme)) {
            Some(command) => {
                format!(" Or the user can sign in, with no restart, by running `{command}` in a terminal.")
            }
            None => self.advice_with_issuer(),
        }
    }

    /// Returns a sentence, after a space, for each sign-in that could stand in for one of these schemes.
    pub fn advice_at_start(&self, schemes: &[&Scheme]) -> String {
        let advice_for = |scheme: &&Scheme| {
            Some(format!(" Or sign in for {:?} with `{}`.", scheme.name, self.command_for(scheme)?))
        };
        let advice: String = schemes.iter().filter_map(advice_for).collect();
        let may_take_token =
            |scheme: &&Scheme| scheme.kind.uses_header("authorization") && scheme.kind != SchemeKind::Basic;
        if advice.is_empty() && schemes.iter().any(may_take_token) {
            self.advice_with_issuer()
        } else {
            advice
        }
    }

    fn advice_with_issuer(&self) -> String {
        format!(
            " If the API has an OAuth server, the user can instead sign in with `{} --issuer URL --client-id ID`.",
            self.general.command.line(&[])
        )
    }
}
