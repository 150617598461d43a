/*
 * A fresh context that stands in for the recorded ones: their memory, their code, and one queue.
 * Memory goes back at its recorded addresses. Where it cannot, the addresses in arguments and in
 * stored bytes are moved with it.
 */
#pragma once

#include "analysis/view.h"
#include "device/scanner.h"
#include "replay/addresses.h"

#define MACHINE_STAGING_SIZE (8 * MIB)

struct machine_memory {
    const struct tape_allocation *allocation;
    struct device_memory start;
    bool moved;
};

/* Other memory for a span whose addresses could not be had. */
struct stand_in {
    bool wanted, exists;
    struct device_memory memory;
};

struct machine {
    struct view *view;
    struct device *device;
    void *queue;
    struct scanner *scanner;
    struct device_host_memory staging;

    const struct address_set *addresses;
    struct stand_in *stand_ins; /* for each span, and one more for addresses in none */
    struct error why_moved;
    bool guessed;         /* a word was moved, or left, that may not have been what it seemed */
    bool guessed_handles; /* the same, where a texture could not have its recorded handle */

    struct map memories;                      /* by allocation */
    ARRAY(struct machine_memory *) displaced; /* those that moved, by recorded address */
    struct map modules, kernels;              /* by id and recorded device */
    struct bytes replacement;                 /* code that is searched before the recorded code */
    uint64_t replaced_kernels;
    ARRAY(struct buffer) images; /* some runtimes keep pointing into them */
};

/* The machine must be zero but for `replacement`. Close it even if this fails. */
bool machine_open(struct machine *machine, struct view *view, const struct tape_device *recorded,
                  const struct address_set *addresses, struct error *error);
void machine_close(struct machine *machine);

/* Gives the allocation its memory. `offset` is of any byte of it that the address set holds. */
struct machine_memory *machine_place(struct machine *machine,
                                     const struct tape_allocation *allocation, uint64_t offset,
                                     struct error *error);
void machine_remove(struct machine *machine, uint32_t allocation);
/* Fails if the allocation is not there. */
struct machine_memory *machine_memory(struct machine *machine, uint32_t allocation,
                                      struct error *error);

/* Reads stored memory as it should be on this machine, with its addresses moved. */
bool machine_recall(struct machine *machine, const struct tape_snapshot *snapshot,
                    enum tape_moment moment, struct span part, uint8_t *out, struct error *error);
/* Puts part of a snapshot on the device, and waits. */
bool machine_restore(struct machine *machine, const struct tape_snapshot *snapshot,
                     enum tape_moment moment, struct span part, struct error *error);

/* Loads what the launch needs, so that a later failure is the kernel's own. */
bool machine_prepare(struct machine *machine, const struct tape_op *op, struct error *error);

enum launch_ending {
    LAUNCH_FINISHED,
    LAUNCH_REFUSED,
    LAUNCH_FAULTED,
};

/* Runs a prepared launch, and waits. The time may be null. Sets the error unless it finishes. */
enum launch_ending machine_launch(struct machine *machine, const struct tape_op *op,
                                  uint64_t *nanoseconds, struct error *error);

/* For machine.c: the memory of a module's variable. */
bool machine_find_variable(struct machine *machine, const struct tape_allocation *variable,
                           struct device_memory *memory, struct error *error);
