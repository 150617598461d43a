/* Makes origins of operations, and keeps track of how well each is proven. */
#pragma once

#include "analysis/nan/follow.h"

struct nan_finding nan_finding_in(const struct tape_op *op, const struct operand *operand,
                                  struct reading reading);
enum proof nan_proof_of(struct reading reading);
struct origin *nan_add_origin(struct follower *follower, const struct tape_op *op,
                              struct nan_finding finding, enum proof proof);
/* A later operation shows that what an origin wrote were NaNs, and of which type. */
void nan_prove(struct origin *origin, const struct tape_op *op, const struct operand *reader);
/* NaNs that show only now were left by whatever wrote that memory last. */
bool nan_blame_last_writer(struct follower *follower, const struct tape_op *op,
                           const struct operand *operand, struct lineage *lineage);
