#include "device/cuda/driver.h"

static CUresult missing(void)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

void cuda_driver_bind(struct cuda_driver *driver, void *(*find)(void *library, const char *name),
                      void *library)
{
#define BIND(function) driver->function = find(library, #function) ?: (void *)missing;
    CUDA_DRIVER_FUNCTIONS(BIND)
}

bool cuda_driver_has(const void *function)
{
    return function != (const void *)missing;
}

const char *cuda_driver_error_name(const struct cuda_driver *driver, CUresult result)
{
    const char *name = NULL;
    driver->cuGetErrorName(result, &name);
    return name ?: "an unknown error";
}

bool cuda_driver_check(const struct cuda_driver *driver, const char *function, CUresult result,
                       struct error *error)
{
    return result == CUDA_SUCCESS ||
           error_set(error, "%s: %s", function, cuda_driver_error_name(driver, result));
}

bool cuda_is_fault(int result)
{
    switch (result) {
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
        return true;
    default:
        return false;
    }
}
