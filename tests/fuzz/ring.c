/* The input is a ring's logs, each after its number as a u8 and its size as a u32. 0 is the main.
 */
#include <sys/stat.h>

#include "base/numbers.h"
#include "fuzz.h"

#define MOST_LOGS 8

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = cursor_over(bytes_of(data, size));
    const char *folder = fuzz_write_file("events.log", (struct bytes){0});
    for (int i = 0; i < MOST_LOGS && cursor_left(&input); i++) {
        char name[32] = "events.log";
        unsigned number = cursor_u8(&input);
        uint32_t log_size = cursor_u32(&input);
        if (number)
            snprintf(name, sizeof name, "segment-%u.log", number);
        fuzz_write_file(name, cursor_take(&input, MIN(log_size, cursor_left(&input))));
    }
    fuzz_read_tape(folder);
    REQUIRE(folder_remove(folder, NULL) && mkdir(folder, 0700) == 0);
    return 0;
}
