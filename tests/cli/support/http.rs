//! Just enough of an HTTP server, on loopback. It owns the socket, so that it can misbehave as no library would.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::Value;

pub struct Request {
    pub method: String,
    pub target: String,
    /// By their names in lower case.
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn read(stream: &mut impl Read) -> io::Result<Self> {
        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
        let head: Vec<String> = lines.collect::<io::Result<_>>()?;
        let words: Vec<&str> = head.iter().take(1).flat_map(|line| line.split(' ')).collect();
        let [method, target, _] = words[..] else { return Err(io::ErrorKind::InvalidData.into()) };
        let fields = head.iter().filter_map(|line| line.split_once(": "));
        let headers: HashMap<_, _> = fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body)?;
        Ok(Self { method: method.to_owned(), target: target.to_owned(), headers, body })
    }
}

#[derive(Clone)]
pub struct Response {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: String,
    cut_short: bool,
}

impl Response {
    pub fn text(status: u16, body: &str) -> Self {
        Self { status, headers: Vec::new(), body: body.to_owned(), cut_short: false }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::text(status, &body.to_string()).header("content-type", "application/json")
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    /// The connection closes halfway through the body.
    pub fn cut_short(self) -> Self {
        Self { cut_short: true, ..self }
    }

    pub fn write(&self, stream: &mut impl Write) -> io::Result<()> {
        let Self { status, body, .. } = self;
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let head =
            format!("HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n", body.len());
        let sent = &body.as_bytes()[..if self.cut_short { body.len() / 2 } else { body.len() }];
        stream.write_all(&[head.as_bytes(), sent].concat())?;
        stream.flush()
    }
}

/// Listens until it is dropped.
pub struct Server {
    pub address: SocketAddr,
    stopped: Arc<AtomicBool>,
}

impl Server {
    /// Gives each connection a thread.
    pub fn tcp(serve: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), stopped: Arc::default() };
        let (stopped, serve) = (server.stopped.clone(), Arc::new(serve));
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !stopped.load(Ordering::SeqCst)) {
                let serve = serve.clone();
                thread::spawn(move || stream.set_nodelay(true).and_then(|()| serve(stream)));
            }
        });
        server
    }

    /// Where `answer` gives `None`, the connection closes without a word.
    pub fn http(
        tls: Option<Arc<ServerConfig>>,
        answer: impl Fn(Request) -> Option<Response> + Send + Sync + 'static,
    ) -> Self {
        Self::tcp(move |stream| match &tls {
            Some(config) => exchange(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream), &answer),
            None => exchange(stream, &answer),
        })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

fn exchange(mut stream: impl Read + Write, answer: impl Fn(Request) -> Option<Response>) -> io::Result<()> {
    answer(Request::read(&mut stream)?).map_or(Ok(()), |response| response.write(&mut stream))
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        // Wakes the listener, so that it sees the flag.
        let _ = TcpStream::connect(self.address);
    }
}
