#include "tape/space.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/numbers.h"

#define COUNT_PATH "%s/space-used"

/* Where the file system has no locks, processes that count at one moment may lose a share. */
static bool add_to_count(struct tape_space *space, uint64_t more, uint64_t allowed)
{
    uint64_t used = 0;
    int descriptor = open(space->path, O_RDWR | O_CLOEXEC);
    while (descriptor >= 0 && flock(descriptor, LOCK_EX) != 0 && errno == EINTR)
        ;
    bool counted = descriptor >= 0 && pread(descriptor, &used, sizeof used, 0) >= 0;
    used = MAX(used, space->last_seen) + more;
    bool fits = used <= allowed;
    if (fits) {
        space->last_seen = used;
        if (counted)
            (void)!pwrite(descriptor, &used, sizeof used, 0);
    }
    if (descriptor >= 0) {
        flock(descriptor, LOCK_UN); /* a child forked meanwhile would keep it past the close */
        close(descriptor);
    }
    return fits;
}

bool tape_space_open(struct tape_space *space, const char *folder, uint64_t limit,
                     struct error *error)
{
    *space = (struct tape_space){.limit = limit};
    if (!limit)
        return true;
    if (!path_format(space->path, error, COUNT_PATH, folder))
        return false;
    int descriptor = open(space->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return error_set_errno(error, "%s", space->path);
    close(descriptor);
    /* For the note that `record` keeps of the run. */
    add_to_count(space, 2 * (uint64_t)sysconf(_SC_PAGESIZE), UINT64_MAX);
    return true;
}

void tape_space_remove(const char *folder)
{
    char path[PATH_MAX];
    if (path_format(path, NULL, COUNT_PATH, folder))
        unlink(path);
}

bool tape_space_take(struct tape_space *space, enum tape_space_use use, uint64_t file_size,
                     uint64_t more)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file_size + more > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    if (!space || !space->limit)
        return true;
    uint64_t allowed = space->limit - (use == SPACE_FOR_BLOBS ? space->limit / 8 : 0);
    if (add_to_count(space, more, allowed))
        return true;
    errno = EDQUOT;
    return false;
}

const char *tape_space_explain(int cause)
{
    switch (cause) {
    case EDQUOT:
        return "the tape has reached its size limit";
    case EFBIG:
        return "the tape has reached the limit on file sizes";
    case ENOSPC:
        return "the disk is full";
    default:
        return strerror(cause);
    }
}
