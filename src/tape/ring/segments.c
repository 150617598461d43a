/* Finding a ring's segments, while its writer may be adding and dropping some. */
#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "tape/folder.h"
#include "tape/ring/layout.h"
#include "tape/ring/reader.h"

#define MOST_ATTEMPTS 8

/* 0 for any other file. */
static uint64_t number_in(const char *name)
{
    uint64_t number = strtoull(name + strcspn(name, "123456789"), NULL, 10);
    char spelled[NAME_MAX];
    snprintf(spelled, sizeof spelled, SEGMENT_NAME, number);
    return strcmp(spelled, name) == 0 ? number : 0;
}

static int is_segment(const struct dirent *entry)
{
    return number_in(entry->d_name) != 0;
}

typedef ARRAY(struct log_view *) view_list;

/*
 * The newest first, so that each of the others has all the operations that came before it. Leaves
 * `is_outrun` set if all that were listed have been dropped since.
 */
static bool open_segments(const char *folder, view_list *views, bool *is_outrun,
                          struct error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_segment, versionsort);
    if (count < 0)
        return error_set_errno(error, "%s", folder);
    bool ok = array_reserve(views, (size_t)count) || error_no_memory(error);
    *is_outrun = false;
    for (int i = count; i-- > 0; free(entries[i])) {
        char path[PATH_MAX];
        if (!ok || *is_outrun ||
            !(ok = path_format(path, error, "%s/%s", folder, entries[i]->d_name)))
            continue;
        struct log_view *view = log_view_open(path, error);
        if (view)
            views->items[views->count++] = view;
        ok = view || access(path, F_OK) != 0;
        *is_outrun = !views->count;
    }
    free(entries);
    return ok;
}

/* Lists the folder anew, since a writer may have gone on while the segments were opened. */
static bool has_its_end(const char *folder, const struct log_view *log, struct error *error)
{
    uint64_t newest = log_view_newest_segment(log);
    if (!newest)
        return true;
    struct dirent **entries;
    int count = scandir(folder, &entries, is_segment, NULL);
    if (count < 0)
        return error_set_errno(error, "%s", folder);
    bool found = false;
    for (int i = count; i-- > 0; free(entries[i]))
        found |= number_in(entries[i]->d_name) >= newest;
    free(entries);
    return found ||
           error_set(error, SEGMENT_PATH ": the ring's last segment is missing", folder, newest);
}

struct log_view *ring_open_log(const char *folder, struct error *error)
{
    view_list views = {0};
    char path[PATH_MAX];
    bool ok = path_format(path, error, TAPE_EVENTS_PATH, folder), is_outrun = true;
    for (int attempt = 0; ok && is_outrun; attempt++)
        ok = attempt < MOST_ATTEMPTS && open_segments(folder, &views, &is_outrun, error);
    /* Last of all, so that it defines whatever they name. */
    struct log_view *log = ok ? log_view_open(path, error) : NULL;
    ok = log && has_its_end(folder, log, error);
    for (size_t i = views.count; i-- > 0;)
        if (!(ok = ok && (log_view_add_segment(log, views.items[i]) || error_no_memory(error))))
            log_view_close(views.items[i]);
    array_free(&views);
    if (!ok)
        log_view_close(log);
    return ok ? log : NULL;
}

static uint64_t number_of(const struct log_view *segment)
{
    return number_in(strrchr(log_view_path(segment), '/') + 1);
}

uint64_t ring_first_launch(struct log_view *log)
{
    size_t first = log_view_segment_count(log);
    if (!first--)
        return 0;
    while (first && number_of(log_view_segment(log, first - 1)) + 1 ==
                        number_of(log_view_segment(log, first)))
        first--;
    struct log_cursor cursor = log_view_lane(log_view_segment(log, first), LOG_LANE_EVENTS, 0);
    struct log_record record;
    if (number_of(cursor.view) == 1 || log_next(&cursor, &record, NULL) != READ_ITEM)
        return 0;
    struct cursor in = cursor_over(record.payload);
    return checkpoint_decode(&in).last_launch + 1;
}
