#include "watch/options.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "base/text.h"
#include "capture/options.h"

struct variable_name {
    char text[64];
};

static struct variable_name variable_of(const char *option)
{
    struct variable_name name;
    snprintf(name.text, sizeof name.text, "KERNTAPE_%s", option);
    for (char *letter = name.text; *letter; letter++)
        *letter = *letter == '-' ? '_' : toupper((unsigned char)*letter);
    return name;
}

bool watch_option_export(const char *option, const char *value, struct error *error)
{
    return setenv(variable_of(option).text, value, 1) == 0 || error_no_memory(error);
}

static const char *value_of(const char *option)
{
    const char *value = getenv(variable_of(option).text);
    return value && *value ? value : NULL;
}

struct number_option {
    const char *option;
    bool (*parse)(const char *text, uint64_t *number, struct error *error);
    uint64_t *number;
    uint64_t preset, least, most;
    const char *allowed;
};

static bool read_number(const struct number_option *option, struct error *error)
{
    const char *value = value_of(option->option);
    *option->number = option->preset;
    if (value && !option->parse(value, option->number, error))
        return error_prefix(error, "--%s", option->option);
    return (option->least <= *option->number && *option->number <= option->most) ||
           error_set(error, "--%s: '%s' is not %s", option->option, value, option->allowed);
}

bool watch_options_from_environment(struct watch_options *options, struct error *error)
{
    const char *launches_only = value_of("launches-only");
    *options = (struct watch_options){
        .tape = getenv(CAPTURE_TAPE_VARIABLE),
        .cupti = value_of("cupti"),
        .rocprofiler_sdk = value_of("rocprofiler-sdk"),
        .launches_only = launches_only && strcmp(launches_only, "0") != 0,
    };
    const struct number_option numbers[] = {
        {"sampling-period", text_parse_size, &options->sampling_period, MIB, 32, 2 * GIB,
         "from 32 to 2G cycles"},
        {"att-buffer-size", text_parse_size, &options->att_buffer_size, 128 * MIB, MIB, 2 * GIB,
         "from 1M to 2G"},
        {"att-shader-engine-mask", text_parse_count, &options->att_shader_engine_mask, 1, 1,
         UINT32_MAX, "a mask of 32 bits with at least one set"},
        {"att-target-cu", text_parse_count, &options->att_target_cu, 1, 0, 15, "from 0 to 15"},
        {"att-simd-select", text_parse_count, &options->att_simd_select, 15, 0, 15, "from 0 to 15"},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (!read_number(&numbers[i], error))
            return false;
    options->sampling_period = (uint64_t)1 << (63 - __builtin_clzll(options->sampling_period));
    return true;
}
