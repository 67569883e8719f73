//! Which files share a row: those whose names differ only in numbers that name no disk, host or service.

use tracedrop_trace::FileKind;

use super::normalized;

/// Linux, Windows and macOS take a client's port from here up.
const MIN_EPHEMERAL_PORT: u16 = 32768;

/// The name with `N` for the numbers in which the files of one row may differ.
pub fn family(kind: FileKind, name: &str) -> String {
    match kind {
        FileKind::File => path_family(name),
        FileKind::Socket => socket_family(name),
        FileKind::Pipe | FileKind::Other => normalized(name),
        FileKind::Unknown => name.to_owned(),
    }
}

/// A folder may be a disk's mount point and a device may be a disk, so their numbers stay.
fn path_family(path: &str) -> String {
    if path.starts_with("/proc/") {
        return normalized(path);
    }
    if path.starts_with("/dev/") && !path.starts_with("/dev/shm/") {
        return path.to_owned();
    }
    let (folder, file) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
    folder.to_owned() + &normalized(file)
}

/// For `TCP:[10.0.0.5:40001->10.0.0.9:5432]`, `UNIX:[71->72,"/run/db"]`, `socket:[71]` and `socket:10.0.0.9:5432`.
fn socket_family(name: &str) -> String {
    let Some((protocol, ends)) = name.strip_suffix(']').and_then(|name| name.split_once(":[")) else {
        return if name.starts_with("socket:#") { normalized(name) } else { name.to_owned() };
    };
    let (inodes, path) = ends.split_at(ends.find(',').unwrap_or(ends.len()));
    if !inodes.contains(':') {
        return format!("{protocol}:[{}{path}]", normalized(inodes));
    }
    // Where both ports are high, either of them may be the service's.
    match ends.split_once("->").map(|(local, peer)| (local, client_host(local), peer, client_host(peer))) {
        Some((_, Some(host), peer, None)) => format!("{protocol}:[{host}:N->{peer}]"),
        Some((local, None, _, Some(host))) => format!("{protocol}:[{local}->{host}:N]"),
        _ => name.to_owned(),
    }
}

/// The host of an address whose port is ephemeral.
fn client_host(address: &str) -> Option<&str> {
    let (host, port) = address.rsplit_once(':')?;
    (port.parse::<u16>().ok()? >= MIN_EPHEMERAL_PORT).then_some(host)
}
