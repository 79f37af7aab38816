//! What input schemas accept, as they are listed and as calls are checked.

use oas_mcp_runtime::{Schemas, Server};
use oas_mcp_tests::*;
use rmcp::ServerHandler;
use serde_json::{Value, json};

/// A tool whose body is the component `A`.
fn server(api: &Upstream, components: &str, form: Schemas) -> Server {
    let body = "{required: true, content: {application/json: {schema: {$ref: '#/components/schemas/A'}}}}";
    let text = document(&format!(
        "paths: {{/x: {{post: {{operationId: op, requestBody: {body}}}}}}}\ncomponents:\n  schemas: {{{components}}}"
    ));
    builder(&text.replace("$ref: ^", "$ref: '#/components/schemas/").replace('^', "'"), &[])
        .base_url(&api.url)
        .schemas(form)
        .build()
        .unwrap()
}

fn listed(server: &Server) -> Value {
    server.get_tool("op").unwrap().schema_as_json_value()
}

#[tokio::test]
async fn schemas_mean_what_their_authors_meant() {
    let api = Upstream::ok().await;
    #[rustfmt::skip]
    let table = [
        ("A: {nullable: true, allOf: [{$ref: ^B^}]}, B: {type: string}", json!([null, "a"]), json!([1.5])),
        ("A: {type: string, nullable: true, enum: [a, 2]}", json!([null, "a", "2"]), json!(["b"])),
        ("A: {oneOf: [{type: integer}, {minimum: 0}]}", json!([1, -1]), json!([-0.5])),
        ("A: {$ref: ^B^, maxLength: 1}, B: {type: string}", json!(["a"]), json!(["ab", 1.5])),
        ("A: {type: string, format: uuid}", json!(["no uuid"]), json!([1.5])),
        ("A: {type: number, multipleOf: 0.01}", json!([19.99]), json!([0.001])),
        ("A: {type: integer, maximum: 9007199254740992}", json!([9_007_199_254_740_992_u64]), json!([9_007_199_254_740_993_u64])),
        ("A: {pattern: 'a\\_\\d'}", json!(["a_1"]), json!(["a_x"])),
        ("A: {not: {pattern: '(?=a)'}}", json!(["b"]), json!([])),
        ("A: {type: string, not: {format: email}}", json!(["hello"]), json!([1.5])),
        ("A: {if: {format: email}, then: {minLength: 6}, else: {maxLength: 2}}", json!(["a", "ann@b.c"]), json!(["abcd"])),
        ("A: {type: array, prefixItems: [{type: integer}], items: false}", json!([[1]]), json!([[1, 2]])),
        ("A: {dependencies: {a: [b]}, if: {required: [c]}, then: {required: [d]}}", json!([{"a": 1, "b": 1}]), json!([{"a": 1}, {"c": 1}])),
        ("A: {properties: {id: {readOnly: true}}, dependentRequired: {a: [id, b]}}", json!([{"a": 1, "b": 1}]), json!([{"a": 1}])),
        ("A: {properties: {id: {readOnly: true}}, dependentSchemas: {a: {required: [id, b]}}}", json!([{"a": 1, "b": 1}]), json!([{"a": 1}])),
        ("A: {properties: {id: {readOnly: true}}, if: {required: [a]}, then: {allOf: [{required: [id, b]}]}}", json!([{"a": 1, "b": 1}]), json!([{"a": 1}])),
        ("A: {properties: {a: {}, b: {}}, if: {required: [a]}, then: {properties: {a: {}}, additionalProperties: false}}", json!([{"a": 1}, {"b": 1}]), json!([{"a": 1, "b": 1}])),
        ("A: {properties: {id: {readOnly: true}}, if: {required: [a]}, then: {$ref: '#/components/schemas/B'}}, B: {required: [id, b]}", json!([{"a": 1, "b": 1}]), json!([{"a": 1}])),
        ("A: {$ref: '#mark'}, B: {$anchor: mark, type: boolean}", json!([true]), json!([1])),
        ("A: {$id: 'urn:a', $defs: {n: {type: integer}}, items: {$ref: '#/$defs/n'}}", json!([[1]]), json!([[true]])),
        ("A: {$ref: 'https://x.example/b'}, B: {$id: 'https://x.example/b', type: boolean}", json!([true]), json!([1])),
        ("A: {allOf: [{$ref: ^B^}, {required: [id, n]}]}, B: {properties: {id: {readOnly: true}}}", json!([{"n": 1}]), json!([{}])),
        ("A: {allOf: [{$ref: ^B^}, {properties: {id: {readOnly: true}}}]}, B: {required: [id]}", json!([{}]), json!([])),
        ("A: {allOf: [{$ref: ^B^}, {properties: {c: {type: integer}}}]}, B: {properties: {b: {}}, additionalProperties: false}",
            json!([{"b": 1, "c": 1}]), json!([{"c": true}])),
        ("A: {required: [k], oneOf: [{$ref: ^B^}]}, B: {allOf: [{$ref: ^A^}, {required: [b]}]}", json!([{"k": 1, "b": 1}]), json!([{"k": 1}, {"b": 1}])),
        ("A: {type: object, allOf: [{$ref: ^B^}]}, B: {allOf: [{$ref: ^A^}]}", json!([{}]), json!([1])),
    ];
    for ((components, good, bad), form) in
        table.iter().flat_map(|row| [(row, Schemas::Standard), (row, Schemas::Plain)])
    {
        let server = server(&api, components, form);
        let schema = jsonschema::validator_for(&listed(&server)).unwrap();
        for (values, is_good) in [(good, true), (bad, false)] {
            for arguments in values.as_array().unwrap().iter().map(|body| json!({"body": body})) {
                assert_eq!(schema.is_valid(&arguments), is_good, "{components}: {arguments}");
                assert_eq!(
                    call(&server, "op", arguments.clone()).await.is_ok(),
                    is_good,
                    "{components}: {arguments}"
                );
            }
        }
    }
}

#[tokio::test]
async fn a_listed_schema_holds_nothing_that_a_client_refuses() {
    let properties = "a: {type: [array, 'null'], x-mcp-header: X, xml: {name: n}}, b: true, c: {pattern: '(?i)a', description: \"x\\u200by\\e\"}, d: {$ref: ^A^}";
    let components =
        format!("A: {{$id: 'urn:a', discriminator: {{propertyName: a}}, properties: {{{properties}}}}}");
    let api = Upstream::ok().await;
    let expected = json!({
        "a": {"type": ["array", "null"], "items": {}},
        "b": {},
        "c": {"description": "xy Must match the pattern (?i)a"},
        "d": {"$ref": "#/$defs/A"},
    });
    assert_eq!(
        listed(&server(&api, &components, Schemas::Standard))["$defs"],
        json!({"A": {"properties": expected}})
    );
    let plain = listed(&server(&api, &components, Schemas::Plain));
    assert!(!plain.to_string().contains('$'));
    assert_eq!(
        plain["properties"]["body"]["properties"]["a"],
        json!({"anyOf": [{"type": "array", "items": {}}, {"type": "null"}]})
    );
}

#[tokio::test]
async fn a_dense_graph_is_listed_in_part_and_checked_in_full() {
    let name = |number: usize| if number == 0 { "A".to_owned() } else { format!("N{number}") };
    let node = |number: usize| {
        let links: Vec<String> =
            (1..=8).map(|step| format!("p{step}: {{$ref: ^{}^}}", name((number * 8 + step) % 300))).collect();
        format!(
            "{}: {{type: object, properties: {{n: {{type: integer}}, {}}}}}",
            name(number),
            links.join(", ")
        )
    };
    let api = Upstream::ok().await;
    for form in [Schemas::Standard, Schemas::Plain] {
        let server = server(&api, &(0..300).map(node).collect::<Vec<_>>().join(", "), form);
        let text = listed(&server).to_string();
        assert!(text.len() <= 16_000 && text.contains("not listed"));
        let deep = |n: Value| json!({"body": (0..9).fold(json!({"n": n}), |inner, _| json!({"p3": inner}))});
        assert!(jsonschema::is_valid(&listed(&server), &deep(json!(true))));
        assert_holds(&refusal(&server, "op", deep(json!(true))).await, &["p3.n` must be an integer"]);
        call(&server, "op", deep(json!("5"))).await.unwrap();
        assert_holds(api.last().text(), &[r#"{"n":5}"#]);
    }
}
