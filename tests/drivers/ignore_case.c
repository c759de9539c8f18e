// Makes a Linux disk ignore case for one process, as a Mac's does. Load it with LD_PRELOAD.
//
// It covers the calls by which the hook looks at files, and none that changes one.

#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <linux/fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

// Gives `name` the spelling of an entry of `folder`, if it has one that differs only in case.
static void respell(const char *folder, char *name) {
    DIR *entries = REAL(opendir)(folder);
    if (!entries) return;
    for (struct dirent *entry; (entry = readdir(entries));)
        if (strcasecmp(entry->d_name, name) == 0) strcpy(name, entry->d_name);
    closedir(entries);
}

// An absolute path as the disk spells it. The result lasts until this thread's next call.
static const char *on_disk(const char *path) {
    static __thread char result[PATH_MAX];
    char names[PATH_MAX], *rest = names;
    if (!path || path[0] != '/' || snprintf(names, sizeof names, "%s", path) >= PATH_MAX) return path;
    char *end = stpcpy(result, "/");
    for (char *name; (name = strsep(&rest, "/"));) {
        if (!*name) continue;
        strcpy(end, name);
        if (syscall(SYS_faccessat, -1, result, F_OK) != 0) {
            *end = '\0';
            respell(result, name);
        }
        end = stpcpy(stpcpy(end, name), rest ? "/" : "");
    }
    return result;
}

int statx(int folder, const char *path, int flags, unsigned mask, struct statx *found) {
    return syscall(SYS_statx, folder, on_disk(path), flags, mask, found);
}

ssize_t readlink(const char *path, char *target, size_t size) {
    return REAL(readlink)(on_disk(path), target, size);
}

DIR *opendir(const char *path) {
    return REAL(opendir)(on_disk(path));
}

int open64(const char *path, int flags, mode_t mode) {
    return syscall(SYS_openat, AT_FDCWD, on_disk(path), flags, mode);
}
