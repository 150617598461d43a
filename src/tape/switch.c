#include "tape/switch.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"

#define SWITCH_PATH "%s/deep"

bool tape_switch_is_on(const char *folder)
{
    char path[PATH_MAX];
    int saved_errno = errno;
    bool on = path_format(path, NULL, SWITCH_PATH, folder) && access(path, F_OK) == 0;
    errno = saved_errno;
    return on;
}

bool tape_switch_set(const char *folder, bool on, struct error *error)
{
    char path[PATH_MAX];
    if (!path_format(path, error, SWITCH_PATH, folder))
        return false;
    if (on)
        return file_write(path, bytes_of(NULL, 0), error);
    return unlink(path) == 0 || errno == ENOENT || error_set_errno(error, "%s", path);
}
