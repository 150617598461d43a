/*
 * Stands in for NAME.aarch64 under the name NAME, so that programs start one another with no
 * handler in the kernel. It is static, as the emulator is, and so passes LD_PRELOAD on unheeded.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    static char path[PATH_MAX + sizeof ".aarch64"];
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX);
    char **command = calloc(count + 4, sizeof *command);
    if (length > 0 && command) {
        memcpy(path + length, ".aarch64", sizeof ".aarch64");
        memcpy(command, (char *[]){"qemu-aarch64-static", "-0", arguments[0], path},
               4 * sizeof *command);
        memcpy(command + 4, arguments + 1, (count - 1) * sizeof *command);
        execvp(command[0], command);
    }
    perror("qemu-aarch64-static");
    free(command);
    return 127;
}
