//! Serving under a path prefix that a proxy strips.

use axum::extract::Request;
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;

/// Puts the request's `X-Forwarded-Prefix` before the path in the reply's `Location`.
pub(super) async fn restore(request: Request, next: Next) -> Response {
    let prefix = request.headers().get("x-forwarded-prefix");
    let prefix = prefix.and_then(plain_path).map(String::from);
    let mut response = next.run(request).await;
    if let Some(prefix) = prefix
        && let Some(location) = response.headers_mut().get_mut(header::LOCATION)
        && location.as_bytes().starts_with(b"/")
        && let Ok(whole) =
            HeaderValue::from_bytes(&[prefix.as_bytes(), location.as_bytes()].concat())
    {
        *location = whole;
    }
    response
}

/// Anything else, such as `//host`, could send a client to another site.
fn plain_path(value: &HeaderValue) -> Option<&str> {
    let path = value.to_str().ok()?.trim_end_matches('/');
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"/-_.~%".contains(&byte);
    (path.starts_with('/') && !path.contains("//") && path.bytes().all(allowed)).then_some(path)
}
