//! `ws://` and `wss://` URLs.

use std::io;

use tungstenite::http::Uri;

/// A WebSocket URL, and the host and port to resolve.
pub(crate) fn parse(text: &str) -> io::Result<(Uri, (String, u16))> {
    let invalid =
        |why: &str| io::Error::new(io::ErrorKind::InvalidInput, format!("{text:?} {why}"));
    let not_a_url = |_| invalid("is not a URL");
    let url: Uri = text.parse().map_err(not_a_url)?;
    let scheme = url.scheme_str().map(str::to_ascii_lowercase);
    let authority = url.authority().filter(|authority| !authority.host().is_empty());
    let (authority, default_port) = match (scheme.as_deref(), authority) {
        (Some("wss"), _) if !cfg!(feature = "wss") => {
            return Err(invalid("needs TLS, which is in sendtable's feature `wss`"));
        }
        (Some("ws"), Some(authority)) => (authority, 80),
        (Some("wss"), Some(authority)) => (authority, 443),
        _ => return Err(invalid("does not start with ws://host or wss://host")),
    };
    // `Uri` takes a port that is no 16-bit number for an absent one.
    let host_and_port = authority.as_str().rsplit('@').next().unwrap_or_default();
    let port = match authority.port_u16() {
        Some(port @ 1..) => port,
        None if host_and_port.trim_end_matches(':') == authority.host() => default_port,
        _ => return Err(invalid("has a port that is not from 1 to 65535")),
    };
    let host = authority.host().trim_matches(['[', ']']).to_owned();
    // Written out, a URL has the `/` that a request needs before a query.
    let rest = url.to_string().split_off(url.scheme_str().map_or(0, str::len));
    Ok(((scheme.unwrap_or_default() + &rest).parse().map_err(not_a_url)?, (host, port)))
}

/// The name that the server's certificate must have, if this parsed URL asks for TLS.
#[cfg(feature = "wss")]
pub(super) fn tls_name(url: &Uri) -> io::Result<Option<rustls::pki_types::ServerName<'static>>> {
    let host = url.host().filter(|_| url.scheme_str() == Some("wss"));
    let name = host.map(|host| host.trim_matches(['[', ']']).to_owned().try_into());
    name.transpose().map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_gives_its_host_port_and_resource() {
        for (text, host, port, resource) in [
            ("ws://a", "a", 80, "/"),
            ("ws://a:/b", "a", 80, "/b"),
            ("WS://a:65535?t=1", "a", 65535, "/?t=1"),
            ("ws://[::1]/b?t=1#c", "::1", 80, "/b?t=1"),
            ("ws://user:7@[::1]:8", "::1", 8, "/"),
            ("ws://user:7@a", "a", 80, "/"),
            #[cfg(feature = "wss")]
            ("WSS://a/B", "a", 443, "/B"),
        ] {
            let (url, address) = parse(text).unwrap();
            assert_eq!(address, (host.to_owned(), port), "{text}");
            assert_eq!(url.path_and_query().unwrap().as_str(), resource, "{text}");
        }
    }

    #[test]
    fn a_bad_port_or_no_host_is_named() {
        for (text, cause) in [
            ("ws://a:99999", "port"),
            ("ws://a:0/", "port"),
            ("ws://a:http", "port"),
            ("ws://[::1]:-1", "port"),
            ("ws://:80", "ws://host"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
