/*
 * Frameworks carve their arrays from a few large allocations. Following their allocators gives each
 * array its bounds and its life. An allocator that is not as expected is left alone, with a note.
 */
#pragma once

/* Looks for frameworks among the libraries loaded since the last call. Cheap if there are none. */
void allocators_attach(void);

/* One for each framework. Each does nothing if that is absent or already followed. */
void pytorch_attach(void);
void xla_attach(void);
void cupy_attach(void);
