//! The argument checker, beside an independent validator, and on schemas that could make it slow or deep.

use fastrand::Rng;
use oas_mcp_runtime::{FailureKind, Server, ServerBuilder, Table};
use oas_mcp_tests::*;
use serde_json::{Map, Value, json};

const NAMES: [&str; 4] = ["a", "b", "ab", "c"];

/// A tool whose body is `a`. Its schemas may refer to `#/s/a` and `#/s/b`.
fn compiled(api: &Upstream, a: &Value, b: &Value) -> (Server, &'static Table) {
    let body = json!({"required": true, "content": {"application/json": {"schema": {"$ref": "#/s/a"}}}});
    let paths = json!({"/x": {"post": {"operationId": "op", "requestBody": body}}});
    let text = document(&format!("paths: {paths}\ns: {}", json!({"a": a, "b": b})));
    let table = Box::leak(Box::new(compile(&text, &[]).unwrap().table()));
    (ServerBuilder::new(table).base_url(&api.url).build().unwrap(), table)
}

/// Does the same with the schemas as they are written. The compiler would leave out a condition that is recursive.
fn unlowered(api: &Upstream, a: &Value, b: &Value) -> Server {
    let mut table = *compiled(api, &json!({"items": {"$ref": "#/s/b"}}), &json!({})).1;
    let mut definitions = table.definitions.to_vec();
    for (definition, schema) in definitions.iter_mut().zip([a, b]) {
        definition.schema = schema.to_string().replace("#/s/", "#/$defs/s_").leak();
    }
    table.definitions = definitions.leak();
    ServerBuilder::new(Box::leak(Box::new(table))).base_url(&api.url).build().unwrap()
}

fn oracle(table: &Table) -> jsonschema::Validator {
    let parse = |text| serde_json::from_str::<Value>(text).unwrap();
    let mut schema = parse(table.tools[0].schema);
    schema["$defs"] = table.definitions.iter().map(|each| (each.name, parse(each.schema))).collect();
    jsonschema::draft202012::new(&schema).unwrap()
}

async fn is_sent(server: &Server, body: &Value) -> bool {
    let outcome = call(server, "op", json!({"body": body})).await;
    outcome.inspect_err(|failure| assert_eq!(failure.kind(), FailureKind::Arguments, "{failure}")).is_ok()
}

fn number(random: &mut Rng) -> Value {
    let all = json!([0, 1, 2, 3, -1, 6, 1.0, -0.0, 0.5, 1.5, 0.01, 19.99, 0.075]);
    random.choice(all.as_array().unwrap()).unwrap().clone()
}

/// No string holds JSON, which the checker would convert.
fn value(random: &mut Rng, depth: u8) -> Value {
    match random.u8(..if depth == 0 { 4 } else { 9 }) {
        0 => random.choice([Value::Null, true.into(), false.into()]).unwrap(),
        1 | 2 => number(random),
        3 => random.choice(["", "a", "ab", "b7", "é😀", "a\n"]).unwrap().into(),
        4 | 5 => (0..random.u8(..4)).map(|_| value(random, depth - 1)).collect(),
        _ => (0..random.u8(..4)).map(|_| (random.choice(NAMES).unwrap(), value(random, depth - 1))).collect(),
    }
}

fn schema(random: &mut Rng, depth: u8) -> Value {
    const TYPES: [&str; 7] = ["string", "integer", "number", "boolean", "object", "array", "null"];
    const LEAVES: &str = "type type enum const minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength \
        maxLength minItems maxItems minProperties maxProperties minContains maxContains pattern required uniqueItems \
        dependentRequired $ref";
    const BRANCHES: &str = "properties properties patternProperties additionalProperties propertyNames dependentSchemas \
        unevaluatedProperties unevaluatedProperties items prefixItems contains unevaluatedItems allOf anyOf anyOf not \
        if if then else";
    const PATTERNS: [&str; 5] = ["^a", "b$", "^.{2}$", r"\d", r"^\w+$"];
    if random.u8(..8) == 0 {
        return random.bool().into();
    }
    let mut keywords = Map::new();
    for _ in 0..random.u8(1..=depth + 2) {
        let keys = if depth > 0 && random.u8(..3) > 0 { BRANCHES } else { LEAVES };
        let key = random.choice(keys.split_whitespace().collect::<Vec<_>>()).unwrap();
        let (name, pattern) = (random.choice(NAMES).unwrap(), random.choice(PATTERNS).unwrap());
        let member = match key {
            "type" => json!([random.choice(TYPES), random.choice(TYPES)]),
            "enum" => (0..4).map(|_| value(random, 1)).collect(),
            "const" => value(random, 1),
            "pattern" => pattern.into(),
            "required" => json!([name]),
            "uniqueItems" => true.into(),
            "dependentRequired" => json!({name: [random.choice(NAMES)]}),
            "$ref" => random.choice(["#/s/a", "#/s/b"]).into(),
            "properties" | "dependentSchemas" => {
                json!({name: schema(random, depth - 1), random.choice(NAMES).unwrap(): schema(random, depth - 1)})
            }
            "patternProperties" => json!({pattern: schema(random, depth - 1)}),
            "prefixItems" | "allOf" | "anyOf" => {
                (0..random.u8(1..3)).map(|_| schema(random, depth - 1)).collect()
            }
            _ if keys == BRANCHES => schema(random, depth - 1),
            _ if key.ends_with("imum") || key == "multipleOf" => number(random),
            _ => random.u8(..3).into(),
        };
        keywords.insert(key.into(), member);
    }
    keywords.into()
}

#[tokio::test]
async fn it_agrees_with_another_validator() {
    let (api, mut random, mut verdicts) = (Upstream::ok().await, Rng::with_seed(8), [0; 2]);
    for _ in 0..600 {
        // Inside `allOf`, since a schema that only refers to itself does not compile.
        let [a, b] = [3, 2].map(|depth| json!({"allOf": [schema(&mut random, depth)]}));
        let (server, table) = compiled(&api, &a, &b);
        let oracle = oracle(table);
        for body in (0..25).map(|_| value(&mut random, 2)) {
            let is_valid = oracle.is_valid(&json!({"body": body}));
            let was_sent = is_sent(&server, &body).await;
            // An integer may have become the string that the schema wants.
            let was_mended = was_sent && !is_valid && {
                let sent: Value = serde_json::from_str(api.last().text()).unwrap();
                oracle.is_valid(&json!({"body": sent}))
            };
            assert_eq!(was_sent && !was_mended, is_valid, "{body}\n{:#?}", table.definitions);
            verdicts[usize::from(is_valid)] += 1;
        }
    }
    assert!(verdicts.iter().all(|count| *count > 4000), "{verdicts:?}");
}

#[tokio::test]
async fn numbers_are_compared_exactly() {
    let api = Upstream::ok().await;
    let two_53 = 1_u64 << 53;
    for (schema, good, bad) in [
        (json!({"exclusiveMinimum": 9.007_199_254_740_992e15}), json!(two_53 + 1), json!(two_53)),
        (json!({"exclusiveMaximum": 1.844_674_407_370_955_2e19}), json!(u64::MAX), json!(1e300)),
        (json!({"minimum": i64::MIN + 1}), json!(u64::MAX), json!(i64::MIN)),
        (json!({"enum": [two_53 + 1, 2.0]}), json!(2), json!(two_53)),
        (json!({"multipleOf": 3}), json!(u64::MAX), json!(u64::MAX - 1)),
        (json!({"multipleOf": 0.01}), json!(0.07), json!(1e-300)),
        (json!({"multipleOf": 7e-300}), json!(1.4e300), json!(1e300)),
        (json!({"multipleOf": 1e300}), json!(0), json!(5)),
        (
            json!({"uniqueItems": true}),
            json!([two_53, two_53 + 1]),
            json!([{"a": 1, "b": 0}, {"b": -0.0, "a": 1.0}]),
        ),
    ] {
        let server = compiled(&api, &schema, &json!({})).0;
        assert!(is_sent(&server, &good).await && !is_sent(&server, &bad).await, "{schema}");
    }
}

#[tokio::test]
async fn each_fault_says_what_is_wanted() {
    let api = Upstream::ok().await;
    let (cat, dog) =
        (json!({"kind": {"const": "cat"}}), json!({"kind": {"const": "dog"}, "age": {"minimum": 0}}));
    #[rustfmt::skip]
    let table = [
        (json!({"maxLength": 1}), json!("é😀"), "`body` must have at most 1 character"),
        (json!({"minItems": 2}), json!([1]), "`body` must have at least 2 items"),
        (json!({"minProperties": 1}), json!({}), "`body` must have at least 1 member"),
        (json!({"items": {"multipleOf": 5}}), json!([5, 6]), "`body[1]` must be a multiple of 5"),
        (json!({"uniqueItems": true}), json!([1, 1]), "`body` must not hold the same item twice"),
        (json!({"dependentRequired": {"a": ["b"]}}), json!({"a": 1}), "`body.b` is required when `a` is given"),
        (json!({"propertyNames": {"maxLength": 1}}), json!({"ab": 1}), "`body.ab` has a name that must have at most 1 character"),
        (json!({"properties": {"a": false}}), json!({"a": 1}), "`body.a` must be left out"),
        (json!({"not": {"required": ["a", "b"]}}), json!({"a": 1, "b": 1}), "`body` must not have `a` together with `b`"),
        (json!({"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}), json!({}), "`body` needs one of `a`, `b`"),
        (json!({"anyOf": [{"anyOf": [{"required": ["a"]}, {"required": ["b"]}], "minProperties": 0},
            {"anyOf": [{"required": ["c"]}, {"required": ["d"]}], "minProperties": 0}]}),
            json!({}), "`body` needs one of `a`, `b`, `c`, `d`"),
        (json!({"propertyNames": false}), json!({"a": 1}), "`body.a` must be left out"),
        (json!({"patternProperties": {"^x-": {}}, "additionalProperties": false}), json!({"a": 1}),
            "`body.a` is not a known name; the known ones are those that match ^x-"),
        (json!({"anyOf": [{"anyOf": [{"type": "string", "enum": ["a"]}, {"type": "integer"}]}, {"type": "boolean"}]}),
            json!([]), "`body` must be one of \"a\", an integer, a boolean"),
        (json!({"contains": {"const": 1}}), json!([2]), "`body` must have at least 1 item of the kind that its schema's `contains` describes"),
        (json!({"anyOf": [{"properties": cat}, {"properties": dog}], "unevaluatedProperties": false}),
            json!({"kind": "dog", "age": -1}), "`body.age` must be at least 0"),
    ];
    for (schema, body, fault) in table {
        let message = refusal(&compiled(&api, &schema, &json!({})).0, "op", json!({"body": body})).await;
        assert_eq!(message.split("\n- ").skip(1).collect::<Vec<_>>(), [fault]);
    }
}

fn nested(depth: usize, innermost: Value) -> Value {
    json!({"body": (0..depth).fold(innermost, |inner, _| json!({"p": inner}))})
}

/// Tried afresh in each branch, the innermost value would be judged 2^70 times.
#[tokio::test]
async fn branches_that_lead_to_one_part_judge_it_once() {
    let api = Upstream::ok().await;
    let branch = json!({"type": "object", "properties": {"p": {"$ref": "#/s/a"}}});
    for key in ["anyOf", "allOf"] {
        let schema = json!({key: [{"$ref": "#/s/b"}, branch], "unevaluatedProperties": false});
        let server = compiled(&api, &schema, &branch).0;
        call(&server, "op", nested(70, json!({}))).await.unwrap();
        assert_holds(&refusal(&server, "op", nested(70, json!(1))).await, &["p.p` must be", "an object"]);
    }
}

#[tokio::test]
async fn what_is_too_deep_to_judge_is_refused_even_under_not() {
    let api = Upstream::ok().await;
    let link = json!({"properties": {"p": {"$ref": "#/s/b"}}, "type": "object"});
    let tall = (0..30).fold(link, |inner, _| json!({"anyOf": [inner]}));
    for (schema, innermost) in
        [(json!({"$ref": "#/s/b"}), json!({})), (json!({"not": {"$ref": "#/s/b"}}), json!(1))]
    {
        let server = unlowered(&api, &schema, &tall);
        call(&server, "op", nested(8, innermost)).await.unwrap();
        assert_holds(
            &refusal(&server, "op", nested(100, json!({}))).await,
            &["nests too deeply to be checked"],
        );
    }
    let server = compiled(&api, &json!({"$ref": "#/s/b"}), &tall).0;
    for (depth, fault) in [(3, "p.p` must be an object"), (8, "p.p` fits none of the forms")] {
        assert_holds(&refusal(&server, "op", nested(depth, json!(1))).await, &[fault]);
    }
}

#[tokio::test]
async fn the_last_of_many_faults_is_explained_as_the_first_is() {
    let api = Upstream::ok().await;
    let properties = json!({"p": {"$ref": "#/s/b"}, "n": {"type": "integer"}});
    let node = json!({"anyOf": [{"type": "object", "properties": properties}, {"type": "string"}]});
    let server = compiled(&api, &json!({"items": {"$ref": "#/s/b"}}), &node).0;
    let item = nested(10, json!({"n": []}))["body"].take();
    let message = refusal(&server, "op", json!({"body": vec![item; 20]})).await;
    assert_eq!(message.matches("p.n` must be an integer").count(), 20, "{message}");
}

/// Windows gives a program's main thread 1 MiB, and its frames are larger than those of other systems.
#[test]
fn the_deepest_arguments_fit_a_small_stack() {
    let own = json!({"$ref": "#/s/a"});
    let closed = |inner: Value| json!({"unevaluatedProperties": false, "anyOf": [inner]});
    let shapes = [
        closed(closed(json!({"type": "object", "properties": {"p": own}}))),
        json!({"type": "object", "patternProperties": {"p": {"if": own, "else": false}}}),
        (0..30)
            .fold(json!({"type": "object", "properties": {"p": own}}), |inner, _| json!({"anyOf": [inner]})),
    ];
    let work = async move {
        let api = Upstream::ok().await;
        for shape in shapes {
            let server = unlowered(&api, &shape, &json!({}));
            for depth in [9, 60, 78, 105, 125] {
                assert!(!is_sent(&server, &nested(depth, json!(1))["body"]).await);
            }
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let thread = std::thread::Builder::new().stack_size(800 << 10).spawn(move || runtime.block_on(work));
    thread.unwrap().join().unwrap();
}

#[test]
fn a_keyword_that_it_does_not_know_is_never_passed_over() {
    static TABLE: Table = Table {
        tools: &[oas_mcp_runtime::Tool {
            name: "op",
            schema: r#"{"properties": {"a": {"oneOf": [true]}}}"#,
            ..oas_mcp_runtime::Tool::DEFAULT
        }],
        ..Table::EMPTY
    };
    let failures = oas_mcp_runtime::__private::build_validators(&TABLE);
    assert_eq!(failures, [("op", "a: oneOf: the checker does not know this keyword".to_owned())]);
}
