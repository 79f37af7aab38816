//! The bytes that arguments become.

use iri_string::spec::UriSpec;
use iri_string::template::UriTemplateStr;
use iri_string::template::simple_context::{SimpleContext, Value as Variable};
use oas_mcp_runtime::Server;
use oas_mcp_tests::*;
use serde_json::{Value, json};

fn server(api: &Upstream, paths: &str) -> Server {
    builder(&document(&format!("paths:\n  {paths}")), &[]).base_url(&api.url).build().unwrap()
}

fn styled(api: &Upstream, location: &str, style: &str, explode: bool) -> Server {
    let path = if location == "path" { "/x{color}" } else { "/x" };
    let parameter =
        format!("{{name: color, in: {location}, style: {style}, explode: {explode}, schema: {{}}}}");
    server(api, &format!("{path}: {{get: {{operationId: op, parameters: [{parameter}]}}}}"))
}

#[tokio::test]
async fn the_style_examples_of_the_specification_hold() {
    let values = [json!("blue"), json!(["blue", "black", "brown"]), json!({"R": 100, "G": 200, "B": 150})];
    #[rustfmt::skip]
    let table = [
        ("path", "matrix", false, [";color=blue", ";color=blue,black,brown", ";color=R,100,G,200,B,150"]),
        ("path", "matrix", true, [";color=blue", ";color=blue;color=black;color=brown", ";R=100;G=200;B=150"]),
        ("path", "label", false, [".blue", ".blue,black,brown", ".R,100,G,200,B,150"]),
        ("path", "label", true, [".blue", ".blue.black.brown", ".R=100.G=200.B=150"]),
        ("path", "simple", false, ["blue", "blue,black,brown", "R,100,G,200,B,150"]),
        ("path", "simple", true, ["blue", "blue,black,brown", "R=100,G=200,B=150"]),
        ("header", "simple", false, ["blue", "blue,black,brown", "R,100,G,200,B,150"]),
        ("header", "simple", true, ["blue", "blue,black,brown", "R=100,G=200,B=150"]),
        ("query", "form", false, ["?color=blue", "?color=blue,black,brown", "?color=R,100,G,200,B,150"]),
        ("query", "form", true, ["?color=blue", "?color=blue&color=black&color=brown", "?R=100&G=200&B=150"]),
        ("query", "spaceDelimited", false, ["", "?color=blue%20black%20brown", "?color=R%20100%20G%20200%20B%20150"]),
        ("query", "pipeDelimited", false, ["", "?color=blue%7Cblack%7Cbrown", "?color=R%7C100%7CG%7C200%7CB%7C150"]),
        ("query", "deepObject", true, ["", "", "?color%5BR%5D=100&color%5BG%5D=200&color%5BB%5D=150"]),
        ("cookie", "cookie", false, ["color=blue", "color=blue,black,brown", "color=R,100,G,200,B,150"]),
        ("cookie", "cookie", true, ["color=blue", "color=blue; color=black; color=brown", "R=100; G=200; B=150"]),
    ];
    let api = Upstream::ok().await;
    for (location, style, explode, expected) in table {
        let server = styled(&api, location, style, explode);
        for (value, expected) in values.iter().zip(expected).filter(|(_, expected)| !expected.is_empty()) {
            call(&server, "op", json!({"color": value})).await.unwrap();
            let seen = api.last();
            assert_eq!(seen.header("color").or(seen.header("cookie")).unwrap_or(&seen.target[2..]), expected);
        }
    }
}

fn random_text(random: &mut fastrand::Rng) -> String {
    let signs: Vec<char> = "ab1 -_~%&=+/?#[]{},;:@!$'()*|\"<>\\\n\0é€😀".chars().collect();
    (0..random.usize(1..6)).map(|_| signs[random.usize(..signs.len())]).collect()
}

#[tokio::test]
async fn random_values_expand_as_an_independent_rfc_6570_library_does_and_decode_back() {
    let (api, mut random) = (Upstream::ok().await, fastrand::Rng::with_seed(6570));
    for (location, style, operator) in
        [("path", "simple", ""), ("path", "label", "."), ("path", "matrix", ";"), ("query", "form", "?")]
    {
        for explode in [false, true] {
            let server = styled(&api, location, style, explode);
            let template = format!("/x{{{operator}color{}}}", if explode { "*" } else { "" });
            for _ in 0..40 {
                let texts: Vec<String> =
                    (0..3).map(|at| format!("{at}{}", random_text(&mut random))).collect();
                let members: Vec<_> =
                    texts.iter().map(|name| (name.clone(), random_text(&mut random))).collect();
                let named =
                    |texts: &[String]| texts.iter().map(|text| ("color".to_owned(), text.clone())).collect();
                let (value, variable, pairs): (Value, _, Vec<_>) = match random.u8(..3) {
                    0 => (json!(texts[0]), Variable::String(texts[0].clone()), named(&texts[..1])),
                    1 => (json!(texts), Variable::List(texts.clone()), named(&texts)),
                    _ => (members.iter().cloned().collect(), Variable::Assoc(members.clone()), members),
                };
                call(&server, "op", json!({"color": value})).await.unwrap();
                let (target, mut context) = (api.last().target, SimpleContext::new());
                context.insert("color", variable);
                assert_eq!(
                    target,
                    UriTemplateStr::new(&template)
                        .unwrap()
                        .expand::<UriSpec, _>(&context)
                        .unwrap()
                        .to_string()
                );
                if location == "query" && explode {
                    assert_eq!(
                        url::form_urlencoded::parse(&target.as_bytes()[3..]).into_owned().collect::<Vec<_>>(),
                        pairs
                    );
                }
            }
        }
    }
}

#[tokio::test]
async fn queries_come_from_keys_constants_and_whole_querystrings() {
    let api = Upstream::ok().await;
    let whole = |media: &str| {
        format!(
            "/q: {{get: {{operationId: op, parameters: [{{name: q, in: querystring, content: {{{media}: {{}}}}}}]}}}}"
        )
    };
    let version = "{name: v, in: query, required: true, schema: {enum: ['2.1']}}";
    for (paths, arguments, target) in [
        (
            whole("application/x-www-form-urlencoded"),
            json!({"q": {"a": "x y", "b": [1, 2]}}),
            "/q?a=x%20y&b=1&b=2",
        ),
        (whole("application/json"), json!({"q": {"a": 1}}), "/q?%7B%22a%22%3A1%7D"),
        (
            format!("/q?beta=true: {{get: {{operationId: op, parameters: [{version}]}}}}"),
            json!({}),
            "/q?beta=true&v=2.1",
        ),
        (
            "/q: {get: {operationId: op, parameters: [{name: a, in: query, schema: {}}]}}".into(),
            json!({"a": []}),
            "/q",
        ),
        (
            "/q: {get: {operationId: op, parameters: [{name: a, in: query, schema: {}}]}}".into(),
            json!({"a": 1e21}),
            "/q?a=1000000000000000000000",
        ),
        ("'/a b/{id}': {get: {operationId: op}}".into(), json!({"id": 4}), "/a%20b/4"),
    ] {
        call(&server(&api, &paths), "op", arguments).await.unwrap();
        assert_eq!(api.last().target, target);
    }
}

#[tokio::test]
async fn a_file_name_cannot_add_a_header_or_a_part() {
    let api = Upstream::ok().await;
    let schema = "{properties: {f: {type: array, items: {type: string, format: binary}}}}";
    let server = server(
        &api,
        &format!(
            "/u: {{post: {{operationId: op, requestBody: {{content: {{multipart/form-data: {{schema: {schema}}}}}}}}}}}"
        ),
    );
    call(&server, "op", json!({"body": {"f": [{"text": "1", "filename": "a\"\r\nX: y"}, {"base64": "Mg"}]}}))
        .await
        .unwrap();
    assert_holds(
        api.last().text(),
        &[
            "filename=\"a%22%0D%0AX: y\"\r\n",
            "filename=\"f\"\r\nContent-Type: application/octet-stream\r\n\r\n2\r\n",
        ],
    );
    for file in [
        json!({"text": "1", "content_type": "a/b\r\nX: y"}),
        json!({"base64": "*"}),
        json!({}),
        json!({"path": "/etc/hosts"}),
    ] {
        assert_holds(
            &refusal(&server, "op", json!({"body": {"f": [file]}})).await,
            &["Nothing was sent", "body.f"],
        );
    }
    assert_eq!(api.seen().len(), 1);
}

#[tokio::test]
async fn integers_are_sent_as_integers_or_not_at_all() {
    let api = Upstream::ok().await;
    let schema = "{properties: {n: {type: integer}, x: {type: number}}}";
    let server = server(
        &api,
        &format!(
            "/n: {{post: {{operationId: op, requestBody: {{content: {{application/json: {{schema: {schema}}}}}}}}}}}"
        ),
    );
    call(&server, "op", json!({"body": {"n": 7.0, "x": 2.0}})).await.unwrap();
    assert_eq!(api.last().text(), r#"{"n":7,"x":2.0}"#);
    assert_holds(
        &refusal(&server, "op", json!({"body": {"n": "123456789012345678901234"}})).await,
        &["`body.n` is too large"],
    );
    call(&server, "op", json!({})).await.unwrap();
    assert_eq!(api.last().header("content-length"), Some("0"));
}

#[tokio::test]
async fn quirks_of_real_documents_send_what_their_authors_meant() {
    let api = Upstream::ok().await;
    let text = document(
        "
security: [{sid: []}]
components: {securitySchemes: {sid: {type: apiKey, in: cookie, name: sid}}}
paths:
  /a/:id:
    post:
      operationId: op
      parameters:
        - {name: id, in: path}
        - {name: v, in: query, required: true, schema: {type: string, enum: [2.10]}}
        - {name: e, in: query, schema: {type: array, items: {type: string, enum: [+1, TRUE, x, NULL]}}}
        - {name: port, in: query, schema: {type: string, format: int-or-string}}
        - {name: n, in: query, schema: {type: number}}
        - {name: o, in: cookie, schema: {type: object}}
      requestBody:
        content:
          multipart/related; type=x:
            schema: {properties: {file: {format: binary}, note: {type: string}}}
            encoding: {note: {contentType: text/plain; charset=iso-8859-1}}",
    );
    let credentials = oas_mcp_runtime::Credentials::new().scheme("sid", "real");
    let server = builder(&text, &[]).base_url(&api.url).credentials(credentials).build().unwrap();
    let body = json!({"file": {"text": "F"}, "note": "é"});
    call(&server, "op", json!({"id": 1, "e": ["+1", "TRUE", "NULL"], "port": 80, "n": "0.10", "o": {"sid": "fake", "a": 1}, "body": body})).await.unwrap();
    let seen = api.last();
    assert_eq!(
        (&*seen.target, seen.header("cookie")),
        ("/a/1?v=2.10&e=%2B1&e=TRUE&e=NULL&port=80&n=0.1", Some("a=1; sid=real"))
    );
    assert_holds(seen.header("content-type").unwrap(), &["multipart/related; type=x; boundary="]);
    assert_eq!(
        seen.body.iter().filter(|byte| matches!(byte, 0xE9 | b'F')).collect::<Vec<_>>(),
        [&0xE9, &b'F']
    );
    assert_holds(
        &refusal(&server, "op", json!({"id": 1, "n": "12345678901234567.89"})).await,
        &["more digits"],
    );
}

#[tokio::test]
async fn a_field_that_is_labelled_xml_never_holds_json() {
    let api = Upstream::ok().await;
    let schema =
        "{properties: {one: {properties: {n: {}}}, many: {type: array, items: {type: object}}, any: {}}}";
    let encoding =
        "{one: {contentType: application/xml}, many: {contentType: text/xml}, any: {contentType: text/xml}}";
    for (media_type, sent) in [
        ("multipart/form-data", ["application/xml\r\n\r\n<n/>\r\n", "text/xml\r\n\r\n<m/>\r\n"]),
        ("application/x-www-form-urlencoded", ["one=%3Cn%2F%3E", "many=%3Cm%2F%3E"]),
    ] {
        let content = format!("{{{media_type}: {{schema: {schema}, encoding: {encoding}}}}}");
        let server =
            server(&api, &format!("/x: {{post: {{operationId: op, requestBody: {{content: {content}}}}}}}"));
        call(&server, "op", json!({"body": {"one": "<n/>", "many": ["<m/>"]}})).await.unwrap();
        assert_holds(api.last().text(), &sent);
        for (name, fault) in [("one", "`body.one` must be a string"), ("any", "`body.any` is sent as XML")] {
            assert_holds(&refusal(&server, "op", json!({"body": {name: {"n": 1}}})).await, &[fault]);
        }
    }
}

#[tokio::test]
async fn only_the_structures_of_an_xml_field_become_strings() {
    const FORM: &str = "application/x-www-form-urlencoded";
    const PARTS: &str = "multipart/form-data";
    let (object, xml) = (json!({"type": "object"}), json!({"contentType": "application/xml"}));
    let list = json!({"type": "array", "items": object, "minItems": 1, "maxItems": 2});
    let encoded = |schema: &Value, encoding: Value| json!({"schema": {"properties": {"f": schema}}, "encoding": {"f": encoding}});
    let field = |schema: Value| encoded(&schema, xml.clone());
    let (part, items) = ("application/xml\r\n\r\n<a/>\r\n", json!({"type": "array", "items": object}));
    let api = Upstream::ok().await;
    for (media_type, content, body, wanted) in [
        (PARTS, field(json!({"anyOf": [list, {"type": "null"}]})), json!({"f": ["<a/>"]}), Ok(part)),
        (PARTS, field(json!({"oneOf": [object, list]})), json!({"f": ["<a/>", "<b/>"]}), Ok(part)),
        (PARTS, field(json!({"type": "array", "items": list})), json!({"f": ["<a/>"]}), Ok(part)),
        (PARTS, field(list.clone()), json!({"f": []}), Err("`body.f` must have at least 1 item")),
        (PARTS, field(list.clone()), json!({"f": ["a", "b", "c"]}), Err("must have at most 2 items")),
        (
            PARTS,
            field(json!({"oneOf": [{"type": "string", "format": "binary"}, object]})),
            json!({"f": {"text": "<a/>", "filename": "a.xml"}}),
            Ok("filename=\"a.xml\""),
        ),
        (
            PARTS,
            encoded(&object, json!({"contentType": "application/*+xml"})),
            json!({"f": "<a/>"}),
            Ok(part),
        ),
        (
            PARTS,
            json!({"schema": {"additionalProperties": object}, "encoding": {"f": xml}}),
            json!({"f": "<a/>", "g": {}}),
            Ok(part),
        ),
        (FORM, field(json!({"type": ["object", "null"]})), json!({"f": null}), Ok("f=")),
        (
            FORM,
            encoded(&object, json!({"contentType": "text/xml", "style": "deepObject", "explode": true})),
            json!({"f": {"n": 1}}),
            Ok("f%5Bn%5D=1"),
        ),
        ("multipart/mixed", json!({"schema": items, "itemEncoding": xml}), json!(["<a/>"]), Ok(part)),
        ("multipart/mixed", json!({"schema": items, "prefixEncoding": [xml]}), json!(["<a/>", {}]), Ok(part)),
        (
            "multipart/mixed",
            json!({"schema": {"type": "array"}, "itemEncoding": xml}),
            json!(["<a/>", {"n": 1}]),
            Err("`body[1]` is sent as XML"),
        ),
    ] {
        let operation = json!({"operationId": "op", "requestBody": {"content": {media_type: content}}});
        let server = server(&api, &format!("/x: {{post: {operation}}}"));
        match wanted {
            Ok(sent) => {
                call(&server, "op", json!({"body": body})).await.unwrap();
                assert_holds(api.last().text(), &[sent]);
            }
            Err(fault) => assert_holds(&refusal(&server, "op", json!({"body": body})).await, &[fault]),
        }
    }

    let parameter = json!({"name": "q", "in": "querystring", "content": {FORM: field(object.clone())}});
    let server = server(&api, &format!("/x: {{get: {{operationId: op, parameters: [{parameter}]}}}}"));
    call(&server, "op", json!({"q": {"f": "<a/>"}})).await.unwrap();
    assert_eq!(api.targets().last().unwrap(), "/x?f=%3Ca%2F%3E");
}

#[tokio::test]
async fn a_part_that_is_declared_again_without_a_type_keeps_its_type() {
    let api = Upstream::ok().await;
    let typed = "{properties: {tags: {type: array, items: {type: string}}}}";
    let schema = format!("{{allOf: [{typed}, {{properties: {{tags: {{maxItems: 1}}}}}}]}}");
    let body = format!("{{content: {{multipart/form-data: {{schema: {schema}}}}}}}");
    let server = server(&api, &format!("/x: {{post: {{operationId: op, requestBody: {body}}}}}"));
    call(&server, "op", json!({"body": {"tags": ["a"]}})).await.unwrap();
    assert_holds(api.last().text(), &["name=\"tags\"\r\n\r\na\r\n"]);
    assert_holds(&refusal(&server, "op", json!({"body": {"tags": ["a", "b"]}})).await, &["at most 1 item"]);
}
