//! No input makes the compiler panic, hang or overflow its stack, and what it accepts can be served.

use std::fmt::Write;

use oas_mcp_runtime::{Schemas, ServerBuilder};
use oas_mcp_tests::*;
use rmcp::ServerHandler;
use serde_json::{Value, json};

/// Whatever compiles must give tokens, validators and listed schemas that are valid.
fn exercise(text: &str) -> bool {
    let Ok(compiled) =
        compile(text, &[]).inspect_err(|error| assert!(error.to_string().starts_with("error")))
    else {
        return false;
    };
    assert!(!compiled.tokens(&"rt".parse().unwrap()).is_empty());
    let table = Box::leak(Box::new(compiled.table()));
    assert_eq!(oas_mcp_runtime::__private::build_validators(table), [], "{text}");
    for form in [Schemas::Standard, Schemas::Plain] {
        let server = ServerBuilder::new(table).base_url("http://127.0.0.1").schemas(form).build().unwrap();
        for tool in table.tools {
            jsonschema::validator_for(&server.get_tool(tool.name).unwrap().schema_as_json_value())
                .expect(text);
        }
    }
    true
}

fn pointers(value: &Value, at: &str, all: &mut Vec<String>) {
    all.push(at.to_owned());
    for (key, member) in value.as_object().into_iter().flatten() {
        pointers(member, &format!("{at}/{}", key.replace('~', "~0").replace('/', "~1")), all);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        pointers(item, &format!("{at}/{index}"), all);
    }
}

#[test]
fn mutated_documents_compile_or_are_refused() {
    const KEYS: &str = "$ref allOf oneOf anyOf not if items prefixItems properties required enum const type nullable pattern default \
        minimum exclusiveMaximum multipleOf maxLength additionalProperties patternProperties dependencies schema content style in name";
    let keys: Vec<&str> = KEYS.split_whitespace().collect();
    let mut files: Vec<_> = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/cases"))
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect();
    files.sort();
    let cases =
        files.iter().map(|path| serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap());
    let documents: Vec<Value> = cases.filter_map(|case| case.get("document").cloned()).collect();
    let (mut random, mut compiled) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..4000 {
        let mut document = random.choice(&documents).unwrap().clone();
        for _ in 0..random.usize(1..5) {
            let mut all = Vec::new();
            pointers(&document, "", &mut all);
            let other = random.choice(&all).unwrap();
            let odd = [
                json!(null),
                json!(true),
                json!(-1.5),
                json!(""),
                json!("é{\u{0}("),
                json!([]),
                json!({}),
                json!(["a", "a"]),
                json!("array"),
            ];
            let value = match random.u8(..5) {
                0 => document.pointer(other).unwrap().clone(),
                1 => json!({"$ref": format!("#{other}")}),
                2 => json!([{"$ref": format!("#{other}")}]),
                _ => random.choice(odd).unwrap(),
            };
            match document.pointer_mut(random.choice(&all[1..]).unwrap()).unwrap() {
                Value::Object(members) if random.u8(..4) > 0 => {
                    _ = members.insert((*random.choice(&keys).unwrap()).into(), value);
                }
                target => *target = value,
            }
        }
        compiled += usize::from(exercise(&document.to_string()));
    }
    assert!((1000..4000).contains(&compiled), "{compiled}");
}

#[test]
fn damaged_text_compiles_or_is_refused() {
    let (original, mut random) = (include_str!("../fixtures/shop.yaml"), fastrand::Rng::with_seed(4));
    let compiled = (0..600).filter(|_| {
        let mut signs: Vec<char> = original.chars().collect();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..signs.len());
            signs[at] = random
                .choice("\n\r\t {}[]:,&*!|>'\"#%é\u{0}\u{2028}\u{feff}".chars().collect::<Vec<_>>())
                .unwrap();
        }
        exercise(&signs.into_iter().collect::<String>())
    });
    assert!((1..600).contains(&compiled.count()));
}

fn chain(length: usize, link: impl Fn(&str) -> String) -> String {
    let mut text =
        document("paths: {/x: {get: {parameters: [{name: a, in: query, schema: {$ref: '#/s/0'}}]}}}\ns:");
    for number in 0..length {
        writeln!(text, "  '{number}': {}", link(&format!("{{$ref: '#/s/{}'}}", number + 1))).unwrap();
    }
    text + &format!("  '{length}': {{type: object}}")
}

#[test]
fn each_limit_gives_a_clear_refusal() {
    let mut aliases = document(&format!("a0: &a0 [{}]", "1,".repeat(3000)));
    for level in 1..4 {
        writeln!(aliases, "a{level}: &a{level} [{}]", format!("*a{},", level - 1).repeat(60)).unwrap();
    }
    for (text, message) in [
        (format!("{{\"a\": {}", "[".repeat(100_000)), "nests more than 128"),
        (document(&format!("a: {}", "[".repeat(1_000_000))), "nests more than 128"),
        (aliases, "nodes, with aliases expanded"),
        (document(&format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(200))), "MiB of text"),
        (chain(5000, str::to_owned), "references follow one another"),
        (chain(5000, |next| format!("{{properties: {{p: {next}}}}}")), "references from its operation"),
        (chain(40, |next| format!("{{allOf: [{next}, {next}]}}")), "too many schemas apply"),
    ] {
        assert_holds(&compile(&text, &[]).unwrap_err().to_string(), &["error[limit]", message]);
    }
    assert!(exercise(&chain(120, |next| format!("{{properties: {{p: {next}, q: {next}}}}}"))));
    assert!(exercise(&chain(100, |next| format!("{{type: array, items: {next}}}"))));
}
