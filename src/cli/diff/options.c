#include "cli/diff/options.h"

#include "cli/common/report.h"

const struct command_option diff_choice_options[] = {
    {"ignore", 0, "REGEX",
     "pass over the own differences of the kernels that match; may be repeated"},
    {"within-windows", 0, NULL, "answer for the recorded windows alone"},
    {0},
};

static struct selector *selector_of(const char *regex, struct error *error)
{
    const char *rules[SELECTOR_RULES] = {[SELECTOR_INCLUDE] = regex};
    struct selector *selector = selector_create(rules, SELECTOR_EVERY_ITERATION, error);
    if (selector)
        return selector;
    /* The message begins with the name of the selector's own option. */
    struct error cause = *error;
    const char *rest = strstr(cause.message, ": ");
    error_format(error, "--ignore: %s", rest ? rest + 2 : cause.message);
    return NULL;
}

bool diff_options_from_arguments(const struct arguments *arguments, struct diff_options *options,
                                 struct error *error)
{
    struct buffer all = {0};
    bool ok = tolerance_from_arguments(arguments, &options->tolerance, error);
    for (size_t i = 0; ok && i < arguments->option_count; i++) {
        const struct given_option *given = &arguments->options[i];
        if (strcmp(given->name, "ignore") != 0)
            continue;
        struct selector *alone = *given->value ? selector_of(given->value, error) : NULL;
        ok = alone || (!*given->value && error_set(error, "--ignore: the regex is empty"));
        selector_free(alone);
        buffer_printf(&all, "%s(?:%s)", all.size ? "|" : "", given->value);
    }
    ok = ok && (!all.failed || error_no_memory(error)) &&
         (!all.size || (options->ignore = selector_of((const char *)all.data, error)));
    buffer_free(&all);
    options->within_windows = arguments_get(arguments, "within-windows");
    return ok;
}

void diff_options_free(struct diff_options *options)
{
    selector_free((struct selector *)options->ignore);
    options->ignore = NULL;
}
