//! A link to the test's Postgres server that can be cut.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread::spawn;

pub struct Proxy {
    /// The database's URL by way of this link.
    pub url: String,
    /// The open sockets; `None` while the link is cut.
    sockets: Arc<Mutex<Option<Vec<TcpStream>>>>,
}

impl Proxy {
    pub fn to(database: &str) -> Self {
        let after_user = database.rsplit_once('@').unwrap().1;
        let server = after_user.split_once('/').unwrap().0.to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self {
            url: database.replace(&server, &listener.local_addr().unwrap().to_string()),
            sockets: Arc::new(Mutex::new(Some(Vec::new()))),
        };
        let sockets = proxy.sockets.clone();
        spawn(move || {
            for near in listener.incoming().flatten() {
                if let Some(sockets) = &mut *sockets.lock().unwrap() {
                    let far = TcpStream::connect(&server).unwrap();
                    relay(&near, &far);
                    relay(&far, &near);
                    sockets.extend([near, far]);
                }
            }
        });
        proxy
    }

    pub fn cut(&self) {
        for socket in self.sockets.lock().unwrap().take().unwrap() {
            let _ = socket.shutdown(Shutdown::Both);
        }
    }

    pub fn restore(&self) {
        *self.sockets.lock().unwrap() = Some(Vec::new());
    }
}

fn relay(from: &TcpStream, to: &TcpStream) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    to.set_nodelay(true).unwrap();
    spawn(move || {
        let _ = std::io::copy(&mut from, &mut to);
        to.shutdown(Shutdown::Both)
    });
}
