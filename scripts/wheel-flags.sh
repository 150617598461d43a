# shellcheck shell=bash
# wheel_flags TOOLS: has builds use the glibc 2.28 and the elfutils of that conda-forge environment.
# The static libraries and their headers stay the system's.
wheel_flags() {
    local sysroot system
    sysroot=$(echo "$1"/*-conda-linux-gnu/sysroot)
    system=$(cc -print-multiarch)
    export CFLAGS="--sysroot=$sysroot -B$sysroot/usr/lib64"
    CFLAGS+=" -idirafter /usr/include -idirafter /usr/include/$system"
    export LDFLAGS="-L$sysroot/usr/lib64 -Wl,-rpath-link,$1/lib"
    export CMAKE_ARGS="-DCMAKE_LIBRARY_PATH=/usr/lib/$system"
    CMAKE_ARGS+=" -DLIBDW_SHARED=$1/lib/libdw.so.1 -DLIBELF_SHARED=$1/lib/libelf.so.1"
}
