//! Sets up rustls without changing what the rest of the program's TLS does.
//!
//! Cargo shares rustls's features among all the crates of a program, and rustls panics if they name two crypto
//! providers. So by default this crate names none, and uses the program's.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::Verifier;
use tower::BoxError;

const NO_PROVIDER: &str = "the built-in cryptography does not run on this processor; turn on the feature `aws-lc` of \
    oas-mcp-runtime, or install a rustls `CryptoProvider`";

/// Returns a configuration that trusts the system's root certificates and `authorities`.
pub(super) fn trusting_the_system(
    authorities: Vec<CertificateDer<'static>>,
    identity: Option<Arc<CertifiedKey>>,
) -> Result<ClientConfig, BoxError> {
    let provider = provider()?;
    let verifier = if authorities.is_empty() {
        Verifier::new(Arc::clone(&provider))
    } else {
        Verifier::new_with_extra_roots(authorities, Arc::clone(&provider))
    };
    // rustls calls every verifier but its own dangerous. This one is the system's.
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier?));
    let mut config = match identity {
        Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

/// Returns a configuration for a client that speaks only plain HTTP, since reqwest always wants one. Reading the
/// root certificates takes longer than all the rest of start-up, and fails where there are none.
pub(super) fn trusting_nobody() -> Result<ClientConfig, BoxError> {
    let provider = provider().or_else(|error| graviola().map(Arc::new).ok_or(error))?;
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    Ok(builder.with_root_certificates(RootCertStore::empty()).with_no_client_auth())
}

/// Makes sure that the process has a default provider, without which reqwest's own TLS set-up panics.
pub(crate) fn install_provider() -> Result<(), BoxError> {
    if CryptoProvider::get_default().is_none() {
        // An error means that another thread has just installed one, which serves as well.
        _ = CryptoProvider::clone(&*provider()?).install_default();
    }
    Ok(())
}

/// Returns the provider that the process has installed, or else the one that is compiled into rustls, or else ours.
pub(super) fn provider() -> Result<Arc<CryptoProvider>, &'static str> {
    let uninstalled = || compiled_in().or_else(|| graviola().filter(|_| can_run_graviola())).map(Arc::new);
    CryptoProvider::get_default().cloned().or_else(uninstalled).ok_or(NO_PROVIDER)
}

/// Returns the provider that another crate has turned on in rustls.
///
/// No `cfg` can ask for another crate's features. But rustls has a module for each provider that is on, and a glob
/// import in a function shadows the stand-ins of the same names below.
#[allow(deprecated, unused_imports, clippy::useless_conversion, clippy::wildcard_imports)]
fn compiled_in() -> Option<CryptoProvider> {
    use rustls::crypto::*;
    Option::from(aws_lc_rs::default_provider()).or_else(|| ring::default_provider().into())
}

#[allow(dead_code)]
mod aws_lc_rs {
    pub fn default_provider() -> Option<super::CryptoProvider> {
        None
    }
}
#[allow(unused_imports)]
use aws_lc_rs as ring;

/// Returns a provider that needs no feature of rustls and no C compiler.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn graviola() -> Option<CryptoProvider> {
    // With aws-lc there is always a provider, and this keeps two megabytes out of the binary.
    if cfg!(feature = "aws-lc") { None } else { Some(rustls_graviola::default_provider()) }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn graviola() -> Option<CryptoProvider> {
    None
}

/// Graviola panics at its first use on a processor that lacks one of these.
fn can_run_graviola() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        has!("aes") && has!("pclmulqdq") && has!("bmi1") && has!("bmi2") && has!("adx") && has!("avx2")
    }
    #[cfg(target_arch = "aarch64")]
    {
        use std::arch::is_aarch64_feature_detected as has;
        has!("neon") && has!("aes") && has!("pmull") && has!("sha2")
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    false
}
