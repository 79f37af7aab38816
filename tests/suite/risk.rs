//! Reads that hand out a credential or change something, and their harmless look-alikes.

use oas_mcp_runtime::Risk;
use oas_mcp_tests::*;
use serde_json::{Map, Value, json};

/// A case is `path | operationId | summary | reply fields | parameters`, as far as it needs them.
fn risk_of(case: &str) -> Risk {
    let parts: Vec<&str> = case.split('|').map(str::trim).collect();
    let part = |at: usize| parts.get(at).copied().unwrap_or_default();
    let fields: Map<String, Value> =
        part(3).split_whitespace().map(|name| (name.to_owned(), json!({"type": "string"}))).collect();
    let record = json!({"properties": fields});
    let schema = if fields.is_empty() { record } else { json!({"properties": {"items": {"items": record}}}) };
    let parameters: Vec<Value> =
        part(4).split_whitespace().map(|name| json!({"name": name, "in": "query"})).collect();
    let operation = json!({
        "operationId": part(1), "summary": part(2), "parameters": parameters,
        "responses": {"200": {"content": {"application/json": {"schema": schema}}}},
    });
    let document = json!({"openapi": "3.1.0", "paths": {part(0): {"get": operation}}});
    compile(&document.to_string(), &[]).unwrap().table().tools[0].risk
}

fn assert_all(risk: Risk, cases: &str) {
    let wrong: Vec<&str> = cases.trim().lines().filter(|case| risk_of(case) != risk).collect();
    assert!(wrong.is_empty(), "not {risk}:\n{}", wrong.join("\n"));
}

#[test]
fn a_get_that_mints_or_reveals_a_credential_is_a_write() {
    assert_all(
        Risk::Write,
        "/oauth.access | op | Exchanges a temporary code for an access token.
        /x | op | Exchanges a temporary code for a token
        /oauth2/token
        /token | getToken
        /x | op | Get a token
        /user/login
        /x | loginUser
        /x | userLogin
        /x | signIn
        /x | op | Logs the user into the system
        /x | op | Authenticate with a password
        /x | exchangeSessionToken
        /x | op | Issues a short-lived token
        /x | op | | | username password
        /x | op | | | grant_type
        /connect/done | op | | access_token expires_in
        /session | getSession | | user token
        /1/keys | listApiKeys
        /secrets/{id}/versions/{v} | accessSecretVersion
        /keys | op | List API keys | name key
        /auth/keys | GetKeys | Get all keys. | AppName AccessToken
        /keys/{id}/reveal | revealKey
        /swarm/unlockkey | SwarmUnlockkey
        /account/recovery-codes | op | | codes
        /certificates/{id}/private-key
        /secrets/{name} | readNamespacedSecret | | kind data
        /secrets/{name}/value
        /apps/{id}/client-secret | op | Show the client secret
        /databases/{id}/credentials | op | | user password
        /clusters/{id}/kubeconfig
        /x | getConnectionString
        /users/{id}/tokens
        /x | getConnectionUri
        /projects/{id}/connection_uri | op | | uri
        /x | op | Get the database URL
        /x | getMagicLink
        /x | impersonateUser
        /users/{id}/impersonate
        /x | op | Assumes a role
        /x | signInWithCode
        /jobs.stepCompleted | jobs_stepCompleted",
    );
}

#[test]
fn a_look_alike_stays_a_read() {
    assert_all(
        Risk::Read,
        "/secrets/public-key | getPublicKey
        /oauth2/keys | op | Get the JSON Web Key Set
        /.well-known/jwks.json
        /user/keys | listSshKeys | List SSH keys | title key
        /kv/keys | listKeys | List keys
        /kv/{key} | getValueByKey | | key value
        /tokens/count | countTokens
        /usage/tokens | getTokenUsage | Get token usage | total_tokens
        /tokens/{address} | getToken | Get a token | name symbol
        /tokens | listTokens | List tokens | name next_page_token
        /changes/startPageToken | getStartPageToken | | startPageToken
        /items | listItems | List items | name nextToken | page_token
        /secrets | listSecrets | | name created_at
        /secrets | listSecretMetadata
        /secrets | op | Lists the secrets without revealing their values
        /api-keys | listApiKeys | | name redacted_value
        /api-keys/{id}/usage | getApiKeyUsage
        /secret-scanning/alerts | listSecretScanningAlerts
        /password-policy | getPasswordPolicy
        /auth/token | validateToken
        /signin-activity | signInActivity
        /x | op | Sign-in logs of a user
        /x | logInAttempts
        /impersonations | listImpersonations
        /x | getConnectionStatus
        /x | getAvatarUrl
        /x | switchPorts
        /login/history | loginHistory
        /users/{id}/logins | listLogins
        /users/{login} | getUserByLogin
        /sessions | listSessions | | id user_agent
        /exchange-rates | exchangeRates
        /venues | searchVenues | | | client_id client_secret
        /tasks/completed | tasks_completed",
    );
}

#[test]
fn a_reply_with_a_field_for_an_issued_credential_makes_a_write() {
    for (field, risk) in [
        ("JoinTokens: {properties: {Worker: {type: string}}}", Risk::Write),
        ("auth_token: {type: string}", Risk::Write),
        ("connectionUri: {type: string}", Risk::Write),
        ("auth_token: {type: string, writeOnly: true}", Risk::Read),
        ("hasAccessToken: {}", Risk::Read),
        ("nextPageToken: {type: string}", Risk::Read),
        ("password: {type: string}", Risk::Read),
    ] {
        let reply = format!("{{content: {{application/json: {{schema: {{properties: {{{field}}}}}}}}}}}");
        let get = format!("{{operationId: inspectCluster, responses: {{'200': {reply}}}}}");
        let text = document(&format!("paths: {{/cluster: {{get: {get}}}}}"));
        assert_eq!(compile(&text, &[]).unwrap().table().tools[0].risk, risk, "{field}");
    }
}

#[test]
fn a_verb_in_a_resources_name_does_not_count() {
    assert_all(
        Risk::Read,
        "/{key}/associate-roles/{id} | ByKeyAssociateRolesByIDHead
        /cancel-reasons | cancelReasons | Cancel reasons
        /indexes/{id}/stop-words
        /restore_points
        /buckets/{id}/deleteMarkers
        /x | releaseNotes
        /last-update",
    );
    assert_all(
        Risk::Write,
        "/cancel-orders\n/update-settings\n/jobs/{id}/stop\n/stop-words | addStopWords\n/{a:(?:x)}/logout",
    );
    assert_all(Risk::Destructive, "/delete-users\n/purge-logs\n/delete-requests/{id}");
    let paths = "paths: {/delete-requests: {get: {}, post: {}}, '/delete-requests/{id}': {get: {}}}";
    let risks: Vec<Risk> =
        compile(&document(paths), &[]).unwrap().table().tools.iter().map(|tool| tool.risk).collect();
    assert_eq!(risks, [Risk::Read, Risk::Destructive, Risk::Read]);
}

const LOGIN: &str = "paths: {/health: {get: {}}, /login: {get: {operationId: login}}}";

#[test]
fn the_reason_is_given_and_reads_overrules_it() {
    let table = compile(&document(LOGIN), &[("allow", "read")]).unwrap().table();
    assert_holds(
        &table.skipped[0].reason.to_string(),
        &["hands out a credential", "allow = write", "`reads`"],
    );
    let table = compile(&document(LOGIN), &[("allow", "read"), ("reads", "login")]).unwrap().table();
    assert_eq!((table.tools[1].name, table.tools[1].risk), ("login", Risk::Read));
    let error = compile(&document(LOGIN), &[("allow", "read"), ("include", "login")]).unwrap_err();
    assert_holds(&error.to_string(), &["hand out a credential"]);
}

#[test]
fn a_flaw_in_an_operation_that_is_left_out_fails_nothing() {
    let flawed = "{parameters: [{$ref: '#/no'}], responses: {200: {$ref: missing.yaml}}}";
    let text = document(&format!("paths: {{/health: {{get: {{}}}}, /secrets: {{get: {flawed}}}}}"));
    assert_eq!(compile(&text, &[("allow", "read")]).unwrap().table().tools.len(), 1);
}

#[tokio::test]
async fn a_get_that_reports_an_outcome_is_sent_once() {
    let api = Upstream::always(Answer::status(503)).await;
    let text = document("paths: {/jobs.stepFailed: {get: {operationId: jobs_stepFailed}}}");
    let server = builder(&text, &[]).base_url(&api.url).build().unwrap();
    assert_holds(&refusal(&server, "jobs_stepFailed", json!({})).await, &["503"]);
    assert_eq!(api.seen().len(), 1);
}
