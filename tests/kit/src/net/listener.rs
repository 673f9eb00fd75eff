//! A keep-alive HTTP/1.1 server with a thread per connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use flate2::read::GzDecoder;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::message::{Request, Response};

pub enum Reply {
    Send(Response),
    /// Closes the connection without a word.
    Close,
    /// Says nothing until the client gives up.
    Hang,
}

type Handler = dyn Fn(Request) -> Reply + Send + Sync;

/// Stops accepting connections when dropped.
pub struct Listener {
    socket: TcpListener,
    stopped: Arc<AtomicBool>,
}

impl Listener {
    pub fn bind() -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").expect("a free port on loopback");
        Self { socket, stopped: Arc::default() }
    }

    pub fn address(&self) -> SocketAddr {
        self.socket.local_addr().expect("the socket is bound")
    }

    pub fn serve(&self, tls: Option<Arc<ServerConfig>>, handler: Arc<Handler>) {
        let socket = self.socket.try_clone().expect("the socket is shared");
        let stopped = self.stopped.clone();
        thread::spawn(move || {
            for stream in socket.incoming().flatten() {
                if stopped.load(Ordering::SeqCst) {
                    break;
                }
                let (tls, handler) = (tls.clone(), handler.clone());
                // A connection that fails is the client's to report.
                thread::spawn(move || connect(stream, tls, &*handler).ok());
            }
        });
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        // Wakes the thread that waits in `accept`.
        TcpStream::connect(self.address()).ok();
    }
}

fn connect(stream: TcpStream, tls: Option<Arc<ServerConfig>>, handler: &Handler) -> io::Result<()> {
    stream.set_nodelay(true)?;
    match tls {
        Some(config) => {
            let session = ServerConnection::new(config).map_err(io::Error::other)?;
            converse(StreamOwned::new(session, stream), handler)
        }
        None => converse(stream, handler),
    }
}

fn converse(stream: impl Read + Write, handler: &Handler) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let request = read_request(&mut stream)?;
        let head_only = request.method == "HEAD";
        match handler(request) {
            Reply::Send(response) => write_response(stream.get_mut(), &response, head_only)?,
            Reply::Close => return Ok(()),
            Reply::Hang => return io::copy(&mut stream, &mut io::sink()).map(drop),
        }
    }
}

fn read_request(stream: &mut BufReader<impl Read + Write>) -> io::Result<Request> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if stream.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head).map_err(io::Error::other)?;
    let target = parsed.path.unwrap_or("/");
    // A client that takes this server for its proxy names another host. It is served all the same.
    let target = target
        .strip_prefix("http://")
        .and_then(|rest| rest.get(rest.find('/')?..))
        .unwrap_or(target);
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let headers = parsed.headers.iter().map(|header| {
        (header.name.to_ascii_lowercase(), String::from_utf8_lossy(header.value).into_owned())
    });
    let mut request = Request {
        method: parsed.method.unwrap_or_default().to_owned(),
        path: path.to_owned(),
        query: query.to_owned(),
        headers: headers.collect(),
        body: Vec::new(),
    };
    if request.header("expect").is_some() {
        stream.get_mut().write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
    }
    request.body = read_body(stream, &request)?;
    Ok(request)
}

fn read_body(stream: &mut impl BufRead, request: &Request) -> io::Result<Vec<u8>> {
    let mut body = Vec::new();
    if request.header("transfer-encoding") == Some("chunked") {
        loop {
            let mut line = String::new();
            stream.read_line(&mut line)?;
            let size = u64::from_str_radix(line.trim(), 16).map_err(io::Error::other)?;
            stream.take(size).read_to_end(&mut body)?;
            stream.read_line(&mut line)?;
            if size == 0 {
                break;
            }
        }
    } else if let Some(length) = request.header("content-length") {
        body.resize(length.parse().map_err(io::Error::other)?, 0);
        stream.read_exact(&mut body)?;
    }
    if request.header("content-encoding") == Some("gzip") {
        let packed = std::mem::take(&mut body);
        GzDecoder::new(packed.as_slice()).read_to_end(&mut body)?;
    }
    Ok(body)
}

fn write_response(stream: &mut impl Write, response: &Response, head_only: bool) -> io::Result<()> {
    let mut bytes = Vec::with_capacity(response.body.len() + 512);
    write!(bytes, "HTTP/1.1 {} \r\ncontent-length: {}\r\n", response.status, response.body.len())?;
    for (name, value) in &response.headers {
        write!(bytes, "{name}: {value}\r\n")?;
    }
    bytes.extend_from_slice(b"\r\n");
    if !head_only {
        bytes.extend_from_slice(&response.body);
    }
    stream.write_all(&bytes)?;
    stream.flush()
}
