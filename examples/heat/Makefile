# make opencl, make cuda or make hip: OUT/heat-RUNTIME, and its -tiled and -unset forms with bugs.
OUT ?= .
NVCC ?= nvcc
HIPCC ?= hipcc
NVCCFLAGS ?= -arch=native

SHARED = heat.h kernels.h
VARIANT = $(if $(filter %-tiled,$@),-DTILED) $(if $(filter %-unset,$@),-DUNSET)

.PHONY: opencl cuda hip
opencl cuda hip: %: $(OUT)/heat-% $(OUT)/heat-%-tiled $(OUT)/heat-%-unset

$(OUT)/heat-opencl $(OUT)/heat-opencl-tiled $(OUT)/heat-opencl-unset: heat.c $(SHARED)
	$(CC) -g -O2 $(CFLAGS) $(VARIANT) $< -o $@ $(LDFLAGS) -lOpenCL

$(OUT)/heat-cuda $(OUT)/heat-cuda-tiled $(OUT)/heat-cuda-unset: heat.cu $(SHARED)
	$(NVCC) -g -O2 -lineinfo $(NVCCFLAGS) $(VARIANT) $< -o $@

$(OUT)/heat-hip $(OUT)/heat-hip-tiled $(OUT)/heat-hip-unset: heat.cu $(SHARED)
	$(HIPCC) -g -O2 $(HIPCCFLAGS) $(VARIANT) -x hip $< -o $@
