//! Lets a server on loopback stand in for a named host: a CONNECT proxy, and a private CA.

use std::collections::HashMap;
use std::io::{self, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;

use super::http::{Request, Response, Server};

/// It never looks a name up: a host has a route to a test's server, or is refused.
pub struct Proxy {
    server: Server,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    routes: HashMap<String, SocketAddr>,
    asked: Vec<String>,
}

impl Proxy {
    pub fn start() -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        let server = Server::tcp(move |mut client| {
            let request = Request::read(&mut client)?;
            let route = {
                let mut state = shared.lock().unwrap();
                state.asked.push(request.target.clone());
                state.routes.get(&request.target).copied().filter(|_| request.method == "CONNECT")
            };
            match route {
                Some(address) => tunnel(client, TcpStream::connect(address)?),
                None => Response::text(403, "no route").write(&mut client),
            }
        });
        Self { server, state }
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn route(&self, host: &str, to: &Server) {
        self.state.lock().unwrap().routes.insert(format!("{host}:443"), to.address);
    }

    /// Every `host:port` that was asked for, routed or not.
    pub fn asked(&self) -> Vec<String> {
        self.state.lock().unwrap().asked.clone()
    }
}

fn tunnel(mut client: TcpStream, server: TcpStream) -> io::Result<()> {
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    server.set_nodelay(true)?;
    let pump = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Write);
    };
    thread::scope(|scope| {
        scope.spawn(|| pump(&client, &server));
        pump(&server, &client);
    });
    Ok(())
}

/// A CA that nothing trusts until its certificate is named in `SSL_CERT_FILE`.
pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, name);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    pub fn tls_for(&self, hosts: &[&str]) -> Arc<ServerConfig> {
        let key = KeyPair::generate().unwrap();
        let params = CertificateParams::new(hosts.iter().map(|host| (*host).to_owned()).collect::<Vec<_>>()).unwrap();
        let certificate = params.signed_by(&key, &self.0).unwrap();
        #[expect(deprecated, reason = "ring is the provider that the product builds with")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = (ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap())
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], PrivatePkcs8KeyDer::from(key.serialize_der()).into());
        Arc::new(config.unwrap())
    }
}
