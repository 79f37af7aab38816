//! `floor-stdio API_URL`

use rmcp::ServiceExt;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    floor::Floor::default().serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
