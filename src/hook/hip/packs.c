#include "hook/hip/packs.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>

#include "code/kernel_pack.h"

static bool find_holder(const void *wrapper, char path[PATH_MAX], struct error *error)
{
    Dl_info symbol;
    struct link_map *file;
    if (!dladdr1(wrapper, &symbol, (void **)&file, RTLD_DL_LINKMAP))
        return error_set(error, "the reference to its kernel pack lies in no file");
    const char *name = *file->l_name ? file->l_name : "/proc/self/exe";
    return realpath(name, path) || error_set_errno(error, "%s", name);
}

bool hip_registered_image(const void *wrapper, struct capture_device *device,
                          struct code_image *image, struct error *error)
{
    if (!kernel_pack_is_wrapper(wrapper)) {
        *image = code_image_at(wrapper);
        return true;
    }
    *image = (struct code_image){0};
    const struct hip_device *own = hip_device_of(device);
    char holder[PATH_MAX];
    if (!find_holder(wrapper, holder, error) ||
        !kernel_pack_load(wrapper, holder, own ? own->architecture : "", &image->joined, error))
        return false;
    image->bytes = buffer_bytes(&image->joined);
    return true;
}
