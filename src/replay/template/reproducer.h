/* launch.c describes one kernel launch; main.c runs it through runtime.c and checks the result. */
#ifndef REPRODUCER_H
#define REPRODUCER_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Device memory that the kernel may reach. Lists end with a null name. */
struct buffer {
    const char *name;
    const char *file; /* its contents before and after the recorded launch, or null */
    uint64_t address; /* as recorded */
    uint64_t size;
    int is_variable; /* then `name` is its symbol in the module */
    int is_object;   /* an OpenCL buffer object or an image's rows, whose address is made up */

    uint64_t now; /* its address in this run */
    void *object;
};

/* A part of the parameter block. */
struct argument {
    const char *name;
    size_t offset, size;
    int is_local;   /* it holds the size of OpenCL local memory */
    int is_sampler; /* it holds the CLK_ bits of an OpenCL sampler */
};

/* An address in the parameter block. */
struct pointer {
    const char *name;
    size_t position;
    struct buffer *buffer;
    uint64_t offset; /* in the buffer */
    enum {
        CERTAIN,
        PROBABLE, /* in an argument of unknown type */
        NUMBER,   /* declared as one, so it stays as it is if the buffer moves */
        IMAGE     /* see below */
    } use;
};

/* An OpenCL image, a texture or a surface, made from a buffer. The list ends with a null buffer. */
struct image {
    struct buffer *buffer;
    uint64_t offset;
    struct image *owner; /* the first with the same storage */
    size_t position;     /* in the parameter block, */
    int is_stored;       /* unless the kernel finds it in memory */
    int is_linear;       /* it uses the buffer itself, and not a copy */
    int is_writable;
    int is_written;  /* of an owner: through any image with its storage */
    uint64_t handle; /* as recorded */
    size_t size[3], row_pitch, element_size;
    unsigned form, format, channels, sampling[14]; /* in the runtime's own numbers */

    void *object;
};

/* Ids and values are the runtime's own. */
struct attribute {
    enum {
        END,
        OF_KERNEL,
        OF_LAUNCH
    } scope;
    unsigned id;
    uint64_t value[2];
};

struct source_file {
    const char *name; /* as the compiler was told */
    const char *file;
    uint64_t checksum; /* to notice an edit */
};

struct launch {
    const char *kernel;
    const char *module; /* a file */
    const char *build_options;
    const char *device; /* the recorded one */
    const char *architecture;
    unsigned dimensions;
    uint64_t grid[3], block[3], origin[3];
    uint64_t shared_bytes;
    int grid_in_threads;
    int cooperative;
    int faults; /* the recorded launch did */
    /* With zeroed inputs the recorded result is of no use, and one of these is looked for. */
    int varies; /* from run to run */
    struct {
        uint64_t address, size, bits;
    } nan;
    size_t parameter_size;
};

/* launch.c */
extern const struct launch launch;
extern struct buffer buffers[];
extern unsigned char parameters[];
extern const struct argument arguments[];
extern const struct pointer pointers[];
extern struct image images[];
extern const struct attribute attributes[];
extern const struct source_file sources[]; /* the program, then its headers */
extern const char *const compiler_options[];
extern const char *const name_expressions[];

/* runtime.c. Each ends the program if it fails. */
void runtime_open(char **argv);
void runtime_load(const char *image, size_t size);
/* Sets every buffer's `now`: its recorded address, if that can be had. */
void runtime_place_buffers(void);
void runtime_write(const struct buffer *to, uint64_t offset, const void *from, size_t size);
void runtime_read(const struct buffer *from, uint64_t offset, void *to, size_t size);
/* Waits for the kernel. Gives 0, or the runtime's error if the kernel faulted. */
int runtime_launch(void);

/* For textures.c. */
void *runtime_library(void);

/* textures.c, where the launch has any. Gives whether a handle may now be wrong. */
int textures_create(void);
/* From the buffers to their arrays, or back. */
void textures_copy(int back);

/* compile.c, where the source is known. Null if it has not been edited. */
char *compile_if_edited(size_t *size);

/* support.c */
void fail(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
void *allocate(size_t size);
/* With a NUL after the contents. */
char *read_file(const char *path, size_t *size);
#define CHECKSUM_START 0xcbf29ce484222325
uint64_t checksum(uint64_t sum, const void *data, size_t size);
/* The first that loads, of a list that ends with null. */
void *open_library(const char *const *names);
void *find_function(void *library, const char *name);
void check(const char *function, int status);
/* Starts the program anew, to move every buffer, after a runtime has half mapped some. */
void restart_without_addresses(void);
/* The address of each argument's value. */
void **argument_addresses(void);
/* May start the program anew, with its own mappings far from the buffers' recorded addresses. */
void keep_clear_of_buffers(char **argv);
/*
 * Calls `back`, if it is not null, for each stretch of recorded addresses that the buffers need,
 * rounded out to multiples of `step`. The buffers of a stretch for which it gives 0 go elsewhere.
 */
void place_buffers(uint64_t step, int (*back)(uint64_t begin, uint64_t end),
                   uint64_t (*allocate_on_device)(size_t size));

/* The runtime is opened by name, so that building needs neither its headers nor its -dev files. */
#define TRY(function, ...) ((__typeof__(&(function)))find_function(library, #function))(__VA_ARGS__)
#define CALL(function, ...) check(#function, TRY(function, __VA_ARGS__))

#endif
