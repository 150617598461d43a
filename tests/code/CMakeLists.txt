# Real compilers' output, for these tests and as the fuzzers' seeds. Tests skip what is absent.
find_program(KERNTAPE_NVCC nvcc PATHS /usr/local/cuda/bin)
find_program(KERNTAPE_CLANG_19 clang++-19)
find_program(KERNTAPE_CLANG_15 clang-15)
find_program(KERNTAPE_BUNDLER clang-offload-bundler-19)
find_program(KERNTAPE_LLVM_SPIRV llvm-spirv-15)

set(samples "")
macro(code_sample name source)
  add_custom_command(OUTPUT ${name} COMMAND ${ARGN} DEPENDS ${source} VERBATIM)
  list(APPEND samples ${name})
endmacro()

set(cuda ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu)
if(KERNTAPE_NVCC)
  set(nvcc ${KERNTAPE_NVCC} -std=c++17 ${cuda})
  code_sample(kernels.cubin ${cuda} ${nvcc} -cubin -arch=sm_90 -lineinfo -o kernels.cubin)
  code_sample(debug.cubin ${cuda} ${nvcc} -cubin -arch=sm_80 -G -o debug.cubin)
  code_sample(kernels.ptx ${cuda} ${nvcc} -ptx -arch=sm_90 -o kernels.ptx)
  code_sample(kernels.fatbin ${cuda} ${nvcc} -fatbin -Xfatbin -compress-all -o kernels.fatbin
              -gencode arch=compute_80,code=[sm_80,compute_80] -gencode arch=compute_90a,code=sm_90a)
endif()
if(KERNTAPE_CLANG_19)
  set(clang ${KERNTAPE_CLANG_19} -x hip -std=c++17 -O2 -nogpuinc -nogpulib --cuda-device-only ${cuda})
  set(targets --offload-arch=gfx90a:xnack- --offload-arch=gfx90a:xnack+ --offload-arch=gfx1100)
  code_sample(generic.hipfb ${cuda} ${clang} -w -mcode-object-version=6 --offload-arch=gfx1100
              --offload-arch=gfx11-generic --offload-arch=gfx9-generic:xnack- -o generic.hipfb)
  code_sample(plain.hipfb ${cuda} ${clang} ${targets} -o plain.hipfb)
  code_sample(compressed.hipfb ${cuda} ${clang} ${targets} --offload-compress -o compressed.hipfb)
  code_sample(debug.hsaco ${cuda} ${clang} --offload-arch=gfx90a -g --no-gpu-bundle-output
              -o debug.hsaco)
endif()
if(KERNTAPE_CLANG_15 AND KERNTAPE_LLVM_SPIRV AND KERNTAPE_BUNDLER)
  set(opencl ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl)
  foreach(kind OPENCL CHIPSTAR)
    string(TOLOWER ${kind} name)
    code_sample(${name}.bc ${opencl} ${KERNTAPE_CLANG_15} -target spir64 -cl-std=CL2.0 -O0 -c
                -emit-llvm -Xclang -no-opaque-pointers -fno-discard-value-names -DAS_${kind}
                ${opencl} -o ${name}.bc)
    code_sample(${name}.spv ${name}.bc ${KERNTAPE_LLVM_SPIRV} ${name}.bc -o ${name}.spv)
  endforeach()
  code_sample(chipstar.hipfb chipstar.spv ${KERNTAPE_BUNDLER} -type=o -input=/dev/null
              -input=chipstar.spv -targets=host-x86_64-unknown-linux,hip-spirv64----generic
              -output=chipstar.hipfb)
endif()
add_custom_target(code_samples ALL DEPENDS ${samples})

add_compile_definitions(CODE_SAMPLES="${CMAKE_CURRENT_BINARY_DIR}")
kerntape_tests(kerntape_code_reading)
