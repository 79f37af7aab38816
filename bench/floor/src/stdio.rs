//! `floor-stdio API_URL`

use rmcp::ServiceExt;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Over pipes this takes a third of the CPU of `stdio()`, which would flatter what is compared with it.
    floor::Floor::default().serve(rmcp::transport::io::stdio_pipes()).await?.waiting().await?;
    Ok(())
}
