/* Tensors that the program names itself. */
#include "capture/capture.h"
#include "capture/memory/memory.h"
#include "capture/process/window.h"

bool capture_mark(uint64_t address, const struct tape_tensor *tensor)
{
    uint32_t id = tensor ? capture_tensor(tensor) : 0;
    if (!recorder_enter())
        return false;
    const struct allocation *around = memory_find(address);
    if (around)
        tape_write_mark(recorder->writer,
                        &(struct tape_mark){around->tape.id, address - around->tape.address, id,
                                            window_current_step()});
    recorder_unlock();
    return around;
}
