#include "base/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/numbers.h"

#define DRAFT_PREFIX ".kerntape-draft-"

static const int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXFSZ};
static struct output *volatile unfinished;

static void remove_drafts(int signal)
{
    for (const struct output *output = unfinished; output; output = output->next)
        folder_remove(output->draft, NULL);
    raise(signal);
}

/* A signal that is ignored or handled does not end the command, and is left so. */
static void remove_on_signal(struct output *output)
{
    output->next = unfinished;
    unfinished = output;
    struct sigaction action = {.sa_handler = remove_drafts, .sa_flags = SA_RESETHAND}, old;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        if (sigaction(ending_signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(ending_signals[i], &action, NULL);
}

static void forget(const struct output *output)
{
    struct output *volatile *link = &unfinished;
    while (*link && *link != output)
        link = &(*link)->next;
    if (*link)
        *link = output->next;
}

static bool name_draft(struct output *output, const char *folder, struct error *error)
{
    if (!path_format(output->draft, error, "%s/" DRAFT_PREFIX "%d-%llx", folder, getpid(),
                     (unsigned long long)clock_now()))
        return false;
    remove_on_signal(output);
    return true;
}

static bool is_of_kind(const char *path, const struct output_kind *kind, struct error *error)
{
    struct bytes contents;
    if (!file_map(path, &contents, error))
        return false;
    bool marked = !contents.size ||
                  memmem(contents.data, MIN(contents.size, KIB), kind->mark, strlen(kind->mark));
    file_unmap(contents);
    return marked || error_set(error, "%s: exists, and is not %s; remove it or name another", path,
                               kind->name);
}

/* A link stays, and what it leads to is replaced. */
static bool find_target(const char *path, char target[PATH_MAX], char folder[PATH_MAX],
                        struct error *error)
{
    char copy[PATH_MAX];
    return (realpath(path, target) || path_format(target, error, "%s", path)) &&
           path_format(copy, error, "%s", target) &&
           path_format(folder, error, "%s", dirname(copy));
}

bool output_check_file(const char *path, const struct output_kind *kind, struct error *error)
{
    char target[PATH_MAX], folder[PATH_MAX];
    struct stat status;
    if (!*path)
        return error_set(error, "the file's name is empty");
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return error_set(error, "%s: is a folder; name the file to write", path);
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT)
        return error_set_errno(error, "%s", path);
    if (exists && !S_ISREG(status.st_mode))
        return true;
    return (!exists || is_of_kind(path, kind, error)) && find_target(path, target, folder, error) &&
           (access(folder, W_OK) == 0 || error_set_errno(error, "%s", path));
}

bool output_begin_file(struct output *output, const char *path, const struct output_kind *kind,
                       struct error *error)
{
    *output = (struct output){.path = path};
    char folder[PATH_MAX];
    struct stat status;
    if (!output_check_file(path, kind, error))
        return false;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return (output->file = fopen(path, "we")) || error_set_errno(error, "%s", path);
    if (!find_target(path, output->target, folder, error) || !name_draft(output, folder, error))
        return false;
    if (!(output->file = fopen(output->draft, "wxe")))
        return error_set_errno(error, "%s", path);
    if (exists)
        fchmod(fileno(output->file), status.st_mode & 0777);
    return true;
}

/* The draft of a command that was killed outright is not in the way. */
static int is_content(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
           strncmp(entry->d_name, DRAFT_PREFIX, strlen(DRAFT_PREFIX)) != 0;
}

bool output_create_folder(const char *path, struct error *error)
{
    if (!folder_create(path, error))
        return false;
    DIR *folder = opendir(path);
    if (!folder)
        return error_set_errno(error, "%s", path);
    bool empty = true;
    for (struct dirent *entry; empty && (entry = readdir(folder));)
        empty = !is_content(entry);
    closedir(folder);
    return empty ||
           error_set(error, "%s: the folder is not empty; remove it or name another", path);
}

bool output_begin_folder(struct output *output, const char *path, struct error *error)
{
    *output = (struct output){.path = path};
    char parent[PATH_MAX];
    struct stat status;
    if (!*path)
        return error_set(error, "the folder's name is empty");
    if (!find_target(path, output->target, parent, error))
        return false;
    if (!folder_create(parent, error))
        return error_prefix(error, "%s", path);
    /* One that exists may be a mount point or a shell's working folder, so it is not replaced. */
    output->fills_folder = lstat(output->target, &status) == 0;
    return (!output->fills_folder || output_create_folder(path, error)) &&
           name_draft(output, output->fills_folder ? output->target : parent, error) &&
           (mkdir(output->draft, 0777) == 0 || error_set_errno(error, "%s", path));
}

/* The old file goes only when the new one is on the disk. */
static bool close_file(struct output *output, bool whole, struct error *error)
{
    bool replaces = *output->draft && access(output->target, F_OK) == 0;
    whole = whole && ((fflush(output->file) == 0 && !ferror(output->file) &&
                       (!replaces || fsync(fileno(output->file)) == 0 || errno == EINVAL)) ||
                      error_set_errno(error, "%s", output->path));
    return fclose(output->file) == 0 ? whole : whole && error_set_errno(error, "%s", output->path);
}

static bool put_in_place(const struct output *output, struct error *error)
{
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    bool placed = output->fills_folder ? folder_move_contents(output->draft, output->target, error)
                                       : rename(output->draft, output->target) == 0 ||
                                             error_set_errno(error, "%s", output->path);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return placed;
}

/* The user knows the output by its own name. */
static void hide_draft_name(const struct output *output, struct error *error)
{
    struct error old = *error;
    const char *found = strstr(old.message, output->draft);
    if (found)
        error_format(error, "%.*s%s%s", (int)(found - old.message), old.message, output->path,
                     found + strlen(output->draft));
}

bool output_end(struct output *output, bool whole, struct error *error)
{
    if (output->file)
        whole = close_file(output, whole, error);
    if (*output->draft && !(whole = whole && put_in_place(output, error))) {
        folder_remove(output->draft, NULL);
        if (error)
            hide_draft_name(output, error);
    }
    forget(output);
    *output = (struct output){0};
    return whole;
}

bool output_write_file(const char *path, const struct output_kind *kind, struct bytes contents,
                       struct error *error)
{
    struct output output;
    bool written =
        output_begin_file(&output, path, kind, error) &&
        (file_write_all(fileno(output.file), contents) || error_set_errno(error, "%s", path));
    return output_end(&output, written, error);
}
