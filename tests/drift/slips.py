"""The slips that llama.py can plant, and how a report on one is graded."""

LAYER = 1
# The pass and the module that each is in.
SLIPS = {"activation": ("forward", "mlp"), "swapped": ("forward", "mlp"),
         "eps": ("forward", "norm1"), "scale": ("forward", "attention"),
         "mask": ("forward", "attention"), "rope": ("forward", "attention"),
         "transposed": ("forward", "attention.o"), "bias": ("forward", "attention.v"),
         "detached": ("backward", "norm2"), "derivative": ("backward", "mlp")}
# Steps that are left out. These are no part of the published table.
OMISSIONS = {"no_residual": ("forward", ""), "no_norm": ("forward", "attention.q")}


def place_named(report):
    context = report.get("first", {}).get("context", {})
    return context.get("phase"), context.get("module")


def right_place(slip):
    phase, module = {**SLIPS, **OMISSIONS}[slip]
    return phase, f"layers.{LAYER}.{module}".rstrip(".")


def describe(report):
    first = report.get("first")
    return (f"{report['verdict']}, {report['matched']} of {report['outputs']} matched, "
            + (f"{place_named(report)}: {first['error']:.2g}, allowed {first['allowed']:.2g}"
               if first else f"largest {report['largest_error']:.2g} {report.get('reason', '')}"))
