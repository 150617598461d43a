#include "cli/common/selector.h"

#include <stdlib.h>

#include "base/buffer.h"

#define ROCPROF_CONSECUTIVE "att-consecutive-kernels"

const struct command_option selector_options[] = {
    {"launch", 0, "RANGES", "choose launches by number, such as 798 or 1,5-8 or 100-"},
    {"kernel-include-regex", 'k', "REGEX", "choose kernels whose demangled name holds a match"},
    {"kernel-exclude-regex", 0, "REGEX", "leave out kernels whose demangled name holds a match"},
    {"kernel-iteration-range", 0, "RANGES", "choose these launches of each kernel, from 1"},
    {"consecutive-kernels", 0, "N", "take N launches in a row from each chosen one"},
    {ROCPROF_CONSECUTIVE, 0, "N", "rocprofv3's name for --consecutive-kernels"},
    {0},
};

static bool gives_rule(const struct given_option *option, enum selector_rule rule)
{
    return strcmp(option->name, selector_rule_names[rule].option) == 0 ||
           (rule == SELECTOR_CONSECUTIVE && strcmp(option->name, ROCPROF_CONSECUTIVE) == 0);
}

static bool gather(const struct arguments *arguments, enum selector_rule rule, struct buffer *text,
                   struct error *error)
{
    const char *joint = rule == SELECTOR_INCLUDE || rule == SELECTOR_EXCLUDE ? "|" : ",";
    for (size_t i = 0; i < arguments->option_count; i++) {
        const struct given_option *option = &arguments->options[i];
        if (!gives_rule(option, rule))
            continue;
        /* Usually an unset shell variable. As "no rule" it would choose every launch. */
        if (!*option->value)
            return error_set(error, "--%s is empty", option->name);
        if (rule == SELECTOR_CONSECUTIVE)
            buffer_clear(text);
        buffer_printf(text, "%s%s", text->size ? joint : "", option->value);
    }
    return !text->failed || error_no_memory(error);
}

struct selector *selector_from_arguments(const struct arguments *arguments,
                                         enum selector_default unranged, struct error *error)
{
    struct buffer texts[SELECTOR_RULES] = {0};
    const char *rules[SELECTOR_RULES];
    bool gathered = true;
    for (enum selector_rule rule = 0; gathered && rule < SELECTOR_RULES; rule++) {
        gathered = gather(arguments, rule, &texts[rule], error);
        rules[rule] = (const char *)texts[rule].data;
    }
    struct selector *selector = gathered ? selector_create(rules, unranged, error) : NULL;
    for (enum selector_rule rule = 0; rule < SELECTOR_RULES; rule++)
        buffer_free(&texts[rule]);
    return selector;
}

bool selector_export(const struct arguments *arguments, struct error *error)
{
    for (enum selector_rule rule = 0; rule < SELECTOR_RULES; rule++) {
        struct buffer text = {0};
        bool exported =
            gather(arguments, rule, &text, error) &&
            (!text.size || setenv(selector_rule_names[rule].variable, (char *)text.data, 1) == 0 ||
             error_no_memory(error));
        buffer_free(&text);
        if (!exported)
            return false;
    }
    struct selector *selector = selector_from_environment(SELECTOR_EVERY_ITERATION, error);
    bool valid = selector != NULL;
    selector_free(selector);
    return valid;
}
