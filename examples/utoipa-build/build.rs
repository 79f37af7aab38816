//! Compiles the document that utoipa derives from the handlers. Cargo runs this again when they change.

#[path = "src/rest.rs"]
#[expect(dead_code, reason = "only the document is needed here")]
mod rest;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let document = <rest::Document as utoipa::OpenApi>::openapi().to_pretty_json()?;
    Ok(oas_mcp_build::Builder::from_text("utoipa.json", document)
        .reads(["add"])
        .runtime_path("::mcp")
        .write("api.rs")?)
}
