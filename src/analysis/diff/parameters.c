#include "analysis/diff/parameters.h"

#include <math.h>

#include "analysis/diff/align/keys.h"
#include "flow/exchange.h"

enum {
    WORD = 4,
    SMALL_STRUCT = 16, /* too small to be mostly padding */
    LARGEST_GENERATOR = 64,
};

struct noise {
    size_t size;
    uint8_t bits[]; /* those that have differed */
};

static const struct tape_kernel *kernel_of(const struct op_pair *pair, int side)
{
    return tape_kernel(pair->views[side]->reader, pair->ops[side]->launch.kernel);
}

/* Zeros past the block's end. */
static uint64_t load(const struct tape_op *op, uint32_t position, uint32_t size)
{
    struct bytes block = op->launch.parameters;
    uint64_t word = 0;
    if (position < block.size)
        memcpy(&word, block.data + position, MIN(MIN(size, sizeof word), block.size - position));
    return word;
}

static bool holds_pointer(const struct tape_op *op, uint32_t position)
{
    for (uint32_t i = 0; i < op->launch.pointer_count; i++)
        if (position - op->launch.pointers[i].position < sizeof(uint64_t) &&
            !tape_image_is_indirect(&op->launch.pointers[i]))
            return true;
    return false;
}

static bool shapes_differ(const struct tape_shape *a, const struct tape_shape *b)
{
    bool both_chose = a->block[0] && b->block[0];
    for (int axis = 0; axis < 3; axis++)
        if (shape_threads(a, axis) != shape_threads(b, axis) ||
            a->origin[axis] != b->origin[axis] ||
            (both_chose && MAX(a->block[axis], 1) != MAX(b->block[axis], 1)))
            return true;
    return a->grid_in_threads == b->grid_in_threads && a->shared_bytes != b->shared_bytes;
}

static uint64_t attributes_key(const struct tape_launch *launch)
{
    uint64_t key = 0;
    for (uint32_t i = 0; i < launch->attribute_count; i++) {
        const struct tape_attribute *attribute = &launch->attributes[i];

        if (attribute->scope == TAPE_ATTRIBUTE_OF_LAUNCH)
            key += map_mix(map_mix(map_mix(attribute->id, 0), attribute->value[0]),
                           word_looks_like_address(attribute->value[1]) ? 0 : attribute->value[1]);
    }
    return key;
}

static bool have_unequal_attribute(const struct tape_launch *a, const struct tape_launch *b)
{
    for (uint32_t i = 0; i < a->attribute_count; i++)
        for (uint32_t n = 0; n < b->attribute_count; n++)
            if (a->attributes[i].scope == TAPE_ATTRIBUTE_OF_LAUNCH &&
                b->attributes[n].scope == TAPE_ATTRIBUTE_OF_LAUNCH &&
                a->attributes[i].id == b->attributes[n].id &&
                a->attributes[i].value[0] != b->attributes[n].value[0])
                return true;
    return false;
}

static bool images_differ(const struct tape_image *a, const struct tape_image *b)
{
    return a->row_pitch != b->row_pitch || a->form != b->form || a->format != b->format ||
           a->channels != b->channels || memcmp(a->size, b->size, sizeof a->size) != 0 ||
           memcmp(a->sampling, b->sampling, sizeof a->sampling) != 0;
}

static const struct tape_pointer *next_image(const struct tape_launch *launch, uint32_t *next)
{
    while (*next < launch->pointer_count)
        if (launch->pointers[(*next)++].image)
            return &launch->pointers[*next - 1];
    return NULL;
}

const struct tape_pointer *launches_find_other_image(const struct op_pair *pair)
{
    const struct tape_pointer *a, *b;
    for (uint32_t next[2] = {0}; (a = next_image(&pair->ops[0]->launch, &next[0])) &&
                                 (b = next_image(&pair->ops[1]->launch, &next[1]));)
        if (a->position == b->position &&
            images_differ(tape_image(pair->views[0]->reader, a->image),
                          tape_image(pair->views[1]->reader, b->image)))
            return a;
    return NULL;
}

/* Images are numbered as they are made. Handles that are addresses compare as addresses do. */
bool launches_differ_in_stored_handles(const struct op_pair *pair)
{
    const struct tape_pointer *pointer;
    for (uint32_t next = 0; (pointer = next_image(&pair->ops[0]->launch, &next));) {
        const struct tape_image *a = tape_image(pair->views[0]->reader, pointer->image);
        const struct tape_image *b = tape_image(pair->views[1]->reader, pointer->image);
        if (tape_image_is_indirect(pointer) && b && a->handle != b->handle &&
            tape_handle_is_small(a->handle))
            return true;
    }
    return false;
}

bool launches_differ_in_attributes(const struct op_pair *pair)
{
    if (launches_find_other_image(pair))
        return true;
    /* Format 1 keeps the defaults that a graph's nodes report and a plain launch leaves out. */
    for (int side = 0; side < 2; side++)
        if (!(pair->views[side]->process->flags & TAPE_HAS_VALUES) &&
            (pair->ops[side]->graph || pair->views[!side]->process->flags & TAPE_HAS_VALUES))
            return have_unequal_attribute(&pair->ops[0]->launch, &pair->ops[1]->launch);
    return attributes_key(&pair->ops[0]->launch) != attributes_key(&pair->ops[1]->launch);
}

static enum code_scalar unsigned_of_size(uint32_t size)
{
    return size >= 8 ? CODE_U64 : size >= 4 ? CODE_U32 : size >= 2 ? CODE_U16 : CODE_U8;
}

/* Compares a declared number, or vector of them, that lies at `positions` in the two blocks. */
static bool numbers_differ(const struct op_pair *pair, const struct code_argument *declared,
                           const uint32_t positions[2], struct tolerance tolerance,
                           struct parameter_difference *difference)
{
    enum code_scalar scalar = declared->element.scalar;
    if (scalar == CODE_UNTYPED || declared->kind == TAPE_PARAMETER_LOCAL)
        scalar = unsigned_of_size(declared->size);
    uint32_t step = code_scalar_size(scalar);
    for (uint32_t at = 0; at + step <= declared->size; at += step) {
        uint64_t a = load(pair->ops[0], positions[0] + at, step);
        uint64_t b = load(pair->ops[1], positions[1] + at, step);
        bool addresses = step == sizeof a && !code_scalar_is_float(scalar) &&
                         ((word_looks_like_address(a) && word_looks_like_address(b)) ||
                          (holds_pointer(pair->ops[0], positions[0] + at) &&
                           holds_pointer(pair->ops[1], positions[1] + at)));
        if (addresses || values_agree(scalar, a, b, tolerance))
            continue;
        *difference = (struct parameter_difference){.name = declared->name,
                                                    .position = positions[0] + at,
                                                    .scalar = scalar,
                                                    .values = {a, b},
                                                    .declared = true};
        return true;
    }
    return false;
}

static bool is_number(enum tape_parameter_kind kind)
{
    return kind == TAPE_PARAMETER_SCALAR || kind == TAPE_PARAMETER_LOCAL;
}

static bool same_bytes(const struct op_pair *pair, const uint32_t positions[2], uint32_t size)
{
    for (uint32_t at = 0; at < size; at += sizeof(uint64_t))
        if (load(pair->ops[0], positions[0] + at, size - at) !=
            load(pair->ops[1], positions[1] + at, size - at))
            return false;
    return true;
}

static bool speaks_of_seeds(const char *text)
{
    static const char *const words[] = {"seed",    "philox",   "curand", "rocrand",
                                        "hiprand", "threefry", "rng"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(text, words[i]))
            return true;
    return false;
}

/* One byte is what C++ gives an empty functor, and nothing sets it. */
static bool may_be_empty(const struct op_pair *pair, const struct code_argument *declared,
                         uint32_t size)
{
    return size == 1 && !(declared && declared->element.scalar) &&
           strncmp(view_symbol(pair->views[0], pair->ops[0]), "_Z", 2) == 0;
}

static bool scalars_differ(const struct op_pair *pair, struct tolerance tolerance,
                           struct parameter_difference *difference)
{
    const struct tape_kernel *a = kernel_of(pair, 0), *b = kernel_of(pair, 1);
    for (uint32_t i = 0; i < a->parameter_count && a->parameter_count == b->parameter_count; i++) {
        const struct tape_parameter *own = &a->parameters[i], *other = &b->parameters[i];
        const uint32_t positions[2] = {own->offset, other->offset};
        if (!is_number(own->kind) || !is_number(other->kind) || own->size != other->size ||
            own->size > pair->ops[0]->launch.parameters.size ||
            same_bytes(pair, positions, own->size))
            continue;
        const struct code_signature *signature = view_signature(pair->views[0], pair->ops[0]);
        if (i < signature->argument_count &&
            !may_be_empty(pair, &signature->arguments[i], own->size) &&
            numbers_differ(pair, &signature->arguments[i], positions, tolerance, difference)) {
            difference->argument = (int)i;
            return true;
        }
    }
    return false;
}

static uint64_t volume(struct tape_extent extent)
{
    return extent.width * extent.height * extent.depth;
}

static bool patterns_differ(struct bytes a, struct bytes b)
{
    for (size_t i = 0; a.size && b.size && i < MAX(a.size, b.size); i++)
        if (a.data[i % a.size] != b.data[i % b.size])
            return true;
    return false;
}

bool parameters_differ(const struct op_pair *pair, struct tolerance tolerance,
                       enum diff_detail *detail, struct parameter_difference *difference)
{
    const struct tape_op *a = pair->ops[0], *b = pair->ops[1];
    if (a->type == TAPE_OP_COLLECTIVE) {
        *detail = DETAIL_OTHER_OPERATION;
        return !collectives_agree(&a->collective, &b->collective);
    }
    if (a->type == TAPE_OP_SET) {
        bool same_size = volume(a->set.extent) == volume(b->set.extent);
        *detail = same_size ? DETAIL_HOST_BYTES : DETAIL_OTHER_OPERATION;
        return !same_size || (!tolerance.given && patterns_differ(a->set.pattern, b->set.pattern));
    }
    if (a->type == TAPE_OP_COPY) {
        *detail = view_is_device_place(pair->views[0], &a->copy.from) ? DETAIL_OTHER_OPERATION
                                                                      : DETAIL_HOST_BYTES;
        return volume(a->copy.extent) != volume(b->copy.extent);
    }
    *detail = shapes_differ(&a->launch.shape, &b->launch.shape) ? DETAIL_SHAPE : DETAIL_SCALAR;
    if (*detail == DETAIL_SCALAR && !scalars_differ(pair, tolerance, difference))
        return false;
    if (*detail == DETAIL_SCALAR && speaks_of_seeds(difference->name))
        *detail = DETAIL_SEED;
    return true;
}

bool parameter_noise_learn(struct parameter_noise *noise, const struct op_pair *pair)
{
    struct bytes a = pair->ops[0]->launch.parameters, b = pair->ops[1]->launch.parameters;
    if (a.size != b.size || !a.size)
        return true;
    struct noise *known = map_get_pointer(&noise->by_kernel, pair->ops[0]->launch.kernel);
    if (!known) {
        known = calloc(1, sizeof *known + a.size);
        if (!known || !map_put_pointer(&noise->by_kernel, pair->ops[0]->launch.kernel, known)) {
            free(known);
            return false;
        }
        known->size = a.size;
    }
    size_t size = MIN(a.size, known->size), at = 0;
    for (uint64_t words[3]; at + sizeof *words <= size; at += sizeof *words) {
        memcpy(&words[0], a.data + at, sizeof *words);
        memcpy(&words[1], b.data + at, sizeof *words);
        memcpy(&words[2], known->bits + at, sizeof *words);
        words[2] |= words[0] ^ words[1];
        memcpy(known->bits + at, &words[2], sizeof *words);
    }
    for (; at < size; at++)
        known->bits[at] |= a.data[at] ^ b.data[at];
    return true;
}

void parameter_noise_free(struct parameter_noise *noise)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&noise->by_kernel, entry));)
        free(entry->pointer);
    map_free(&noise->by_kernel);
}

static bool is_noise(const struct noise *noise, uint32_t position, uint32_t size)
{
    for (size_t at = position; noise && at < MIN((size_t)position + size, noise->size); at++)
        if (noise->bits[at])
            return true;
    return false;
}

/* How many of the two runs hold an address there, or the half of one that a field has left. */
static int count_addresses(const struct op_pair *pair, uint32_t position)
{
    int count = 0;
    for (int side = 0; side < 2; side++)
        count +=
            holds_pointer(pair->ops[side], position) ||
            (word_looks_like_address(load(pair->ops[side], position & ~7U, sizeof(uint64_t))) &&
             load(pair->ops[side], position | WORD, WORD) >> 12 >= 5);
    return count;
}

/* Whether both are floats that a program might choose, of like size. */
static bool are_plausible_floats(enum code_scalar scalar, const uint64_t values[2])
{
    double x = fabs(value_number(scalar, values[0])), y = fabs(value_number(scalar, values[1]));
    double low = fmin(x, y), high = fmax(x, y);
    return high > 1e-12 && high < 1e9 && low == low && (low == 0 || high < 1e4 * low);
}

static bool name_mentions_f32(const struct op_pair *pair)
{
    return hints_mention(&view_signature(pair->views[0], pair->ops[0])->hints, CODE_F32);
}

/* What the differing word at this position would be, if it is no junk. */
static enum code_scalar plausible_type(const struct op_pair *pair, uint32_t end,
                                       struct parameter_difference *word)
{
    uint32_t start = word->position & ~7U;
    uint64_t wide[2] = {load(pair->ops[0], start, 8), load(pair->ops[1], start, 8)};
    /* The lower half of an address keeps its place in the page from run to run. */
    bool shifted = word->values[0] & 0xfff && !((word->values[0] ^ word->values[1]) & 0xfff);
    bool is_f32 = !shifted && are_plausible_floats(CODE_F32, word->values);
    /* The upper half of a round f64 is a plausible f32 too. */
    bool rather_f64 = !is_f32 || (!(uint32_t)wide[0] && !(uint32_t)wide[1] && end - start == 8 &&
                                  !name_mentions_f32(pair));
    if (start + 8 <= end && rather_f64 && wide[0] >> 32 != wide[1] >> 32 &&
        are_plausible_floats(CODE_F64, wide)) {
        *word = (struct parameter_difference){.position = start, .values = {wide[0], wide[1]}};
        return CODE_F64;
    }
    if (is_f32)
        return CODE_F32;
    bool small = true;
    for (int side = 0; side < 2; side++)
        small &= fabs(value_number(CODE_I32, word->values[side])) < 1 << 24;
    return small ? CODE_I32 : CODE_UNTYPED;
}

/* The words of one parameter that differ, by what they look like. */
struct tally {
    uint32_t stale, junk, numbers;
    struct span positions; /* of the junk and the numbers */
    struct parameter_difference best, first_junk;
};

/*
 * Only two things prove bytes to be padding: they have differed without changing this kernel's
 * result, or they are addresses in both runs, which no two runs share.
 */
static struct tally tally_words(const struct op_pair *pair, const struct tape_parameter *parameter,
                                const struct noise *noise, uint32_t *unknown_bytes)
{
    struct tally tally = {0};
    uint32_t end = parameter->offset + parameter->size;
    for (uint32_t at = parameter->offset; at < end; at += WORD) {
        uint32_t size = MIN(WORD, end - at);
        struct parameter_difference word = {
            .position = at, .values = {load(pair->ops[0], at, size), load(pair->ops[1], at, size)}};
        if (word.values[0] == word.values[1] ||
            (holds_pointer(pair->ops[0], at) && holds_pointer(pair->ops[1], at)))
            continue;
        int addresses = parameter->size >= 8 ? count_addresses(pair, at) : 0;
        bool is_padding = addresses == 2 || is_noise(noise, at, size);
        *unknown_bytes += is_padding ? 0 : size;
        tally.stale += is_padding || addresses;
        if (is_padding || addresses)
            continue;
        word.scalar = plausible_type(pair, end, &word);
        tally.positions = span_hull(tally.positions, (struct span){at, at + size});
        if (word.scalar == CODE_UNTYPED && !tally.junk)
            tally.first_junk = word;
        *(word.scalar == CODE_UNTYPED ? &tally.junk : &tally.numbers) += 1;
        if (tally.junk + tally.numbers == 1 || word.scalar > tally.best.scalar)
            tally.best = word;
    }
    return tally;
}

static struct parameter_difference wide_word_at(const struct op_pair *pair,
                                                const struct tape_parameter *parameter, uint32_t at)
{
    bool wide = (at - parameter->offset) / 8 * 8 + 8 <= parameter->size;
    uint32_t start = wide ? at - (at - parameter->offset) % 8 : at;
    uint32_t size = wide ? 8 : MIN(WORD, parameter->offset + parameter->size - at);
    return (struct parameter_difference){
        .name = "",
        .position = start,
        .scalar = wide ? CODE_U64 : CODE_U32,
        .values = {load(pair->ops[0], start, size), load(pair->ops[1], start, size)}};
}

/*
 * Among stale bytes, a small integer that differs is likely stale as well, and a plausible float
 * is not. Random bits are a seed where the kernel draws numbers, and may be one where nothing else
 * looks stale.
 */
static bool guess_number(const struct op_pair *pair, const struct tape_parameter *parameter,
                         const struct noise *noise, struct parameter_findings *findings)
{
    struct tally tally = tally_words(pair, parameter, noise, &findings->unknown_bytes);
    bool small = parameter->size <= SMALL_STRUCT;
    bool draws = speaks_of_seeds(view_kernel_name(pair->views[0], pair->ops[0]));
    bool one_word = !tally.stale && span_size(tally.positions) <= sizeof(uint64_t);
    if (tally.junk && (one_word || (draws && parameter->size <= LARGEST_GENERATOR))) {
        findings->difference = wide_word_at(pair, parameter, tally.first_junk.position);
        findings->is_seed = true;
        findings->guessed = !draws;
        return true;
    }
    findings->difference = tally.best;
    findings->difference.name = "";
    if (code_scalar_is_float(tally.best.scalar))
        return small || tally.junk < tally.numbers;
    return tally.best.scalar == CODE_I32 && !tally.junk && (small || !tally.stale);
}

/* A generator's state begins with its seed, whatever that looks like. */
static bool generator_differs(const struct op_pair *pair, const struct tape_parameter *parameter,
                              struct parameter_findings *findings)
{
    for (uint32_t at = 0; at < MIN(parameter->size, 2 * sizeof(uint64_t)); at += sizeof(uint64_t)) {
        uint32_t position = parameter->offset + at;
        findings->difference = wide_word_at(pair, parameter, position);
        if (findings->difference.values[0] != findings->difference.values[1] &&
            !(holds_pointer(pair->ops[0], position) && holds_pointer(pair->ops[1], position)))
            return findings->is_seed = true;
    }
    return false;
}

/* Whether a declared number differs: the argument itself, or one of its members. */
static bool declared_numbers_differ(const struct op_pair *pair,
                                    const struct code_argument *argument,
                                    struct parameter_difference *difference)
{
    for (uint32_t i = 0; i < argument->member_count; i++)
        if (declared_numbers_differ(pair, &argument->members[i], difference))
            return true;
    return argument->kind == TAPE_PARAMETER_SCALAR &&
           numbers_differ(pair, argument, (uint32_t[]){argument->offset, argument->offset},
                          (struct tolerance){0}, difference);
}

static bool parameter_explains(const struct op_pair *pair, const struct tape_parameter *parameter,
                               const struct code_argument *declared, const struct noise *noise,
                               struct parameter_findings *findings)
{
    if (!(declared && declared->member_count) && may_be_empty(pair, declared, parameter->size))
        return false;
    if (declared && (declared->member_count || is_number(declared->kind) ||
                     declared->kind == TAPE_PARAMETER_POINTER)) {
        if (!declared_numbers_differ(pair, declared, &findings->difference))
            return false;
        /* It has differed before to no effect, so it may be a member that nothing sets. */
        bool was_noise = is_noise(noise, findings->difference.position, 1);
        findings->unknown_bytes += was_noise ? code_scalar_size(findings->difference.scalar) : 0;
        findings->is_seed = speaks_of_seeds(findings->difference.name);
        return !was_noise;
    }
    return (declared && parameter->size <= LARGEST_GENERATOR && speaks_of_seeds(declared->type) &&
            generator_differs(pair, parameter, findings)) ||
           guess_number(pair, parameter, noise, findings);
}

bool parameters_explain(const struct op_pair *pair, const struct parameter_noise *noise,
                        struct parameter_findings *findings)
{
    *findings = (struct parameter_findings){0};
    if (pair->ops[0]->type != TAPE_OP_LAUNCH ||
        pair->ops[0]->launch.parameters.size != pair->ops[1]->launch.parameters.size)
        return false;
    const struct tape_kernel *kernel = kernel_of(pair, 0);
    const struct noise *known = map_get_pointer(&noise->by_kernel, pair->ops[0]->launch.kernel);
    size_t size = pair->ops[0]->launch.parameters.size;
    const struct tape_parameter whole = {.size = (uint32_t)size};
    for (uint32_t i = 0; i < (kernel->layout_known ? kernel->parameter_count : 1); i++) {
        const struct tape_parameter *parameter =
            kernel->layout_known ? &kernel->parameters[i] : &whole;
        bool unknown =
            parameter->kind == TAPE_PARAMETER_STRUCT || parameter->kind == TAPE_PARAMETER_UNKNOWN;
        if (!unknown || (size_t)parameter->offset + parameter->size > size ||
            same_bytes(pair, (uint32_t[]){parameter->offset, parameter->offset}, parameter->size))
            continue;
        const struct code_signature *signature = view_signature(pair->views[0], pair->ops[0]);
        const struct code_argument *declared =
            kernel->layout_known && i < signature->argument_count ? &signature->arguments[i] : NULL;
        struct parameter_findings own = {0};
        bool explains = parameter_explains(pair, parameter, declared, known, &own);
        uint32_t unknown_bytes = findings->unknown_bytes + own.unknown_bytes;
        if (explains && (!findings->guessed || !own.guessed)) {
            *findings = own;
            findings->difference.argument = (int)i;
            if (declared && !*findings->difference.name)
                findings->difference.name = declared->name;
            findings->is_seed |= speaks_of_seeds(findings->difference.name);
            if (!own.guessed)
                return true;
        }
        findings->unknown_bytes = unknown_bytes;
    }
    return findings->guessed;
}

bool launches_differ_in_code(const struct op_pair *pair)
{
    const struct tape_module *a = tape_module(pair->views[0]->reader, kernel_of(pair, 0)->module);
    const struct tape_module *b = tape_module(pair->views[1]->reader, kernel_of(pair, 1)->module);
    return a && b && a->image.key && b->image.key &&
           (a->image.key != b->image.key || strcmp(a->options, b->options) != 0);
}
