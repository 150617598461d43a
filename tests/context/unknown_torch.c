/* The one function by which PyTorch is noticed, and none of those that kerntape needs of it. */
#include "device.h"

EXPORTED void enable_record_function(void) __asm__("_ZN2at20enableRecordFunctionEb");
void enable_record_function(void)
{
}
