/*
 * In a replay an image's bytes are plain memory. The images, textures and surfaces that a launch
 * takes are made from that just before it, and what it wrote to them is copied back after it.
 */
#pragma once

#include "replay/machine.h"

struct launch_image {
    const struct tape_pointer *pointer;
    struct tape_image image;
    struct launch_image *owner; /* the first that the program made from the same storage */
    bool is_written;            /* of an owner: through any of those */

    struct device_memory memory;
    void *handle;
    bool has_texture;
    uint64_t texture;
};

struct launch_images {
    struct machine *machine;
    ARRAY(struct launch_image) list; /* by recorded handle */
};

/* Lists them, and makes nothing. Close them even if this fails. */
bool launch_images_list(struct launch_images *images, const struct tape_reader *reader,
                        const struct tape_launch *launch, struct error *error);
/*
 * Lists and makes them. Changes the parameters and adds to the bindings, which have room for each
 * pointer. Close the images even if this fails.
 */
bool launch_images_open(struct launch_images *images, struct machine *machine,
                        const struct tape_launch *launch, struct buffer *parameters,
                        struct device_binding *bindings, uint32_t *binding_count,
                        struct error *error);
/* After the launch has finished. Waits. */
bool launch_images_copy_back(struct launch_images *images, struct error *error);
void launch_images_close(struct launch_images *images);
