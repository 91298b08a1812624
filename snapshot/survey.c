/* Finds the folders in which nothing has changed, and watches them. See survey.py. */

#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The same fields as `Allowance` in feed.py. */
struct allowance {
    int inotify, folder_events, file_events;
    atomic_int watches, files, linked_files;
};

/* Of one folder. The same as in survey.py. */
enum { TAKEN = 1, UNCHANGED = 2, HAS_FILE_WATCHES = 4 };

/* What became of one folder, or of one name in it. */
struct outcome {
    int64_t watch;
    uint64_t inode;
};

/* CPython's hash of the tuple `stamp_fields`. Were the two to differ, every folder would count as
 * changed, which costs only time. */
static int64_t stamp_of(const struct stat *status) {
    const uint64_t prime_1 = 11400714785074694791u, prime_2 = 14029467366897019727u;
    const uint64_t prime_5 = 2870177450012600261u, modulus = (UINT64_C(1) << 61) - 1;
    const uint64_t fields[] = {
        status->st_ino,
        (uint64_t)status->st_ctim.tv_sec * 1000000000 + status->st_ctim.tv_nsec,
        (uint64_t)status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec,
        status->st_size,
        status->st_mode,
        status->st_nlink,
    };
    uint64_t hash = prime_5;
    for (int at = 0; at < 6; at++) {
        hash += fields[at] % modulus * prime_2;
        hash = (hash << 31 | hash >> 33) * prime_1;
    }
    return hash + (6 ^ prime_5 ^ 3527539);
}

/* inotify takes no folder descriptor, and the way through /proc doubles its cost. */
static _Thread_local bool is_in_folder;

static int watch(struct allowance *left, int folder, const char *name, int events) {
    char path[sizeof "/proc/self/fd/2147483647/" + NAME_MAX];
    if (!is_in_folder) snprintf(path, sizeof path, "/proc/self/fd/%d/%s", folder, name);
    if (strlen(name) > NAME_MAX || left->watches-- <= 0) return 0;
    int added = inotify_add_watch(left->inotify, is_in_folder ? name : path, events);
    return added < 0 ? 0 : added;
}

static bool has_stamp(int folder, const char *name, int64_t stamp, struct stat *status) {
    int flags = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH;
    return fstatat(folder, name, status, flags) == 0 && stamp_of(status) == stamp;
}

static bool name_is_unchanged(struct allowance *left, int folder, const char *name, int64_t stamp,
                              struct outcome *outcome) {
    struct stat status;
    if (!has_stamp(folder, name, stamp, &status)) return false;
    if (!left->file_events || S_ISDIR(status.st_mode)) return true;
    if (left->files <= 0 && status.st_nlink < 2) return true;
    if (left->linked_files-- <= 0) return false;
    left->files--;
    /* Adding to the events, in case a watched folder has just taken the name. */
    outcome->watch = watch(left, folder, name, left->file_events | IN_MASK_ADD);
    if (!outcome->watch || !has_stamp(folder, name, stamp, &status)) return false;
    outcome->inode = status.st_ino;
    return true;
}

/* `text` holds, for each folder, its key, its names and an empty string. `stamps` and `outcomes`
 * have one item for each key and name, and `marks` one for each key. Several threads may share the
 * work. Each must end afterwards, as it is left in a working folder of its own. */
void survey(int root, int count, const char *text, const int64_t *stamps, struct allowance *left,
            struct outcome *outcomes, atomic_uchar *marks) {
    struct open_how how = {.flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC,
                           .resolve = RESOLVE_NO_SYMLINKS | RESOLVE_BENEATH};
    bool may_move = left->folder_events && unshare(CLONE_FS) == 0;
    for (int at = 0; at < count; at++, text++) {
        struct stat status;
        bool is_ours = !(atomic_fetch_or(&marks[at], TAKEN) & TAKEN);
        int folder = is_ours ? syscall(SYS_openat2, root, text, &how, sizeof how) : -1;
        bool same = folder >= 0;
        is_in_folder = same && may_move && fchdir(folder) == 0;
        /* The watch comes first, so that no later change can slip through. */
        if (same && left->folder_events)
            same = (outcomes->watch = watch(left, folder, ".", left->folder_events)) != 0;
        same = same && has_stamp(folder, "", *stamps, &status);
        for (stamps++, outcomes++; *(text += strlen(text) + 1); stamps++, outcomes++) {
            if (!same) continue;
            same = name_is_unchanged(left, folder, text, *stamps, outcomes);
            if (outcomes->watch) marks[at] |= HAS_FILE_WATCHES;
        }
        if (same) marks[at] |= UNCHANGED;
        if (folder >= 0) close(folder);
    }
}
