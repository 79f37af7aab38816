//! The acceptance cases: each a small document, a call through rmcp's client, and the right outcome.

use std::fs;
use std::path::Path;

use base64::prelude::*;
use oas_mcp_build::front::{Options, Source};
use oas_mcp_runtime::ServerBuilder;
use oas_mcp_tests::*;
use serde_json::{Value, json};

#[tokio::test]
async fn every_case_passes() {
    let paths: Vec<_> = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("cases")).unwrap().collect();
    assert!(paths.len() >= 75);
    for path in paths.into_iter().map(|entry| entry.unwrap().path()) {
        println!("{}", path.display());
        run(&serde_json::from_slice(&fs::read(path).unwrap()).unwrap()).await;
    }
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &str)> {
    value.as_object().into_iter().flatten().map(|(name, text)| (name, text.as_str().unwrap()))
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn content(of: &Value) -> Option<Vec<u8>> {
    (of.get("json").map(|json| json.to_string().into()))
        .or(of["text"].as_str().map(Vec::from))
        .or(of["base64"].as_str().map(|text| BASE64_STANDARD.decode(text).unwrap()))
}

fn assert_content(wanted: &Value, bytes: &[u8]) {
    match wanted.get("json") {
        Some(json) => assert_eq!(&serde_json::from_slice::<Value>(bytes).unwrap(), json),
        None => content(wanted).into_iter().for_each(|wanted| assert_eq!(bytes, wanted)),
    }
}

async fn run(case: &Value) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in members(&case["files"]) {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), text).unwrap();
    }
    let path = folder.path().join("openapi");
    fs::write(
        &path,
        case["document_yaml"].as_str().map_or_else(|| case["document"].to_string(), String::from),
    )
    .unwrap();
    let table = compile_source(Source::File(path), Options::default(), &[]).unwrap().table();

    let reply = case.get("upstream").cloned().unwrap_or(json!({"json": {"ok": true}}));
    let answer = Answer::status(reply["status"].as_u64().unwrap_or(200).try_into().unwrap());
    let answer = members(&reply["headers"]).fold(answer, |answer, (name, value)| answer.header(name, value));
    let api = Upstream::always(answer.body("application/json", content(&reply).unwrap_or_default())).await;
    let base_url = format!("{}{}", api.url, case["base_path"].as_str().unwrap_or_default());
    let client =
        connect(ServerBuilder::new(Box::leak(Box::new(table))).base_url(base_url).build().unwrap()).await;

    let expect = &case["expect"];
    let schema =
        jsonschema::validator_for(&client.list_all_tools().await.unwrap()[0].schema_as_json_value()).unwrap();
    for value in items(&expect["schema_accepts"]) {
        assert!(schema.is_valid(value), "{value}");
    }
    for value in items(&expect["schema_rejects"]) {
        assert!(!schema.is_valid(value), "{value}");
    }

    let result = client.call_tool(request("op", case["arguments"].clone())).await.unwrap();
    let (text, blocks) = (text_of(&result), json!(result.content));
    assert_eq!(result.is_error, expect["is_error"].as_bool().or(result.is_error), "{text}");
    for part in items(&expect["text_contains"]) {
        assert_holds(&text, &[part.as_str().unwrap()]);
    }
    for part in items(&expect["text_lacks"]) {
        assert!(!text.contains(part.as_str().unwrap()));
    }
    assert_eq!(&blocks[0]["type"], expect.get("content_type").unwrap_or(&blocks[0]["type"]));
    if let Some(json) = expect.get("result_json") {
        assert_content(&json!({"json": json}), blocks[0]["text"].as_str().unwrap().as_bytes());
    }
    assert_eq!(api.seen().len(), usize::from(expect["no_request"] != true));
    if let Some(wanted) = expect.get("request") {
        assert_request(wanted, api.last()).await;
    }
}

async fn assert_request(wanted: &Value, seen: Seen) {
    let content_type = seen.header("content-type").unwrap_or_default();
    for (key, got) in [
        ("method", &*seen.method),
        ("target", &seen.target),
        ("media_type", content_type.split(';').next().unwrap()),
    ] {
        assert_eq!(got, wanted[key].as_str().unwrap_or(got));
    }
    members(&wanted["headers"]).for_each(|(name, value)| assert_eq!(seen.header(name), Some(value)));
    for name in items(&wanted["absent_headers"]) {
        assert_eq!(seen.header(name.as_str().unwrap()), None);
    }
    assert!(wanted["empty"] != true || seen.body.is_empty());
    assert_content(wanted, &seen.body);
    if let Some(form) = wanted.get("form") {
        assert_eq!(&json!(url::form_urlencoded::parse(&seen.body).collect::<Vec<_>>()), form);
    }
    if let Some(parts) = wanted["parts"].as_array() {
        let body = futures_util::stream::iter([Ok::<_, std::io::Error>(seen.body.clone())]);
        let mut multipart = multer::Multipart::new(body, multer::parse_boundary(content_type).unwrap());
        let mut left: Vec<&Value> = parts.iter().collect();
        while let Some(part) = multipart.next_field().await.unwrap() {
            // Files go last, so only the parts of one name keep the case's order.
            let wanted =
                left.remove(left.iter().position(|wanted| wanted["name"].as_str() == part.name()).unwrap());
            for (key, got) in [
                ("name", part.name()),
                ("filename", part.file_name()),
                ("content_type", part.content_type().map(AsRef::as_ref)),
            ] {
                assert_eq!(got, wanted[key].as_str().or(got));
            }
            assert_content(wanted, &part.bytes().await.unwrap());
        }
        assert!(left.is_empty());
    }
}
