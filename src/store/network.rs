//! Whether a folder is on a network file system.
//!
//! Processes share SQLite's write-ahead log through mapped memory, which two machines cannot do.

use std::path::Path;

/// The kind of network file system that `folder` is on. None for a local one, and where that cannot be told.
#[cfg(target_os = "linux")]
pub fn file_system_of(folder: &Path) -> Option<String> {
    let mounts = std::fs::read("/proc/self/mounts").ok()?;
    network_mount(&String::from_utf8_lossy(&mounts), folder).map(str::to_owned)
}

#[cfg(target_os = "macos")]
pub fn file_system_of(folder: &Path) -> Option<String> {
    const MNT_LOCAL: u32 = 0x1000;
    let mount = rustix::fs::statfs(folder).ok().filter(|mount| mount.f_flags & MNT_LOCAL == 0)?;
    Some(mount.f_fstypename.iter().take_while(|byte| **byte != 0).map(|byte| char::from(*byte as u8)).collect())
}

/// On Windows a mapped drive resolves to its share.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn file_system_of(folder: &Path) -> Option<String> {
    folder.canonicalize().ok()?.to_str()?.starts_with(r"\\?\UNC\").then(|| "a share".to_owned())
}

/// 9p and virtiofs are left out: sandboxes and virtual machines serve local disks through them.
#[cfg(target_os = "linux")]
fn network_mount<'a>(mounts: &'a str, folder: &Path) -> Option<&'a str> {
    const NETWORK: &str =
        "nfs nfs4 cifs smb3 smbfs afs ceph glusterfs lustre gpfs beegfs davfs sshfs rclone s3fs gcsfuse";
    let holding = mounts.lines().filter_map(|line| {
        let mut fields = line.split(' ').skip(1);
        let (point, kind) = (fields.next()?.replace(r"\040", " "), fields.next()?);
        folder.starts_with(&point).then_some((point.len(), kind.trim_start_matches("fuse.")))
    });
    // Of equal mount points, the last hides the others.
    let (_, kind) = holding.max_by_key(|(length, _)| *length)?;
    NETWORK.split(' ').any(|network| network == kind).then_some(kind)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_mount_decides() {
        let mounts = "/dev/sda1 / ext4 rw 0 0\n\
                      auto.home /home autofs rw 0 0\n\
                      files:/home /home nfs4 rw 0 0\n\
                      /dev/sdb1 /home/ada/scratch xfs rw 0 0\n\
                      ada@host: /mnt/my\\040server fuse.sshfs rw 0 0\n";
        for (folder, kind) in [
            ("/home/ada/.local/share", Some("nfs4")),
            ("/home/ada/scratch/data", None),
            ("/homes/ada", None),
            ("/mnt/my server/data", Some("sshfs")),
        ] {
            assert_eq!(network_mount(mounts, Path::new(folder)), kind, "{folder}");
        }
    }
}
