//! The account at the other end of a connection from this machine.

use procfs::net::{TcpNetEntry, tcp, tcp6};
use std::fs::File;
use std::io::{Read, Write};
use std::net::{IpAddr, SocketAddr};
use std::os::fd::FromRawFd;

/// The kernel can pass over a socket in its tables while others open and close.
const READINGS: usize = 3;
/// From `linux/sock_diag.h`.
const SOCK_DIAG_BY_FAMILY: u16 = 20;
/// The size of a netlink header with an `inet_diag_req_v2`, and places in one with an `inet_diag_msg`.
const REQUEST_LEN: u32 = 72;
const TYPE_AT: usize = 4;
const PORTS_AT: usize = 20;
const UID_AT: usize = 80;
const INODE_AT: usize = 84;

/// `None` for a client on another machine, or one that has gone.
///
/// A socket that its process has closed has no inode, and is listed as root's.
pub fn account(client: SocketAddr, server: SocketAddr) -> Option<u32> {
    let (client, server) = (canonical(client), canonical(server));
    // Reading the tables takes milliseconds, but sandboxes such as gVisor have nothing else.
    by_netlink(client, server).or_else(|| in_tables(client, server))
}

fn canonical(address: SocketAddr) -> SocketAddr {
    (address.ip().to_canonical(), address.port()).into()
}

/// See sock_diag(7).
fn by_netlink(client: SocketAddr, server: SocketAddr) -> Option<u32> {
    let octets = |address: SocketAddr| match address.ip() {
        IpAddr::V4(ip) => [&ip.octets()[..], &[0; 12]].concat(),
        IpAddr::V6(ip) => ip.octets().into(),
    };
    let family = if client.is_ipv4() { libc::AF_INET } else { libc::AF_INET6 };
    let ports = [client.port().to_be_bytes(), server.port().to_be_bytes()].concat();
    let (sequence_and_sender, any_state, any_interface, no_cookie) = ([0; 8], [0xff; 4], [0; 4], [0xff; 8]);
    let request: [&[u8]; 11] = [
        &REQUEST_LEN.to_ne_bytes(),
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &(libc::NLM_F_REQUEST as u16).to_ne_bytes(),
        &sequence_and_sender,
        &[family as u8, libc::IPPROTO_TCP as u8, 0, 0],
        &any_state,
        &ports,
        &octets(client),
        &octets(server),
        &any_interface,
        &no_cookie,
    ];
    let (mut kernel, mut answer) = (netlink_socket()?, [0; 512]);
    kernel.write_all(&request.concat()).and_then(|()| kernel.read(&mut answer)).ok()?;
    let number = |at: usize| u32::from_ne_bytes(answer[at..at + 4].try_into().expect("four bytes"));
    // Without the connection, the kernel would answer for a socket that listens on the client's port.
    let is_the_clients =
        answer[TYPE_AT..].starts_with(&SOCK_DIAG_BY_FAMILY.to_ne_bytes()) && answer[PORTS_AT..].starts_with(&ports);
    (is_the_clients && number(INODE_AT) != 0).then(|| number(UID_AT))
}

fn netlink_socket() -> Option<File> {
    let kind = libc::SOCK_DGRAM | libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;
    // SAFETY: `socket` touches no memory, and nothing else owns the new descriptor.
    unsafe {
        let descriptor = libc::socket(libc::AF_NETLINK, kind, libc::NETLINK_SOCK_DIAG);
        (descriptor >= 0).then(|| File::from_raw_fd(descriptor))
    }
}

fn in_tables(client: SocketAddr, server: SocketAddr) -> Option<u32> {
    let is_the_clients = |socket: &TcpNetEntry| {
        socket.inode != 0 && [socket.local_address, socket.remote_address].map(canonical) == [client, server]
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
        let own = Some(rustix::process::geteuid().as_raw());
        assert_eq!([super::account, super::in_tables].map(|look| look(address, server)), [own, own]);
        assert_eq!(super::account(server, "127.0.0.1:1".parse().unwrap()), None);
        drop(client);
        assert_eq!(super::account(address, server), None);
    }
}
