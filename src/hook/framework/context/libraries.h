/* The call of cuBLAS, cuDNN or their like that some work comes from. */
#pragma once

/* The function that the program called, or failing that the library's name. It lasts. Or null. */
const char *library_call_here(void);
