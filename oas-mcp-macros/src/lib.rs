//! The procedural macro behind `oas_mcp_runtime::include_openapi!`. Use it through that crate.

mod input;

use input::Input;
use oas_mcp_build::front::{self, Diagnostic, Options, Source};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

/// Takes the runtime crate's path, a `;`, and then what the user wrote.
#[doc(hidden)]
#[proc_macro]
pub fn include_openapi(tokens: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let mut tokens = TokenStream::from(tokens).into_iter();
    let is_separator = |token: &TokenTree| matches!(token, TokenTree::Punct(sign) if sign.as_char() == ';');
    let runtime: TokenStream = tokens.by_ref().take_while(|token| !is_separator(token)).collect();
    let expansion = syn::parse2(tokens.collect()).map_err(syn::Error::into_compile_error);
    let expansion = expansion.and_then(|input| expand(&input, &runtime));
    expansion.unwrap_or_else(|errors| [errors, front::stub(&runtime)].into_iter().collect()).into()
}

fn expand(input: &Input, runtime: &TokenStream) -> Result<TokenStream, TokenStream> {
    let mut options = Options::default();
    options.folder = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into();
    let refused: TokenStream = (input.options.iter())
        .filter_map(|option| options.set(&option.name.to_string(), &option.texts()).err())
        .flat_map(|refusal| refusal.diagnostics().to_vec())
        .map(|diagnostic| error(&diagnostic, input))
        .collect();
    if !refused.is_empty() {
        return Err(refused);
    }

    // Reading a variable with `env!` is what makes rustc depend on it.
    let variables = &input.variables;
    let variables = quote!(#(const _: &str = ::core::env!(#variables);)*);
    match front::compile(&Source::File(input.document.text.clone().into()), &options) {
        Ok(compiled) => {
            Ok([compiled.tokens(runtime), front::tracking(compiled.files()), variables].into_iter().collect())
        }
        Err(failure) => {
            let errors = failure.diagnostics().iter().map(|diagnostic| error(diagnostic, input));
            Err(errors.chain([front::tracking(failure.files()), variables]).collect())
        }
    }
}

fn error(diagnostic: &Diagnostic, input: &Input) -> TokenStream {
    let span: Span = diagnostic
        .option()
        .and_then(|(name, value)| input.span_of(name, value))
        .unwrap_or(input.document.span);
    // rustc writes its own "error: " first.
    let text = diagnostic.to_string();
    let message = text.trim_start_matches("error").trim_start_matches(": ").replacen("]: ", "] ", 1);
    quote_spanned!(span=> ::core::compile_error! { #message })
}
