//! The account at the other end of a connection from this machine.

use procfs::net::{TcpNetEntry, tcp, tcp6};
use std::net::SocketAddr;

/// The kernel can pass over a socket while others open and close.
const READINGS: usize = 3;

/// `None` for a client on another machine, or one that has gone.
pub fn account(client: SocketAddr, server: SocketAddr) -> Option<u32> {
    let is = |a: SocketAddr, b: SocketAddr| (a.ip().to_canonical(), a.port()) == (b.ip().to_canonical(), b.port());
    // A socket that its process has closed has no inode, and is listed as root's.
    let is_the_clients = |socket: &TcpNetEntry| {
        socket.inode != 0 && is(socket.local_address, client) && is(socket.remote_address, server)
    };
    let tables = [tcp, tcp6].into_iter().cycle().take(2 * READINGS);
    tables.flat_map(|read| read().unwrap_or_default()).find(is_the_clients).map(|socket| socket.uid)
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    #[test]
    fn a_client_is_known_until_it_closes_its_socket() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = listener.local_addr().unwrap();
        let client = TcpStream::connect(server).unwrap();
        let (_accepted, address) = listener.accept().unwrap();
        assert_eq!(super::account(address, server), Some(rustix::process::geteuid().as_raw()));
        drop(client);
        assert_eq!(super::account(address, server), None);
    }
}
