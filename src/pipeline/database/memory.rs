//! How much memory there is to keep databases in.

use procfs::ProcessCGroup;
use procfs::process::{MountInfo, Process};
use rustix::process::{Resource, getrlimit};
use std::path::Path;
use std::sync::LazyLock;

/// The machine's, or less where a container, a scheduler, systemd or `ulimit` has set a limit.
pub fn usable_memory() -> usize {
    static BYTES: LazyLock<u64> = LazyLock::new(|| {
        let machine = rustix::system::sysinfo();
        let own = Process::myself().and_then(|process| Ok((process.cgroups()?.0, process.mountinfo()?.0)));
        let limits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
        let limits = limits.into_iter().chain([own.ok().and_then(|(groups, mounts)| cgroup_limit(&groups, &mounts))]);
        limits.flatten().fold(machine.totalram * u64::from(machine.mem_unit), u64::min)
    });
    *BYTES as usize
}

/// The lowest limit of the process's control group and of those above it, in either version of cgroups.
fn cgroup_limit(groups: &[ProcessCGroup], mounts: &[MountInfo]) -> Option<u64> {
    let limit_under = |mount: &MountInfo| {
        let (group, files) = match &*mount.fs_type {
            "cgroup2" => (groups.iter().find(|group| group.hierarchy == 0)?, &["memory.max", "memory.high"][..]),
            "cgroup" if mount.super_options.contains_key("memory") => {
                let has_memory = |group: &&ProcessCGroup| group.controllers.iter().any(|name| name == "memory");
                (groups.iter().find(has_memory)?, &["memory.limit_in_bytes"][..])
            }
            _ => return None,
        };
        let folders = Path::new(&group.pathname).strip_prefix(&mount.root).ok()?.ancestors();
        let paths = folders.flat_map(|folder| files.iter().map(move |file| mount.mount_point.join(folder).join(file)));
        paths.filter_map(|path| std::fs::read_to_string(path).ok()?.trim().parse().ok()).min()
    };
    mounts.iter().filter_map(limit_under).min()
}

#[cfg(test)]
mod tests {
    use super::*;
    use procfs::{FromRead, ProcessCGroups};

    #[test]
    fn the_lowest_limit_above_the_process_counts() {
        for (groups, root, kind, file) in [
            ("0::/job/step/task", "/", "cgroup2 cgroup2 rw", "memory.max"),
            ("4:memory:/box/job/step/task\n0::/", "/box", "cgroup cgroup rw,memory", "memory.limit_in_bytes"),
        ] {
            let top = tempfile::tempdir().unwrap();
            for (folder, limit) in
                [("job", "5000\n"), ("job/step", "7000\n"), ("job/step/task", "max\n"), ("other", "1\n")]
            {
                std::fs::create_dir(top.path().join(folder)).unwrap();
                std::fs::write(top.path().join(folder).join(file), limit).unwrap();
            }
            let mount = MountInfo::from_line(&format!("30 24 0:26 {root} {} rw - {kind}", top.path().display()));
            let groups = ProcessCGroups::from_read(groups.as_bytes()).unwrap().0;
            assert_eq!(cgroup_limit(&groups, &[mount.unwrap()]), Some(5000));
        }
    }
}
