//! Chooses among the alternatives of an operation's security requirement.

use std::cmp::Reverse;

use oas_mcp_table::{Scheme, Security};

use super::grant::{RequestCredentials, Source};
use super::keys::{Key, Keys, Place};

/// A scheme whose key is to be sent.
pub(super) struct Chosen<'k> {
    pub scheme: &'static Scheme,
    /// The scopes to ask for, if a token has to be fetched.
    pub scopes: &'static str,
    pub source: Source,
    pub key: &'k Key,
}

/// The keys that one call has for a table's schemes.
pub(super) struct Available<'k> {
    pub schemes: &'static [Scheme],
    pub configured: &'k Keys,
    /// These win over the configured ones.
    pub provided: &'k Keys,
}

/// Schemes that go together, each as its index and the scopes that are asked of it.
type Alternative = &'static [(usize, &'static str)];

impl<'k> Available<'k> {
    /// Returns the keys of the best alternative that can be met, and those that the operation declares as
    /// parameters. A scheme is also met if the grant has filled its place in another way.
    pub fn choose(&self, security: &Security, grant: &RequestCredentials) -> Vec<Chosen<'k>> {
        let is_open = |index: &&usize| {
            let place = self.place_of(**index);
            self.provided.for_scheme(**index).is_some() || !self.is_withheld(place, security, grant)
        };
        let as_parameters = security.keys.iter().filter(is_open).map(|index| (*index, ""));
        let best = self.best(security, grant).unwrap_or_default();
        best.iter()
            .copied()
            .chain(as_parameters)
            .filter_map(|(index, scopes)| self.find(index, scopes, grant))
            .collect()
    }

    /// Returns the best alternative that can be met.
    pub fn best(&self, security: &Security, grant: &RequestCredentials) -> Option<Alternative> {
        let (complete, incomplete) =
            security.alternatives.split_at(security.alternatives.len() - security.incomplete);
        // Where the caller can bring a credential, leaving it out must not get them the server's for another scheme.
        let is_reserved = |&(index, _): &(usize, &str)| grant.is_reserved(self.place_of(index));
        let is_provided = |&(index, _): &(usize, &str)| self.provided.for_scheme(index).is_some();
        let is_up_to_caller = self.is_up_to_caller(security, grant);
        let is_open = |alternative: &Alternative| {
            !is_up_to_caller || alternative.iter().any(|scheme| is_reserved(scheme) || is_provided(scheme))
        };
        let best_of =
            |alternatives: &[Alternative]| self.best_of(alternatives.iter().copied().filter(is_open), grant);
        best_of(complete).or_else(|| best_of(incomplete))
    }

    /// Whether a configured credential must be kept out of this request, because it would stand in for the caller's
    /// own. It may still go together with the caller's.
    pub fn is_withheld(&self, place: Place<'_>, security: &Security, grant: &RequestCredentials) -> bool {
        if grant.is_reserved(place) {
            return true;
        }
        let is_here = |&(index, _): &(usize, &str)| {
            place.is(self.place_of(index)) || place.is(self.place_of(index).carrier())
        };
        let is_callers = |&(index, _): &(usize, &str)| {
            grant.is_brought(self.place_of(index)) || self.provided.for_scheme(index).is_some()
        };
        let mut uses =
            security.alternatives.iter().filter(|alternative| alternative.iter().any(is_here)).peekable();
        self.is_up_to_caller(security, grant)
            && uses.peek().is_some()
            && !uses.any(|alternative| alternative.iter().any(is_callers))
    }

    /// Whether the operation takes a credential that this caller is meant to bring.
    fn is_up_to_caller(&self, security: &Security, grant: &RequestCredentials) -> bool {
        let mut schemes = security.alternatives.iter().copied().flatten();
        schemes.any(|(index, _)| grant.is_reserved(self.place_of(*index)))
    }

    fn place_of(&self, index: usize) -> Place<'static> {
        Place::of(self.schemes[index].kind)
    }

    /// An alternative with a provided key comes first, then one with any key, and then the document's order decides.
    fn best_of(
        &self,
        alternatives: impl Iterator<Item = Alternative>,
        grant: &RequestCredentials,
    ) -> Option<Alternative> {
        let is_met = |&(index, scopes): &(usize, &'static str)| {
            let place = self.place_of(index);
            self.find(index, scopes, grant).is_some() || grant.fills(place) || grant.is_brought(place)
        };
        let best_source = |alternative: &Alternative| {
            alternative
                .iter()
                .filter_map(|&(index, scopes)| Some(self.find(index, scopes, grant)?.source))
                .max()
        };
        let met = alternatives.filter(|alternative| alternative.iter().all(is_met));
        met.min_by_key(|alternative| Reverse(best_source(alternative)))
    }

    fn find(&self, index: usize, scopes: &'static str, grant: &RequestCredentials) -> Option<Chosen<'k>> {
        let (source, key) = match self.provided.for_scheme(index) {
            Some(key) => (Source::Provided, key),
            None if grant.is_reserved(self.place_of(index)) => return None,
            None => (Source::Scheme, self.configured.for_scheme(index)?),
        };
        Some(Chosen { scheme: &self.schemes[index], scopes, source, key })
    }
}
