//! Which web pages may connect.

use std::io;

use tungstenite::http::Uri;

/// An allow-list for the `Origin` header. The default allows every origin.
#[derive(Clone, Default)]
pub(crate) struct Origins(Option<Vec<String>>);

impl Origins {
    pub fn only(origins: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<Self> {
        let origins = origins.into_iter().map(|origin| serialise(origin.as_ref()));
        Ok(Self(Some(origins.collect::<io::Result<_>>()?)))
    }

    #[cfg(feature = "webtransport")]
    pub fn allows_all(&self) -> bool {
        self.0.is_none()
    }

    pub fn allows(&self, origin: &[u8]) -> bool {
        let is_same = |allowed: &String| allowed.as_bytes().eq_ignore_ascii_case(origin);
        self.0.as_ref().is_none_or(|list| list.iter().any(is_same))
    }
}

/// The origin as a browser sends it, with no final slash and no default port.
fn serialise(text: &str) -> io::Result<String> {
    let lower = text.trim().to_ascii_lowercase();
    let origin = lower.strip_suffix('/').unwrap_or(&lower);
    let is_origin = origin.parse::<Uri>().is_ok_and(|url| {
        let (Some(scheme), Some(host)) = (url.scheme_str(), url.host()) else { return false };
        let port = url.port_u16().map(|port| format!(":{port}")).unwrap_or_default();
        !host.is_empty() && !host.contains('*') && origin == format!("{scheme}://{host}{port}")
    });
    if !is_origin {
        let why = "is not an origin: write scheme://host or scheme://host:port, in ASCII, with no \
                   path and no wildcard";
        return Err(io::Error::new(io::ErrorKind::InvalidInput, format!("{text:?} {why}")));
    }
    let default_port = match origin.split(':').next() {
        Some("http") => ":80",
        Some("https") => ":443",
        _ => "",
    };
    Ok(origin.strip_suffix(default_port).unwrap_or(origin).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_matches_as_browsers_write_it_and_no_other_way() {
        let list = ["HTTPS://Game.example:443/", "http://[::1]:5173", "tauri://localhost\n"];
        let origins = Origins::only(list).unwrap();
        for origin in ["https://game.example", "http://[::1]:5173", "tauri://localhost"] {
            assert!(origins.allows(origin.as_bytes()), "{origin}");
        }
        for origin in ["http://game.example", "https://game.example.net", "http://[::1]", "null"] {
            assert!(!origins.allows(origin.as_bytes()), "{origin}");
        }
    }

    #[test]
    fn what_could_never_match_is_refused() {
        for text in ["", "*", "a.example", "https://*.a", "https://a/b", "http://a:x", "http://u@a"]
        {
            let error = Origins::only([text]).err().unwrap();
            assert!(error.to_string().contains("not an origin"), "{text}");
        }
    }
}
