#include "capture/audit/rivals.h"

#define MOST_USES 1024
#define MOST_QUESTIONS 8
/* Until two streams have met, only small launches have their writes measured. */
#define MOST_BYTES_MEASURED (32 * MIB)
#define MOST_POINTERS_MEASURED 32
#define MOST_RULINGS 16

/* One buffer as a recent operation had it. */
struct use {
    struct capture_stream *stream;
    uint64_t op;
    struct site *site; /* null for a copy or set, which uses all of it */
    uint32_t position;
    uint64_t pointer;
    struct span buffer;
    struct footprint dense; /* of a copy or set: the bytes that it reads or writes */
    struct footprint written;
    bool writes, is_measured;
    const struct capture_kernel *kernel;
    struct question answered; /* about a write that was foreseen */
};

static struct {
    struct use uses[MOST_USES];
    uint64_t count;
    const struct capture_stream *last_stream;
    uint64_t alone_since; /* the uses from here on are all of last_stream */
} recent;
FORGET_AT_FORK(recent)

/* From the newest back. Start with `*next` as UINT64_MAX. */
static struct use *next_rival(const struct capture_op *op, struct span buffer, uint64_t *next)
{
    *next = MIN(*next, op->stream == recent.last_stream ? recent.alone_since : recent.count);
    while (*next && recent.count - *next < MOST_USES) {
        struct use *use = &recent.uses[--*next % MOST_USES];
        if (span_overlaps(use->buffer, buffer) &&
            !order_follows(&op->stream->order, &use->stream->order, use->op))
            return use;
    }
    return NULL;
}

static struct footprint clip(struct footprint footprint, struct span buffer)
{
    return (struct footprint){span_intersect(footprint.surely, buffer),
                              span_intersect(footprint.perhaps, buffer)};
}

static struct footprint shift(struct footprint footprint, uint64_t by)
{
    return (struct footprint){{footprint.surely.begin + by, footprint.surely.end + by},
                              {footprint.perhaps.begin + by, footprint.perhaps.end + by}};
}

static bool is_asked(const struct rivalry *rivalry, uint64_t with, struct footprint bytes)
{
    array_each (question, &rivalry->questions)
        if (question->with == with && span_contains(question->bytes.perhaps, bytes.perhaps))
            return true;
    return false;
}

static void ask(struct rivalry *rivalry, const struct capture_op *op, uint64_t with,
                struct footprint bytes)
{
    /* With other bytes in a table of pointers, the launch would fault. */
    array_each (pointer, &op->pointers)
        if (pointer->flags & TAPE_POINTER_INDIRECT)
            return;
    if (!span_is_empty(bytes.perhaps) && rivalry->questions.count < MOST_QUESTIONS &&
        !is_asked(rivalry, with, bytes))
        array_push(&rivalry->questions, (struct question){with, .bytes = bytes});
}

bool rivals_plan(struct rivalry *rivalry, const struct capture_op *op, struct site *site)
{
    rivalry->wants_footprints = op->stream->device->streams.count > 1;
    rivalry->has_met_streams =
        recent.alone_since || (recent.last_stream && recent.last_stream != op->stream);
    for (size_t i = 0; i < op->pointers.count; i++) {
        struct span buffer = parts_buffer_of(op, i);
        uint64_t next = UINT64_MAX;
        for (const struct use *use; (use = next_rival(op, buffer, &next));)
            if (use->writes && use->is_measured)
                ask(rivalry, op, use->op, clip(use->written, buffer));
        const struct foreseen_write *foreseen = &site->foreseen;
        if (op->pointers.items[i].position == foreseen->position)
            ask(rivalry, op, 0,
                clip(shift((struct footprint){foreseen->surely, foreseen->perhaps},
                           op->addresses.items[i]),
                     buffer));
    }
    return rivalry->questions.count;
}

void rivals_try(struct rivalry *rivalry, struct trial *trial)
{
    bool is_small = trial->saved_size <= MOST_BYTES_MEASURED &&
                    trial->op->pointers.count <= MOST_POINTERS_MEASURED;
    bool measures = rivalry->wants_footprints && (rivalry->has_met_streams || is_small);
    for (size_t i = 0; measures && i < trial->op->pointers.count; i++)
        array_push(&rivalry->footprints, questions_measure(trial, parts_buffer_of(trial->op, i)));
    array_each (question, &rivalry->questions)
        question->proof = questions_answer(trial, question->bytes);
    if (trial->failed)
        rivalry->footprints.count = 0;
}

static enum tape_proof compare(struct footprint a, struct footprint b)
{
    return span_overlaps(a.surely, b.surely)     ? TAPE_PROOF_DEPENDS
           : span_overlaps(a.perhaps, b.perhaps) ? TAPE_PROOF_LACKING
                                                 : TAPE_PROOF_INDEPENDENT;
}

static enum tape_proof combine(enum tape_proof a, enum tape_proof b)
{
    return a == TAPE_PROOF_DEPENDS || b == TAPE_PROOF_DEPENDS ? TAPE_PROOF_DEPENDS : MIN(a, b);
}

/* What is known of whether `user` touches what `writer` wrote. `answer` may be null. */
static enum tape_proof weigh(const struct use *writer, const struct use *user,
                             const struct question *answer)
{
    struct footprint written = clip(writer->written, user->buffer);
    if (!writer->writes || (writer->is_measured && span_is_empty(written.perhaps)))
        return TAPE_PROOF_INDEPENDENT;
    if (!writer->is_measured)
        return TAPE_PROOF_LACKING;
    if (!user->site)
        return compare(written, user->dense);
    if (user->is_measured && span_overlaps(written.surely, user->written.surely))
        return TAPE_PROOF_DEPENDS;
    if (answer && answer->proof == TAPE_PROOF_DEPENDS &&
        span_contains(written.surely, answer->bytes.surely))
        return TAPE_PROOF_DEPENDS;
    if (answer && answer->proof == TAPE_PROOF_INDEPENDENT &&
        span_contains(answer->bytes.perhaps, written.perhaps))
        return TAPE_PROOF_INDEPENDENT;
    return TAPE_PROOF_LACKING;
}

static const struct question *find_answer(const struct rivalry *rivalry, uint64_t with,
                                          struct span buffer)
{
    for (size_t i = 0; rivalry && i < rivalry->questions.count; i++)
        if (rivalry->questions.items[i].with == with &&
            span_overlaps(rivalry->questions.items[i].bytes.perhaps, buffer))
            return &rivalry->questions.items[i];
    return NULL;
}

static enum tape_proof judge(const struct use *earlier, const struct use *later,
                             const struct rivalry *rivalry)
{
    enum tape_proof forward =
        weigh(earlier, later, find_answer(rivalry, earlier->op, later->buffer));
    enum tape_proof backward = weigh(later, earlier, &earlier->answered);
    /* One kernel on two parts of a buffer: what holds for the one way holds for the other. */
    if (earlier->site && later->site && earlier->writes && later->writes &&
        earlier->kernel == later->kernel && backward == TAPE_PROOF_LACKING)
        backward = forward == TAPE_PROOF_INDEPENDENT ? forward : backward;
    enum tape_proof proof = combine(forward, backward);
    if (proof == TAPE_PROOF_LACKING) {
        site_want(earlier->site);
        site_want(later->site);
    }
    if (backward == TAPE_PROOF_LACKING && earlier->site && later->is_measured) {
        struct footprint relative = shift(clip(later->written, earlier->buffer), -earlier->pointer);
        earlier->site->foreseen =
            (struct foreseen_write){earlier->position, relative.surely, relative.perhaps};
    }
    /* The host may have learned in a way of its own that the earlier one had ended. */
    bool may_be_ordered = earlier->stream->told_host_after >= earlier->op || later->stream->gated;
    return may_be_ordered && proof == TAPE_PROOF_DEPENDS ? TAPE_PROOF_LACKING : proof;
}

struct rulings {
    struct tape_ruling items[MOST_RULINGS];
    uint32_t count;
};

static void add_ruling(struct rulings *rulings, uint64_t with, enum tape_proof proof)
{
    uint32_t i = 0;
    while (i < rulings->count && rulings->items[i].with != with)
        i++;
    if (i < rulings->count)
        rulings->items[i].proof = combine(rulings->items[i].proof, proof);
    else if (i < MOST_RULINGS)
        rulings->items[rulings->count++] = (struct tape_ruling){TAPE_RULING_RACE, with, proof};
}

static void add_use(const struct capture_op *op, struct use use, const struct rivalry *rivalry,
                    struct rulings *rulings)
{
    use.stream = op->stream;
    use.op = op->tape.id;
    use.kernel = op->kernel;
    uint64_t next = UINT64_MAX;
    for (const struct use *earlier; (earlier = next_rival(op, use.buffer, &next));)
        add_ruling(rulings, earlier->op, judge(earlier, &use, rivalry));
    if (recent.last_stream != op->stream)
        recent.alone_since = recent.count;
    recent.last_stream = op->stream;
    recent.uses[recent.count++ % MOST_USES] = use;
}

static struct use use_of_place(struct span addresses, struct tape_extent extent, bool writes)
{
    bool is_dense = span_size(addresses) == extent.width * extent.height * extent.depth;
    struct footprint dense = {
        {addresses.begin, is_dense ? addresses.end : addresses.begin + extent.width}, addresses};
    return (struct use){.buffer = addresses,
                        .dense = dense,
                        .written = dense,
                        .writes = writes,
                        .is_measured = true};
}

static struct use use_of_pointer(const struct capture_op *op, size_t index, struct site *site,
                                 const struct rivalry *rivalry)
{
    uint32_t position = op->pointers.items[index].position;
    struct use use = {.site = site,
                      .position = position,
                      .pointer = op->addresses.items[index],
                      .buffer = parts_buffer_of(op, index)};
    use.is_measured = rivalry && rivalry->footprints.count == op->pointers.count;
    if (use.is_measured)
        use.written = rivalry->footprints.items[index];
    /* A launch that rewrites what was there changes nothing, though its site has been seen to
     * write. */
    use.writes = !span_is_empty(use.written.perhaps) || !site->checks ||
                 site->written_positions & site_position_bit(position);
    use.is_measured &= !span_is_empty(use.written.perhaps);
    const struct question *answered = find_answer(rivalry, 0, use.buffer);
    if (answered)
        use.answered = *answered;
    return use;
}

bool rivals_note(const struct capture_op *op, const struct capture_work *work, struct site *site,
                 const struct rivalry *rivalry)
{
    struct rulings rulings = {0};
    if (work->type == TAPE_OP_COPY && op->tape.copy.from.allocation)
        add_use(op, use_of_place(work_source(work), work->copy.extent, false), NULL, &rulings);
    if (work->type == TAPE_OP_COPY && op->tape.copy.to.allocation)
        add_use(op, use_of_place(work_destination(work), work->copy.extent, true), NULL, &rulings);
    if (work->type == TAPE_OP_SET)
        add_use(op, use_of_place(work_destination(work), work->set.extent, true), NULL, &rulings);
    for (int writes = 0; work->type == TAPE_OP_COLLECTIVE && writes < 2; writes++) {
        struct span part = writes ? work->collective.output : work->collective.input;
        add_use(op, use_of_place(part, (struct tape_extent){span_size(part), 1, 1}, writes), NULL,
                &rulings);
    }
    for (size_t i = 0; site && i < op->pointers.count; i++)
        add_use(op, use_of_pointer(op, i, site, rivalry), rivalry, &rulings);
    if (rulings.count)
        tape_write_check(recorder->writer,
                         &(struct tape_check){op->tape.id, .rulings = rulings.items,
                                              .ruling_count = rulings.count});
    bool has_rival = false;
    for (uint32_t i = 0; i < rulings.count; i++)
        has_rival |= rulings.items[i].proof != TAPE_PROOF_INDEPENDENT;
    return has_rival;
}

void rivals_free(struct rivalry *rivalry)
{
    array_free(&rivalry->questions);
    array_free(&rivalry->footprints);
}
