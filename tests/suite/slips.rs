//! Slips of the pen in a document, which would otherwise change a tool in silence.

use std::io::Write;
use std::sync::{Arc, Mutex};

use oas_mcp_build::front::{self, Options, Source};
use oas_mcp_runtime::{Compiler, ServerBuilder};
use oas_mcp_tests::*;

const BODY: &str = "{content: {application/json: {}}}";
const PARAMETERS: &str = "[{name: q, in: query}]";

mod sloppy {
    oas_mcp_runtime::include_openapi!("fixtures/sloppy.yaml");
}

fn with_item(item: &str) -> String {
    document(&format!("paths: {{/a: {{{item}}}, /b: {{get: {{}}}}}}"))
}

#[test]
fn what_loses_a_selected_tool_an_input_is_an_error() {
    for (item, wanted) in [
        (format!("post: {{requestbody: {BODY}}}"), "did you mean `requestBody`?"),
        (format!("post: {{request_body: {BODY}}}"), "did you mean `requestBody`?"),
        (format!("post: {{payload: {BODY}}}"), "did you mean `requestBody`?"),
        (format!("post: {{params: {PARAMETERS}}}"), "did you mean `parameters`?"),
        (format!("post: {{paramters: {PARAMETERS}}}"), "did you mean `parameters`?"),
        (format!("paramaters: {PARAMETERS}, post: {{}}"), "did you mean `parameters`?"),
        ("post: {requestBody: {contents: {application/json: {}}}}".to_owned(), "did you mean `content`?"),
        ("post: {requestBody: {application/json: {}}}".to_owned(), "names no media type"),
        (format!("post: {{}}, requestBody: {BODY}"), "indent it"),
        (format!("post: {{responses: {{parameters: {PARAMETERS}}}}}"), "indent it"),
        (format!("post: {{parameters: {PARAMETERS}, parameters: []}}"), "written twice"),
    ] {
        assert_holds(&compile(&with_item(&item), &[]).unwrap_err().to_string(), &[wanted, "in `POST /a`"]);
        assert!(compile(&with_item(&item), &[("allow", "read"), ("strict", "true")]).is_ok(), "{item}");
    }
}

#[test]
fn a_near_miss_of_a_keyword_or_a_property_is_a_warning() {
    let with_schema =
        |schema| format!("post: {{requestBody: {{content: {{application/json: {{schema: {schema}}}}}}}}}");
    for (item, meant) in [
        (with_schema("{requried: [sku], properties: {sku: {}}}"), "`required`"),
        (with_schema("{required: [skuu], properties: {sku: {}}}"), "`sku`"),
        (with_schema("{allOf: [{properties: {sku: {}}}, {required: [Sku]}]}"), "`sku`"),
        (with_schema("{properties: {sku: {}}, if: {}, else: {required: [skuu]}}"), "`sku`"),
        (with_schema("{properties: {sku: {maxlength: 3}}}"), "`maxLength`"),
        ("post: {parameters: [{name: q, in: query, requierd: true}]}".to_owned(), "`required`"),
        ("post: {requestBody: {content: {application/json: {shema: {}}}}}".to_owned(), "`schema`"),
        ("post: {paramters: []}".to_owned(), "`parameters`"),
    ] {
        let warning = compile(&with_item(&item), &[]).unwrap().warnings()[0].to_string();
        assert_holds(&warning, &["warning[misspelt-key]", &format!("did you mean {meant}?")]);
        assert!(compile(&with_item(&item), &[("strict", "true")]).is_err());
    }
    for fine in [
        "{required: [other, id, ids], x-type: a, properties: {id: {}, typo: {minProperties: 1}}}",
        "{properties: {line1: {}, line2: {}}, if: {}, then: {required: [line1], properties: {line2: {}}}}",
    ] {
        assert!(compile(&with_item(&with_schema(fine)), &[]).unwrap().warnings().is_empty(), "{fine}");
    }
}

#[test]
fn warnings_are_in_the_log_and_in_a_macros_docs() {
    #[derive(Clone, Default)]
    struct Log(Arc<Mutex<Vec<u8>>>);
    impl Write for Log {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.lock().unwrap().write(bytes)
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let (log, text) = (Log::default(), include_str!("../fixtures/sloppy.yaml"));
    let writer = log.clone();
    let subscriber = tracing_subscriber::fmt().with_writer(move || writer.clone()).finish();
    tracing::subscriber::with_default(subscriber, || {
        sloppy::server().build().unwrap();
        ServerBuilder::compile(Compiler::from_text("live.yaml", text)).unwrap().build().unwrap();
    });
    let log = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    assert_eq!(log.matches("[misspelt-key] fixtures/sloppy.yaml:7:").count(), 1, "{log}");
    assert_eq!(log.matches("[misspelt-key] live.yaml:7:").count(), 1, "{log}");

    let code = compile(text, &[]).unwrap().tokens(&"rt".parse().unwrap()).to_string();
    assert_holds(&code, &["# Warnings about the document", "`requried` means nothing here"]);
}

#[test]
fn a_missing_file_names_the_folder_that_was_searched() {
    let folder = tempfile::tempdir().unwrap();
    let mut options = Options::default();
    options.folder = folder.path().into();
    let error = front::compile(&Source::File("api.yaml".into()), &options).unwrap_err().to_string();
    assert_holds(&error, &[&format!("it was looked for in `{}`", folder.path().display())]);
}
