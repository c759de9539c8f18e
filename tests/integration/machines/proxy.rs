//! A load balancer that stands for one path through the network, and can fail as one does.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::thread;

pub struct Proxy {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Clone, Copy, PartialEq, Default)]
pub enum Path {
    #[default]
    Open,
    /// Connections are closed.
    Closed,
    /// What is sent is lost, and neither end is told.
    Silent,
}

#[derive(Default)]
struct State {
    path: Path,
    live: Vec<Weak<Connection>>,
    /// Kept here, as dropping one would close it.
    lost: Vec<Arc<Connection>>,
}

struct Connection {
    ends: [TcpStream; 2],
    is_lost: AtomicBool,
}

impl Proxy {
    /// Each connection goes to a random one of the `replicas` that are up.
    pub fn to(mut replicas: Vec<SocketAddr>) -> Self {
        let (listener, state) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<State>>::default());
        let proxy = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: state.clone() };
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                fastrand::shuffle(&mut replicas);
                let Ok(server) = TcpStream::connect(&replicas[..]) else { continue };
                let connection = Arc::new(Connection { ends: [client, server], is_lost: false.into() });
                state.lock().unwrap().admit(&connection);
                for (from, connection) in [connection.clone(), connection].into_iter().enumerate() {
                    thread::spawn(move || connection.pass_on(from));
                }
            }
        });
        proxy
    }

    /// For the connections that it has, and for new ones. One that was lost stays lost when the path opens.
    pub fn set(&self, path: Path) {
        let mut state = self.state.lock().unwrap();
        state.path = path;
        std::mem::take(&mut state.live).iter().flat_map(Weak::upgrade).for_each(|it| state.admit(&it));
    }

    /// Closes the connections that were lost, which spares their ends a timeout.
    pub fn reset_lost(&self) {
        self.state.lock().unwrap().lost.drain(..).for_each(|connection| connection.close());
    }
}

impl State {
    fn admit(&mut self, connection: &Arc<Connection>) {
        match self.path {
            Path::Open => self.live.push(Arc::downgrade(connection)),
            Path::Closed => connection.close(),
            Path::Silent => {
                connection.is_lost.store(true, Ordering::SeqCst);
                self.lost.push(connection.clone());
            }
        }
    }
}

impl Connection {
    fn pass_on(&self, from: usize) {
        let (mut source, mut target, mut buffer) = (&self.ends[from], &self.ends[1 - from], [0; 8192]);
        let _ = target.set_nodelay(true);
        loop {
            let count = source.read(&mut buffer).unwrap_or(0);
            if self.is_lost.load(Ordering::SeqCst) {
                return;
            }
            if count == 0 || target.write_all(&buffer[..count]).is_err() {
                return self.close();
            }
        }
    }

    fn close(&self) {
        self.ends.iter().for_each(|end| drop(end.shutdown(Shutdown::Both)));
    }
}
