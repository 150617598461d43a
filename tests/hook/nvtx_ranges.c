/* Each way to name a range, with a call inside it that has a number, and one after it with 0. */
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <stdio.h>

int cuDeviceGet(int *device, int ordinal);

static void mark(int number)
{
    cuDeviceGet(&number, number);
}

int main(void)
{
    nvtxEventAttributes_t described = {.version = NVTX_VERSION, .size = sizeof described};
    described.messageType = NVTX_MESSAGE_TYPE_ASCII;
    described.message.ascii = "wanted";

    printf("%d\n", nvtxRangePushA("wanted"));
    mark(1);
    printf("%d\n", nvtxRangePop());
    mark(0);

    nvtxRangePushW(L"wanted");
    mark(2);
    nvtxRangePop();
    nvtxRangePushA("other");
    mark(0);

    nvtxRangePushEx(&described);
    mark(3);
    nvtxRangePop();
    mark(0);

    nvtxRangeId_t range = nvtxRangeStartA("wanted");
    mark(4);
    nvtxRangeEnd(range);
    mark(0);

    nvtxDomainHandle_t domain = nvtxDomainCreateA("domain");
    described.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    described.message.registered = nvtxDomainRegisterStringA(domain, "wanted");
    nvtxDomainRangePushEx(domain, &described);
    mark(5);
    nvtxDomainRangePop(domain);
    mark(0);

    range = nvtxDomainRangeStartEx(domain, &described);
    mark(6);
    nvtxDomainRangeEnd(domain, range);
    mark(0);

    nvtxDomainRangePushEx(domain, &described);
    nvtxRangePushPayload(domain, NULL, 0);
    nvtxDomainRangePop(domain);
    mark(7);
    nvtxRangePopPayload(domain, NULL, 0);
    mark(0);
    return 0;
}
