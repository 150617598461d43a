/* ROCTx with no tool attached: its ranges do nothing. */
__attribute__((visibility("default"))) int roctxRangePushA(const char *name)
{
    return !name;
}

__attribute__((visibility("default"))) int roctxRangePop(void)
{
    return 0;
}
