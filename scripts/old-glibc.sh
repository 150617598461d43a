# shellcheck shell=bash
# Sourced by scripts/wheel and scripts/tarball, which build for systems as old as glibc 2.28.

TOOLS=${KERNTAPE_WHEEL_TOOLS:-$PWD/build/wheel-tools}

install_old_glibc() {
    local wanted
    wanted="sysroot_linux-$(uname -m | sed s/x86_//)=2.28 elfutils"
    wanted+=" scikit-build-core auditwheel patchelf pip"
    [ "$(cat "$TOOLS/wanted" 2>/dev/null)" != "$wanted" ] || return 0
    command -v micromamba >/dev/null || {
        echo "The old C library and the wheel's tools come from conda-forge: install micromamba." >&2
        return 1
    }
    rm -rf "$TOOLS"
    # shellcheck disable=SC2086
    micromamba create -qy --prefix "$TOOLS" --override-channels -c conda-forge $wanted
    echo "$wanted" >"$TOOLS/wanted"
}

# Has builds use that glibc and its elfutils. The static libraries and their headers stay the
# system's.
use_old_glibc() {
    local sysroot system
    sysroot=$(echo "$TOOLS"/*-conda-linux-gnu/sysroot)
    system=$(cc -print-multiarch)
    export CFLAGS="--sysroot=$sysroot -B$sysroot/usr/lib64"
    CFLAGS+=" -idirafter /usr/include -idirafter /usr/include/$system"
    export LDFLAGS="-L$sysroot/usr/lib64 -Wl,-rpath-link,$TOOLS/lib"
    export CMAKE_ARGS="-DCMAKE_LIBRARY_PATH=/usr/lib/$system"
    CMAKE_ARGS+=" -DLIBDW_SHARED=$TOOLS/lib/libdw.so.1 -DLIBELF_SHARED=$TOOLS/lib/libelf.so.1"
}
