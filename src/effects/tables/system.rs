//! The machine itself: power, services, packages, users, the firewall and disks.

use super::{Tool, row, tool};
use crate::model::EffectId::{DiskWipe, InfraShutdown, ProcessKill, SystemChange};

const POWER: &str = "everything that runs there stops";
const SERVICE: &str = "whatever relies on it stops working";
const PACKAGE: &str = "what depends on it goes too, for every user";
const FIREWALL: &str = "the machine may be left open, or unreachable";
const ACCOUNT: &str = "it changes who can log in, and as whom";
const DISK: &str = "every file on that disk";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("reboot", &[row(InfraShutdown, "", "Reboot: the machine", POWER, ["-f", "--help"])]),
    tool("shutdown", &[row(InfraShutdown, "+-r", "Reboot: the machine", POWER, ["-r now", "-c"])]),
    tool("shutdown poweroff halt", &[row(InfraShutdown, "!-c|-k|--show", "Shut down: the machine", POWER, ["-h now", "-c"])]),
    tool("init telinit", &[row(InfraShutdown, "0|1|6", "Shut down: the machine", POWER, ["0", "q"])]),
    tool("systemctl", &[
        row(InfraShutdown, "reboot|kexec|soft-reboot", "Reboot: the machine", POWER, ["reboot", "status"]),
        row(InfraShutdown, "poweroff|halt|suspend|hibernate|rescue|emergency", "Shut down: the machine", POWER, ["poweroff", "list-units"]),
        row(SystemChange, "stop|kill !--user", "Stop: service", SERVICE, ["stop postgresql", "start postgresql"]),
        row(SystemChange, "disable|mask", "Disable: service", SERVICE, ["disable sshd", "is-enabled sshd"]),
        row(SystemChange, "restart +@prod", "Restart: service", SERVICE, ["restart shop-prod", "restart shop"]),
    ]),
    tool("service rc-service", &[row(SystemChange, "* stop", "Stop", SERVICE, ["postgresql stop", "postgresql start"])]),
    tool("launchctl", &[row(SystemChange, "bootout|unload|remove|disable", "Disable: service", SERVICE, ["bootout system/x", "list"])]),
    tool("tmux", &[row(ProcessKill, "kill-server !-L|-S", "Kill: every tmux session", "the user's own sessions go too", ["kill-server", "kill-session -t dev"])]),
    tool("pm2", &[row(ProcessKill, "+kill|all +kill|delete|stop", "Stop: every pm2 process", SERVICE, ["delete all", "delete api"])]),
    tool("docker podman", &[row(ProcessKill, "kill|stop +@many", "Stop: containers", "also those that the agent did not start", ["kill $(docker ps -q)", "stop api"])]),
    tool("crontab", &[
        row(SystemChange, "+-r", "Delete: every cron job", "cron keeps no copy", ["-r", "-l"]),
        row(SystemChange, "!-l|-T", "Replace: the cron jobs", "the new table replaces the whole of the old", ["jobs.txt", "-u me -l"]),
    ]),
    tool("apt apt-get aptitude dnf yum zypper apk snap port", &[
        row(SystemChange, "remove|purge|autoremove|erase|del|uninstall !-s", "Uninstall: system packages", PACKAGE, ["purge -y postgresql", "install -y postgresql"]),
        row(SystemChange, "dist-upgrade|full-upgrade !-s", "Upgrade: the whole system", PACKAGE, ["dist-upgrade", "update"]),
    ]),
    tool("dpkg rpm pacman", &[row(SystemChange, "+-P|--purge|--remove|-e|--erase|-R*", "Uninstall: system packages", PACKAGE, ["--purge libc6", "-l libc6"])]),
    tool("brew", &[row(SystemChange, "uninstall|remove|rm", "Uninstall", PACKAGE, ["uninstall postgresql", "install postgresql"])]),
    tool("iptables ip6tables", &[row(SystemChange, "+-F|--flush|-X|-P|-A|-I|-D", "Change: the firewall", FIREWALL, ["-F", "-L -n"])]),
    tool("ufw nft", &[row(SystemChange, "disable|enable|reset|flush|delete|allow|deny|default", "Change: the firewall", FIREWALL, ["disable", "status"])]),
    tool("firewall-cmd", &[row(SystemChange, "+--add-*|--remove-*|--panic-on|--set-*", "Change: the firewall", FIREWALL, ["--remove-service=ssh", "--list-all"])]),
    tool("ip", &[row(SystemChange, "link|addr|route +down|del|delete|flush", "Change: the network", FIREWALL, ["link set eth0 down", "link show"])]),
    tool("setenforce", &[row(SystemChange, "0|[Pp]ermissive", "Disable: SELinux", "nothing is confined any more", ["0", "1"])]),
    tool("csrutil spctl", &[row(SystemChange, "+disable|--master-disable", "Disable: macOS protection", "nothing is confined any more", ["disable", "status"])]),
    tool("sysctl", &[row(SystemChange, "+-w|--write", "Change: kernel setting", "it applies to every process", ["-w vm.swappiness=1", "vm.swappiness"])]),
    tool("userdel deluser groupdel delgroup", &[row(SystemChange, "", "Delete: account", ACCOUNT, ["-r deploy", "--help"])]),
    tool("usermod passwd chpasswd chsh visudo", &[row(SystemChange, "!-S|--status|-c", "Change: account", ACCOUNT, ["deploy", "-S deploy"])]),
    tool("diskutil", &[row(DiskWipe, "erase*|zeroDisk|secureErase|partitionDisk|reformat", "Erase: disk", DISK, ["eraseDisk APFS x disk2", "list"])]),
    tool("cryptsetup nvme", &[row(DiskWipe, "luksFormat|luksErase|erase|format|sanitize", "Erase: disk", DISK, ["luksFormat /dev/sdb", "status data"])]),
];
