#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool map_descriptor(int descriptor, const char *path, struct bytes *contents,
                           struct error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return error_set_errno(error, "%s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s: %s", path,
                         S_ISDIR(status.st_mode) ? "is a folder, not a file" : "not a plain file");
    if (status.st_size == 0)
        return true;
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return error_set_errno(error, "%s", path);
    *contents = bytes_of(data, (size_t)status.st_size);
    return true;
}

bool file_map(const char *path, struct bytes *contents, struct error *error)
{
    *contents = bytes_of(NULL, 0);
    /* Without O_NONBLOCK, opening a pipe by mistake would hang. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_set_errno(error, "%s", path);
    bool mapped = map_descriptor(descriptor, path, contents, error);
    close(descriptor);
    return mapped;
}

void file_unmap(struct bytes contents)
{
    if (contents.size)
        munmap((void *)contents.data, contents.size);
}

bool file_write_all(int descriptor, struct bytes contents)
{
    for (size_t done = 0; done < contents.size;) {
        ssize_t written = write(descriptor, contents.data + done, contents.size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

bool file_write(const char *path, struct bytes contents, struct error *error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return error_set_errno(error, "%s", path);
    bool written = file_write_all(descriptor, contents) || error_set_errno(error, "%s", path);
    if (close(descriptor) != 0 && written)
        return error_set_errno(error, "%s", path);
    return written;
}

bool path_format(char path[PATH_MAX], struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    return (length >= 0 && length < PATH_MAX) ||
           error_set(error, "%.100s...: the path is too long", path);
}

bool folder_create(const char *path, struct error *error)
{
    char partial[PATH_MAX];
    if (!path_format(partial, error, "%s", path))
        return false;
    for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(partial, 0777); /* A failure here shows in the last step. */
        *slash = '/';
    }
    struct stat status;
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        return error_set_errno(error, "%s", path);
    return (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) ||
           error_set(error, "%s: exists and is not a folder", path);
}

/* Uses system calls alone. Each pass starts afresh, since removal reorders some file systems. */
static bool remove_below(int parent, const char *name)
{
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return unlinkat(parent, name, 0) == 0;
    _Alignas(struct dirent64) char entries[2048];
    bool removed = true;
    for (bool found = true; removed && found;) {
        found = false;
        lseek(folder, 0, SEEK_SET);
        for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
            for (long at = 0; removed && at < size;) {
                const char *entry = entries + at + offsetof(struct dirent64, d_name);
                unsigned short length;
                memcpy(&length, entries + at + offsetof(struct dirent64, d_reclen), sizeof length);
                at += length;
                if (strcmp(entry, ".") == 0 || strcmp(entry, "..") == 0)
                    continue;
                found = true;
                removed = remove_below(folder, entry);
            }
        }
    }
    int cause = errno;
    close(folder);
    errno = cause;
    return removed && unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

bool folder_remove(const char *path, struct error *error)
{
    return remove_below(AT_FDCWD, path) || error_set_errno(error, "%s", path);
}

bool folder_move_entry(const char *from, const char *to, const char *name, struct error *error)
{
    char old[PATH_MAX], new[PATH_MAX];
    return path_format(old, error, "%s/%s", from, name) &&
           path_format(new, error, "%s/%s", to, name) &&
           (rename(old, new) == 0 || error_set_errno(error, "%s", new));
}

bool folder_move_contents(const char *from, const char *to, struct error *error)
{
    struct dirent **entries;
    int count = scandir(from, &entries, NULL, NULL);
    if (count < 0)
        return error_set_errno(error, "%s", from);
    bool moved = true;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (moved && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            moved = folder_move_entry(from, to, name, error);
        free(entries[i]);
    }
    free(entries);
    return moved && (rmdir(from) == 0 || error_set_errno(error, "%s", from));
}
