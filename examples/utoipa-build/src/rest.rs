//! The app's REST API, from which utoipa derives the document.

use axum::routing::post;
use axum::{Json, Router};

#[derive(serde::Deserialize, utoipa::ToSchema)]
struct Sum {
    /// The numbers to add.
    terms: Vec<f64>,
}

/// Add numbers
#[utoipa::path(post, path = "/sums", request_body = Sum, responses((status = 200, body = f64, content_type = "application/json")))]
async fn add(Json(sum): Json<Sum>) -> Json<f64> {
    Json(sum.terms.iter().sum())
}

#[derive(utoipa::OpenApi)]
#[openapi(paths(add))]
#[allow(dead_code, reason = "only build.rs uses it")]
pub(crate) struct Document;

pub(crate) fn router() -> Router {
    Router::new().route("/sums", post(add))
}
