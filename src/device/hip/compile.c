#include "device/hip/compile.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/file.h"
#include "base/linux.h"
#include "device/vendor/hiprtc.h"
#include "tape/writer.h"

/* clang-format off */
#define COMPILER_FUNCTIONS(each) \
    each(hiprtcCompileProgram) each(hiprtcCreateProgram) each(hiprtcDestroyProgram) \
    each(hiprtcGetCode) each(hiprtcGetCodeSize) each(hiprtcGetProgramLog) \
    each(hiprtcGetProgramLogSize)
/* clang-format on */

struct compiler {
    COMPILER_FUNCTIONS(HIP_FUNCTION_FIELD)
};

static const char *library_path(const struct hip_runtime *runtime)
{
    Dl_info found;
    return dladdr((void *)runtime->hipModuleLoadData, &found) ? found.dli_fname : "";
}

/* Since ROCm 7, hiprtc is only in a library of its own, beside the runtime's. */
static void *open_compiler_library(const struct hip_runtime *runtime)
{
    const char *path = library_path(runtime), *slash = strrchr(path, '/');
    int folder = slash ? (int)(slash + 1 - path) : 0;
    int major = hip_runtime_version(runtime) / 10000000;
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%.*slibhiprtc.so.%d", folder, path, major);
    void *library = dlopen(name, RTLD_NOW) ?: dlopen(name + folder, RTLD_NOW);
    *strrchr(name, '.') = '\0'; /* Python wheels leave the version out */
    return library ?: dlopen(name, RTLD_NOW);
}

static bool find_compiler(const struct hip_runtime *runtime, struct compiler *compiler,
                          struct error *error)
{
    bool inside = HIP_FIND(runtime, hiprtcCreateProgram) != NULL;
    void *library = inside ? runtime->library : open_compiler_library(runtime);
    hip_look_up *look_up = inside ? runtime->look_up : dlsym;
#define FIND(name) &&(compiler->name = look_up(library, #name))
    return (library COMPILER_FUNCTIONS(FIND)) ||
           error_set(error, "there is no hiprtc in or beside %s", library_path(runtime));
}

static bool explain_failure(const struct compiler *compiler, hiprtcProgram program,
                            struct error *error)
{
    size_t size = 0;
    compiler->hiprtcGetProgramLogSize(program, &size);
    char *log = calloc(size + 1, 1);
    if (log && size)
        compiler->hiprtcGetProgramLog(program, log);
    const char *line = log ? strstr(log, "error") ?: log : "";
    while (log && line > log && line[-1] != '\n')
        line--;
    error_format(error, "hiprtc could not compile it: %.*s", (int)strcspn(line, "\n"), line);
    free(log);
    return false;
}

static bool compile_program(const struct compiler *compiler, hiprtcProgram program, char *options,
                            struct buffer *code, struct error *error)
{
    ARRAY(const char *) words = {0};
    bool split = true;
    for (char *word; split && (word = strtok_r(options, " ", &options));)
        split = array_push(&words, word);
    size_t size = 0;
    bool compiled =
        split &&
        compiler->hiprtcCompileProgram(program, (int)words.count, words.items) == HIPRTC_SUCCESS &&
        compiler->hiprtcGetCodeSize(program, &size) == HIPRTC_SUCCESS;
    array_free(&words);
    if (split && !compiled)
        return explain_failure(compiler, program, error);
    if (!split || !buffer_reserve(code, size))
        return error_no_memory(error);
    code->size = size;
    return compiler->hiprtcGetCode(program, (char *)code->data) == HIPRTC_SUCCESS ||
           explain_failure(compiler, program, error);
}

bool hip_compile(const struct hip_runtime *runtime, const char *architecture, const char *source,
                 const char *options, struct buffer *code, struct error *error)
{
    struct compiler compiler;
    hiprtcProgram program;
    if (!find_compiler(runtime, &compiler, error))
        return false;
    if (compiler.hiprtcCreateProgram(&program, source, "kerntape.hip", 0, NULL, NULL) !=
        HIPRTC_SUCCESS)
        return error_set(error, "hiprtc could not create a program");

    struct buffer all = {0};
    buffer_printf(&all, "%s", options ?: "");
    if (!runtime->is_chipstar)
        buffer_printf(&all, " --offload-arch=%s", architecture);
    buffer_clear(code);
    bool compiled = all.failed ? error_no_memory(error)
                               : compile_program(&compiler, program, (char *)all.data, code, error);
    buffer_free(&all);
    compiler.hiprtcDestroyProgram(&program);
    return compiled;
}

static bool find_cache_file(char path[PATH_MAX], const struct hip_runtime *runtime,
                            const char *architecture, const char *source, const char *options)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    char folder[PATH_MAX];
    struct stat library;
    bool named = cache && *cache == '/' ? path_format(folder, NULL, "%s/kerntape", cache)
                                        : home && *home == '/' &&
                                              path_format(folder, NULL, "%s/.cache/kerntape", home);
    if (!named || stat(library_path(runtime), &library) != 0 || !folder_create(folder, NULL))
        return false;

    struct buffer inputs = {0};
    buffer_printf(&inputs, "%s %jd %jd\n%s\n%s\n%s", library_path(runtime),
                  (intmax_t)library.st_size, (intmax_t)library.st_mtime, architecture, options,
                  source);
    named = !inputs.failed && path_format(path, NULL, "%s/hip-%016" PRIx64, folder,
                                          tape_blob_of(buffer_bytes(&inputs)).key);
    buffer_free(&inputs);
    return named;
}

/* A cache file is the code's checksum, then the code. */
static bool read_cache_file(const char *path, struct buffer *code)
{
    struct bytes contents;
    if (!file_map(path, &contents, NULL))
        return false;
    struct cursor cursor = cursor_over(contents);
    uint64_t checksum = cursor_u64(&cursor);
    struct bytes stored = cursor_take(&cursor, cursor_left(&cursor));
    buffer_clear(code);
    if (tape_blob_of(stored).key == checksum)
        buffer_append(code, stored.data, stored.size);
    file_unmap(contents);
    return code->size > 0;
}

static void write_cache_file(const char *path, struct bytes code)
{
    struct buffer contents = {0};
    buffer_u64(&contents, tape_blob_of(code).key);
    buffer_append(&contents, code.data, code.size);
    char draft[PATH_MAX];
    if (path_format(draft, NULL, "%s.%u", path, linux_thread_id()) &&
        (!file_write(draft, buffer_bytes(&contents), NULL) || rename(draft, path) != 0))
        unlink(draft);
    buffer_free(&contents);
}

bool hip_compile_cached(const struct hip_runtime *runtime, const char *architecture,
                        const char *source, const char *options, struct buffer *code,
                        struct error *error)
{
    char path[PATH_MAX];
    bool has_cache = find_cache_file(path, runtime, architecture, source, options);
    if (has_cache && read_cache_file(path, code))
        return true;
    if (!hip_compile(runtime, architecture, source, options, code, error))
        return false;
    if (has_cache)
        write_cache_file(path, buffer_bytes(code));
    return true;
}
