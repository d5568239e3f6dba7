//! The HTTP listener, and what its connections may cost.

mod servers;

use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, thread};

use hyper::body::Incoming;
use hyper::header::{self, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use sendtable::Ticker;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::directory::SharedDirectory;
use super::limits::{Counts, Limiter, Rate};
use super::metrics::Metrics;

/// Under the usual limit of 1,024 open files.
const MAX_CONNECTIONS: usize = 900;
const MAX_CONNECTIONS_PER_ADDRESS: usize = 32;
const MAX_HEAD_BYTES: usize = 16 << 10;
const HEAD_TIMEOUT: Duration = Duration::from_secs(5);

/// After this, a connection has as long again to finish its response.
const CONNECTION_LIFETIME: Duration = Duration::from_secs(15);

const JSON: &str = "application/json";
const TEXT: &str = "text/plain; charset=utf-8";
const PROMETHEUS: &str = "text/plain; version=0.0.4; charset=utf-8";

pub struct Site {
    directory: SharedDirectory,
    metrics: Arc<Metrics>,
    is_limited: bool,
    requests: Mutex<Limiter>,
    connections: Mutex<Counts>,
}

pub fn spawn(
    listener: std::net::TcpListener,
    max_requests: u32,
    directory: SharedDirectory,
    metrics: Arc<Metrics>,
) -> io::Result<()> {
    let site = Arc::new(Site::new(max_requests, directory, metrics));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
    thread::Builder::new().spawn(move || runtime.block_on(site.accept_all(listener)))?;
    Ok(())
}

impl Site {
    pub fn new(max_requests: u32, directory: SharedDirectory, metrics: Arc<Metrics>) -> Self {
        Self {
            directory,
            metrics,
            is_limited: max_requests > 0,
            requests: Mutex::new(Limiter::new(Rate::requests(max_requests))),
            connections: Mutex::default(),
        }
    }

    async fn accept_all(self: Arc<Self>, listener: TcpListener) {
        let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        while let Ok(place) = Arc::clone(&places).acquire_owned().await {
            let Ok((stream, from)) = listener.accept().await else {
                // The process may be out of files.
                sleep(Duration::from_millis(50)).await;
                continue;
            };
            let (site, ip) = (Arc::clone(&self), from.ip());
            if self.is_limited && lock(&self.connections).get(ip) >= MAX_CONNECTIONS_PER_ADDRESS {
                self.metrics.limited.count();
                continue;
            }
            lock(&self.connections).add(ip);
            let _ = stream.set_nodelay(true);
            tokio::spawn(async move {
                site.serve(stream, ip).await;
                lock(&site.connections).remove(ip);
                drop(place);
            });
        }
    }

    pub async fn serve(&self, stream: impl AsyncRead + AsyncWrite + Unpin, ip: IpAddr) {
        let answer = |request| std::future::ready(Ok::<_, Infallible>(self.answer(&request, ip)));
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEAD_TIMEOUT)
            .max_buf_size(MAX_HEAD_BYTES)
            .half_close(true)
            .serve_connection(TokioIo::new(stream), service_fn(answer));
        let mut connection = std::pin::pin!(connection);
        if timeout(CONNECTION_LIFETIME, connection.as_mut()).await.is_err() {
            connection.as_mut().graceful_shutdown();
            let _ = timeout(CONNECTION_LIFETIME, connection).await;
        }
    }

    fn answer(&self, request: &Request<Incoming>, ip: IpAddr) -> Response<String> {
        let path = request.uri().path();
        let mut response = match (request.method(), path) {
            (&Method::GET | &Method::HEAD, "/servers") => self.list(request.uri().query(), ip),
            (&Method::GET | &Method::HEAD, "/metrics") => {
                respond(StatusCode::OK, PROMETHEUS, self.metrics.render())
            }
            (&Method::GET | &Method::HEAD, "/healthz") => {
                if self.metrics.is_healthy(Ticker::now()) {
                    respond(StatusCode::OK, TEXT, "ok\n".to_owned())
                } else {
                    respond(StatusCode::SERVICE_UNAVAILABLE, TEXT, "not serving\n".to_owned())
                }
            }
            (&Method::OPTIONS, "/servers") => {
                let response = respond(StatusCode::NO_CONTENT, TEXT, String::new());
                with(response, header::ACCESS_CONTROL_ALLOW_HEADERS, "*")
            }
            (_, "/servers" | "/metrics" | "/healthz") => {
                let response = failure(StatusCode::METHOD_NOT_ALLOWED, "use GET");
                with(response, header::ALLOW, "GET, HEAD")
            }
            _ => failure(StatusCode::NOT_FOUND, "the paths are /servers, /healthz and /metrics"),
        };
        if path == "/servers" {
            response = with(response, header::ACCESS_CONTROL_ALLOW_ORIGIN, "*");
        }
        response
    }

    fn list(&self, query: Option<&str>, ip: IpAddr) -> Response<String> {
        if !lock(&self.requests).take(ip, Ticker::now()) {
            self.metrics.limited.count();
            let response = failure(StatusCode::TOO_MANY_REQUESTS, "too many requests");
            return with(response, header::RETRY_AFTER, "1");
        }
        match servers::page(&self.directory, query.unwrap_or_default()) {
            Ok(json) => {
                self.metrics.pages.count();
                with(
                    respond(StatusCode::OK, JSON, json),
                    header::CACHE_CONTROL,
                    "public, max-age=2",
                )
            }
            Err(mistake) => failure(StatusCode::BAD_REQUEST, &mistake),
        }
    }
}

fn respond(status: StatusCode, content_type: &'static str, body: String) -> Response<String> {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    // No browser may take a host's text for a page.
    let response = with(response, header::X_CONTENT_TYPE_OPTIONS, "nosniff");
    with(response, header::CONTENT_TYPE, content_type)
}

fn failure(status: StatusCode, text: &str) -> Response<String> {
    respond(status, JSON, serde_json::json!({ "error": text }).to_string())
}

fn with(
    mut response: Response<String>,
    name: header::HeaderName,
    value: &'static str,
) -> Response<String> {
    response.headers_mut().insert(name, HeaderValue::from_static(value));
    response
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
