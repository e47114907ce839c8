#define _GNU_SOURCE /* O_TMPFILE, MADV_HUGEPAGE */
#define _FILE_OFFSET_BITS 64
#include "system/system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MOST_NAMES_TRIED = 1000, LARGEST_WRITE = 1 << 30 };

void system_reason(char reason[SYSTEM_REASON_SIZE])
{
    (void)snprintf(reason, SYSTEM_REASON_SIZE, "%s", strerror(errno));
}

bool system_is_separator(char character)
{
    return character == '/';
}

static FileStatus status_of(const struct stat *status)
{
#ifdef __APPLE__
    struct timespec modified = status->st_mtimespec;
#else
    struct timespec modified = status->st_mtim;
#endif
    return (FileStatus){
        .identity = {(uint64_t)status->st_dev, status->st_ino},
        .size = (uint64_t)status->st_size,
        .modified = (int64_t)((uint64_t)modified.tv_sec * 1000000000 + (uint64_t)modified.tv_nsec),
        .permissions = status->st_mode & (S_IRWXU | S_IRWXG | S_IRWXO),
        .is_regular = S_ISREG(status->st_mode),
    };
}

bool system_status(const char *path, FileStatus *status)
{
    struct stat found;
    if (stat(path, &found) != 0)
        return false;
    *status = status_of(&found);
    return true;
}

bool system_file_status(int file, FileStatus *status)
{
    struct stat found;
    if (fstat(file, &found) != 0)
        return false;
    *status = status_of(&found);
    return true;
}

bool system_name_is_taken(const char *path)
{
    struct stat found;
    return lstat(path, &found) == 0;
}

bool system_resolve(const char *path, char resolved[SYSTEM_PATH_SIZE])
{
    return realpath(path, resolved);
}

bool system_remove(const char *path)
{
    return unlink(path) == 0;
}

int system_open_to_read(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC);
}

int system_open_stream(const char *path)
{
    return open(path, O_WRONLY | O_CLOEXEC);
}

int system_copy_stream(int standard_stream)
{
    return fcntl(standard_stream, F_DUPFD_CLOEXEC, 0);
}

ptrdiff_t system_read(int file, void *buffer, size_t capacity)
{
    ssize_t count;
    do
        count = read(file, buffer, capacity < LARGEST_WRITE ? capacity : LARGEST_WRITE);
    while (count < 0 && errno == EINTR);
    return count;
}

bool system_write(int file, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t step = size - done < LARGEST_WRITE ? size - done : LARGEST_WRITE;
        ssize_t count = write(file, (const char *)bytes + done, step);
        if (count < 0 && errno != EINTR)
            return false;
        done += count < 0 ? 0 : (size_t)count;
    }
    return true;
}

bool system_close(int file)
{
    return close(file) == 0;
}

/* Copies the folder of `target`, and then `name`. */
static bool path_beside(char path[SYSTEM_PATH_SIZE], const char *target, const char *name)
{
    const char *slash = strrchr(target, '/');
    int length = slash ? (int)(slash - target) + 1 : 0;
    errno = ENAMETOOLONG;
    return snprintf(path, SYSTEM_PATH_SIZE, "%.*s%s", length, target, name) < SYSTEM_PATH_SIZE;
}

/* Creates the draft under an unused name, or links it there if it exists without one. */
static bool name_draft(Draft *draft, const char *target, mode_t mode)
{
    char unnamed[32];
    (void)snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", draft->file);
    for (int try = 0; try < MOST_NAMES_TRIED; try++) {
        char name[64];
        (void)snprintf(name, sizeof name, "shapec-%ld-%d.tmp", (long)getpid(), try);
        if (!path_beside(draft->name, target, name))
            break;
        if (draft->file >= 0) {
            if (linkat(AT_FDCWD, unnamed, AT_FDCWD, draft->name, AT_SYMLINK_FOLLOW) == 0)
                return true;
        } else {
            draft->file = open(draft->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
            if (draft->file >= 0)
                return true;
        }
        if (errno != EEXIST)
            break;
    }
    draft->name[0] = '\0';
    return false;
}

bool system_draft_begin(Draft *draft, const char *target, const unsigned *permissions)
{
    mode_t mode = permissions ? (mode_t)*permissions : 0666;
    *draft = (Draft){.file = -1};
#ifdef __linux__
    /* Only Linux has files without a name, and not on every file system. */
    char folder[SYSTEM_PATH_SIZE];
    if (path_beside(folder, target, ".") && access("/proc/self/fd", X_OK) == 0)
        draft->file = open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
#endif
    if (draft->file < 0 && !name_draft(draft, target, mode))
        return false;
    if (permissions)
        (void)fchmod(draft->file, mode); /* The user's mask has narrowed them. */
    return true;
}

bool system_draft_flush(Draft *draft)
{
    /* A network file system reports a full disk whenever a descriptor is closed. */
    int copy = dup(draft->file);
    return copy < 0 || close(copy) == 0;
}

bool system_draft_commit(Draft *draft, const char *target)
{
    /* A link cannot replace a file, so the draft has a name for a moment. No signal ends us then.
     */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    bool is_done =
        (draft->name[0] || name_draft(draft, target, 0)) && rename(draft->name, target) == 0;
    int cause = errno;
    if (is_done)
        draft->name[0] = '\0';
    system_draft_abandon(draft);
    sigprocmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return is_done;
}

void system_draft_abandon(Draft *draft)
{
    if (draft->file >= 0)
        close(draft->file);
    if (draft->name[0])
        unlink(draft->name);
    draft->file = -1;
    draft->name[0] = '\0';
}

MappedRange system_map(int file, uint64_t offset, size_t size)
{
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, (off_t)offset);
    return (MappedRange){bytes == MAP_FAILED ? NULL : bytes, size};
}

void system_unmap(MappedRange range)
{
    munmap((void *)range.bytes, range.size);
}

void system_prefer_huge_pages(void *block, size_t size)
{
#ifdef __linux__
    size_t into_page = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)block - into_page, into_page + size, MADV_HUGEPAGE);
#else
    (void)block;
    (void)size;
#endif
}

double system_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
