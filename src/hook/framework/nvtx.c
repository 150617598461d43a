/*
 * NVTX ranges. Each copy of NVTX in a process, in a header or in libnvToolsExt, opens the library
 * named by NVTX_INJECTION64_PATH and lets it fill in a table of callbacks.
 */
#include <errno.h>
#include <stdlib.h>
#include <wchar.h>

#include "capture/capture.h"
#include "hook/dispatch.h"
#include "hook/framework/context/xla.h"

#define CALLBACKS_TABLE 1
#define CORE_MODULE 1
#define DOMAINS_MODULE 5
/* What pushes and pops give when no tool listens. */
#define DEPTH_NOT_TRACKED (-2)
#define PAYLOAD_EXTENDED 0xdfbd0009
#define PAYLOAD_EXTENSION 2
#define PUSH_PAYLOAD_SLOT 3
#define POP_PAYLOAD_SLOT 4

enum message_type {
    MESSAGE_ASCII = 1,
    MESSAGE_WIDE,
    MESSAGE_REGISTERED, /* what register_text gave, which is the text itself */
};

struct extended_payload {
    uint64_t schema;
    size_t size;
    const void *data;
};

struct attributes {
    uint16_t version, size;
    uint8_t category_and_colour[12];
    uint32_t payload_type, payload_count;
    const struct extended_payload *payload; /* or a number, by its type */
    int32_t message_type;
    const void *message;
};

struct callbacks_table {
    size_t size;
    int (*get_slots)(int module, void ****slots, unsigned *count);
};

struct extension {
    uint16_t version, size, id, compatibility;
    size_t segment_count;
    struct {
        size_t id, slot_count;
        void **slots;
    } * segments;
};

/* Memory to free(). Only ASCII is kept, since the program's locale may know nothing else. */
static char *narrow(const wchar_t *text)
{
    size_t length = text ? wcslen(text) : 0;
    char *result = calloc(1, length + 1);
    for (size_t i = 0; result && i < length; i++)
        result[i] = (char)(text[i] > 0 && text[i] < 0x80 ? text[i] : '?');
    return result;
}

static uint64_t begin(enum message_type type, const void *message, bool nests)
{
    if (!dispatch_is_program())
        return 0;
    int saved_errno = errno;
    char *narrowed = type == MESSAGE_WIDE ? narrow(message) : NULL;
    const char *name = type == MESSAGE_ASCII || type == MESSAGE_REGISTERED ? message : narrowed;
    uint32_t range = 0;
    if (nests)
        capture_range_push(name ?: "");
    else
        range = capture_range_begin(name ?: "");
    free(narrowed);
    errno = saved_errno;
    return range;
}

static uint64_t begin_described(const struct attributes *attributes, bool nests)
{
    bool is_whole = attributes && attributes->size >= sizeof *attributes;
    return is_whole ? begin(attributes->message_type, attributes->message, nests)
                    : begin(MESSAGE_ASCII, NULL, nests);
}

static uint64_t start_described(const struct attributes *attributes)
{
    return begin_described(attributes, false);
}

static uint64_t start_text(const char *message)
{
    return begin(MESSAGE_ASCII, message, false);
}

static uint64_t start_wide(const wchar_t *message)
{
    return begin(MESSAGE_WIDE, message, false);
}

static void end(uint64_t range)
{
    int saved_errno = errno;
    if (range && dispatch_is_program())
        capture_range_end((uint32_t)range);
    errno = saved_errno;
}

static int push_described(const struct attributes *attributes)
{
    begin_described(attributes, true);
    return DEPTH_NOT_TRACKED;
}

static int push_text(const char *message)
{
    begin(MESSAGE_ASCII, message, true);
    return DEPTH_NOT_TRACKED;
}

static int push_wide(const wchar_t *message)
{
    begin(MESSAGE_WIDE, message, true);
    return DEPTH_NOT_TRACKED;
}

static int pop(void)
{
    int saved_errno = errno;
    if (dispatch_is_program())
        capture_range_pop();
    errno = saved_errno;
    return DEPTH_NOT_TRACKED;
}

/* A mark is a range with nothing in it. */

static void mark_described(const struct attributes *attributes)
{
    push_described(attributes);
    pop();
}

static void mark_text(const char *message)
{
    push_text(message);
    pop();
}

static void mark_wide(const wchar_t *message)
{
    push_wide(message);
    pop();
}

/*
 * XLA's ranges become context. Other domains are not told apart, and creating one gives null as it
 * does untraced.
 */
static char xla_domain;

static void *create_domain(const char *name)
{
    int saved_errno = errno;
    bool is_xla = name && strcmp(name, XLA_DOMAIN) == 0 && capture_wants_context();
    errno = saved_errno;
    return is_xla ? &xla_domain : NULL;
}

static void mark_in_domain(__attribute__((unused)) void *domain,
                           const struct attributes *attributes)
{
    mark_described(attributes);
}

static uint64_t start_in_domain(__attribute__((unused)) void *domain,
                                const struct attributes *attributes)
{
    return start_described(attributes);
}

static void end_in_domain(__attribute__((unused)) void *domain, uint64_t range)
{
    end(range);
}

static int push_in_domain(void *domain, const struct attributes *attributes)
{
    if (domain != &xla_domain)
        return push_described(attributes);
    bool has_payload = attributes && attributes->size >= sizeof *attributes &&
                       attributes->message_type == MESSAGE_REGISTERED && attributes->message &&
                       attributes->payload_type == PAYLOAD_EXTENDED && attributes->payload_count;
    if (has_payload)
        xla_push(attributes->message,
                 bytes_of(attributes->payload->data, attributes->payload->size));
    else
        xla_push("", (struct bytes){0});
    return DEPTH_NOT_TRACKED;
}

static int pop_in_domain(void *domain)
{
    if (domain != &xla_domain)
        return pop();
    xla_pop();
    return DEPTH_NOT_TRACKED;
}

static const char *register_text(void *domain, const char *text)
{
    return !text ? NULL : domain == &xla_domain ? xla_register(text) : strdup(text);
}

static char *register_wide(__attribute__((unused)) void *domain, const wchar_t *text)
{
    return narrow(text);
}

/* By NVTX's callback ids. */
static void *const core_callbacks[] = {[1] = mark_described,
                                       mark_text,
                                       mark_wide,
                                       start_described,
                                       start_text,
                                       start_wide,
                                       end,
                                       push_described,
                                       push_text,
                                       push_wide,
                                       pop};
static void *const domain_callbacks[] = {
    [1] = mark_in_domain, start_in_domain,      end_in_domain, push_in_domain,
    pop_in_domain,        [10] = register_text, register_wide, create_domain};

static void fill(const struct callbacks_table *table, int module, void *const *callbacks,
                 size_t count)
{
    void ***slots;
    unsigned slot_count;
    if (!table->get_slots(module, &slots, &slot_count))
        return;
    for (size_t id = 0; id < count && id < slot_count; id++)
        if (callbacks[id] && slots[id])
            *slots[id] = callbacks[id];
}

__attribute__((visibility("default"))) int
InitializeInjectionNvtx2(const void *(*get_table)(uint32_t id))
{
    const struct callbacks_table *table = get_table(CALLBACKS_TABLE);
    if (!table)
        return 0;
    fill(table, CORE_MODULE, core_callbacks, COUNT_OF(core_callbacks));
    fill(table, DOMAINS_MODULE, domain_callbacks, COUNT_OF(domain_callbacks));
    return 1;
}

static int push_with_payload(void *domain)
{
    return push_in_domain(domain, NULL);
}

/* A range may begin in the core and end in this extension, as NCCL's do. */
__attribute__((visibility("default"))) int
InitializeInjectionNvtxExtension(const struct extension *extension)
{
    if (extension->id == PAYLOAD_EXTENSION && extension->segment_count &&
        extension->segments->slot_count > POP_PAYLOAD_SLOT) {
        extension->segments->slots[PUSH_PAYLOAD_SLOT] = push_with_payload;
        extension->segments->slots[POP_PAYLOAD_SLOT] = pop_in_domain;
    }
    return 1;
}
