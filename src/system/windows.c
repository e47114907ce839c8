#include "system/system.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <windows.h>

enum { MOST_NAMES_TRIED = 1000, LARGEST_TRANSFER = 1 << 24 };
/* Others may do what they can on any other system: rename or delete a file that we have open. */
enum { SHARED = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

typedef struct {
    wchar_t text[SYSTEM_PATH_SIZE];
} WidePath;

/* Passes on whether a call of Windows succeeded, and if not, sets errno. */
static bool noted(bool has_succeeded)
{
    static const struct {
        DWORD error;
        int number;
    } causes[] = {
        {ERROR_FILE_NOT_FOUND, ENOENT},
        {ERROR_PATH_NOT_FOUND, ENOENT},
        {ERROR_INVALID_NAME, ENOENT},
        {ERROR_ACCESS_DENIED, EACCES},
        {ERROR_SHARING_VIOLATION, EACCES},
        {ERROR_USER_MAPPED_FILE, EACCES},
        {ERROR_FILE_EXISTS, EEXIST},
        {ERROR_ALREADY_EXISTS, EEXIST},
        {ERROR_DISK_FULL, ENOSPC},
        {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
        {ERROR_INSUFFICIENT_BUFFER, ENAMETOOLONG},
        {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
        {ERROR_NO_UNICODE_TRANSLATION, EILSEQ},
    };
    if (has_succeeded)
        return true;
    DWORD error = GetLastError();
    errno = EIO;
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
        if (causes[i].error == error)
            errno = causes[i].number;
    return false;
}

static bool widen(const char *path, WidePath *wide)
{
    return noted(
        MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide->text, SYSTEM_PATH_SIZE));
}

/* NULL if it fails. */
static HANDLE open_handle(const char *path, DWORD access, DWORD creation, DWORD flags)
{
    WidePath wide;
    if (!widen(path, &wide))
        return NULL;
    HANDLE handle = CreateFileW(wide.text, access, SHARED, NULL, creation, flags, NULL);
    if (noted(handle != INVALID_HANDLE_VALUE))
        return handle;
    DWORD attributes = GetFileAttributesW(wide.text);
    if (errno == EACCES && attributes != INVALID_FILE_ATTRIBUTES &&
        (attributes & FILE_ATTRIBUTE_DIRECTORY))
        errno = EISDIR;
    return NULL;
}

static int open_file(const char *path, DWORD access, DWORD creation)
{
    HANDLE handle = open_handle(path, access, creation, FILE_ATTRIBUTE_NORMAL);
    int file = handle ? _open_osfhandle((intptr_t)handle, _O_BINARY | _O_NOINHERIT) : -1;
    if (handle && file < 0)
        CloseHandle(handle);
    return file;
}

static HANDLE handle_of(int file)
{
    return (HANDLE)_get_osfhandle(file);
}

void system_reason(char reason[SYSTEM_REASON_SIZE])
{
    (void)snprintf(reason, SYSTEM_REASON_SIZE, "%s", strerror(errno));
}

bool system_is_separator(char character)
{
    return character == '/' || character == '\\' || character == ':';
}

static bool status_of(HANDLE handle, FileStatus *status)
{
    *status = (FileStatus){.identity.number = (uintptr_t)handle};
    if (GetFileType(handle) != FILE_TYPE_DISK)
        return true;
    BY_HANDLE_FILE_INFORMATION found;
    if (!noted(GetFileInformationByHandle(handle, &found)))
        return false;
    *status = (FileStatus){
        .identity = {found.dwVolumeSerialNumber,
                     (uint64_t)found.nFileIndexHigh << 32 | found.nFileIndexLow},
        .size = (uint64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow,
        .modified = (int64_t)((uint64_t)found.ftLastWriteTime.dwHighDateTime << 32 |
                              found.ftLastWriteTime.dwLowDateTime),
        .is_regular = !(found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY),
    };
    return true;
}

bool system_status(const char *path, FileStatus *status)
{
    HANDLE handle = open_handle(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    bool is_found = handle && status_of(handle, status);
    if (handle)
        CloseHandle(handle);
    return is_found;
}

bool system_file_status(int file, FileStatus *status)
{
    return status_of(handle_of(file), status);
}

bool system_name_is_taken(const char *path)
{
    WidePath wide;
    return widen(path, &wide) && GetFileAttributesW(wide.text) != INVALID_FILE_ATTRIBUTES;
}

bool system_resolve(const char *path, char resolved[SYSTEM_PATH_SIZE])
{
    HANDLE handle = open_handle(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    if (!handle)
        return false;
    WidePath wide;
    DWORD length = GetFinalPathNameByHandleW(handle, wide.text, SYSTEM_PATH_SIZE, 0);
    CloseHandle(handle);
    if (!noted(length && length < SYSTEM_PATH_SIZE))
        return false;
    /* With the prefix \\?\ a slash that is added later would be no separator. */
    wchar_t *plain = wide.text + wcslen(L"\\\\?\\");
    if (wcsncmp(plain, L"UNC\\", 4) == 0) {
        plain += 2;
        *plain = L'\\';
    }
    return noted(
        WideCharToMultiByte(CP_UTF8, 0, plain, -1, resolved, SYSTEM_PATH_SIZE, NULL, NULL));
}

bool system_remove(const char *path)
{
    /* Unlike DeleteFile, this also works on a mapped file, which goes with its last handle. */
    HANDLE handle = open_handle(path, DELETE, OPEN_EXISTING,
                                FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT);
    return handle && CloseHandle(handle);
}

int system_open_to_read(const char *path)
{
    return open_file(path, GENERIC_READ, OPEN_EXISTING);
}

int system_open_stream(const char *path)
{
    return open_file(path, GENERIC_WRITE, OPEN_EXISTING);
}

int system_copy_stream(int standard_stream)
{
    int file = _dup(standard_stream);
    if (file >= 0)
        _setmode(file, _O_BINARY);
    return file;
}

ptrdiff_t system_read(int file, void *buffer, size_t capacity)
{
    return _read(file, buffer, capacity < LARGEST_TRANSFER ? (unsigned)capacity : LARGEST_TRANSFER);
}

bool system_write(int file, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        unsigned step = size - done < LARGEST_TRANSFER ? (unsigned)(size - done) : LARGEST_TRANSFER;
        int count = _write(file, (const char *)bytes + done, step);
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool system_close(int file)
{
    return _close(file) == 0;
}

static bool name_beside(char name[SYSTEM_PATH_SIZE], const char *target, int try)
{
    errno = ENAMETOOLONG;
    return snprintf(name, SYSTEM_PATH_SIZE, "%s.%lu-%d.tmp", target, GetCurrentProcessId(), try) <
           SYSTEM_PATH_SIZE;
}

/* A file here takes its permissions from its folder. */
bool system_draft_begin(Draft *draft, const char *target, const unsigned *permissions)
{
    (void)permissions;
    draft->file = -1;
    for (int try = 0; try < MOST_NAMES_TRIED && name_beside(draft->name, target, try); try++) {
        draft->file = open_file(draft->name, GENERIC_WRITE, CREATE_NEW);
        if (draft->file >= 0)
            return true;
        if (errno != EEXIST)
            break;
    }
    draft->name[0] = '\0';
    return false;
}

bool system_draft_flush(Draft *draft)
{
    int file = draft->file;
    draft->file = -1;
    return file < 0 || _close(file) == 0;
}

static bool move(const char *from, const char *to, DWORD flags)
{
    WidePath wide_from;
    WidePath wide_to;
    return widen(from, &wide_from) && widen(to, &wide_to) &&
           noted(MoveFileExW(wide_from.text, wide_to.text, flags));
}

/* Windows does not let a mapped file be replaced, but lets it be renamed. */
static bool replace_mapped(const char *draft, const char *target)
{
    char aside[SYSTEM_PATH_SIZE];
    for (int try = 0; !name_beside(aside, target, try) || !move(target, aside, 0); try++)
        if (errno != EEXIST || try == MOST_NAMES_TRIED)
            return false;
    if (move(draft, target, 0)) {
        system_remove(aside);
        return true;
    }
    int cause = errno;
    move(aside, target, 0);
    errno = cause;
    return false;
}

bool system_draft_commit(Draft *draft, const char *target)
{
    bool is_done =
        system_draft_flush(draft) && (move(draft->name, target, MOVEFILE_REPLACE_EXISTING) ||
                                      (errno == EACCES && replace_mapped(draft->name, target)));
    if (is_done)
        draft->name[0] = '\0';
    return is_done;
}

void system_draft_abandon(Draft *draft)
{
    system_draft_flush(draft);
    if (draft->name[0])
        system_remove(draft->name);
    draft->name[0] = '\0';
}

MappedRange system_map(int file, uint64_t offset, size_t size)
{
    HANDLE section = CreateFileMappingW(handle_of(file), NULL, PAGE_READONLY, 0, 0, NULL);
    if (!noted(section))
        return (MappedRange){0};
    MappedRange range = {
        MapViewOfFile(section, FILE_MAP_READ, (DWORD)(offset >> 32), (DWORD)offset, size), size};
    /* While this handle is open, a removal of the file waits. Without it, the removal would fail.
     */
    if (noted(range.bytes))
        DuplicateHandle(GetCurrentProcess(), handle_of(file), GetCurrentProcess(), &range.holder, 0,
                        FALSE, DUPLICATE_SAME_ACCESS);
    CloseHandle(section);
    return range;
}

void system_unmap(MappedRange range)
{
    UnmapViewOfFile(range.bytes);
    if (range.holder)
        CloseHandle(range.holder);
}

void system_prefer_huge_pages(void *block, size_t size)
{
    (void)block;
    (void)size;
}

double system_seconds(void)
{
    LARGE_INTEGER count;
    LARGE_INTEGER frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return (double)count.QuadPart / (double)frequency.QuadPart;
}
