# Shared by the scripts that build and test for Windows.
# shellcheck shell=bash
# shellcheck source=tools/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

mingw=x86_64-w64-mingw32
work=$build/windows
prefix=$work/prefix
cross_file=$work/mingw.ini

# Puts the headers of OpenCL and VkFFT in the prefix, with an import library for the OpenCL.dll that drivers install.
prepare_prefix() {
    has_apt || die "This needs Debian or Ubuntu. For MSYS2, see docs/windows.md."
    install_packages build-essential g++-mingw-w64-x86-64-posix libvkfft-dev libz-mingw-w64-dev meson nasm ninja-build \
        opencl-clhpp-headers pkg-config python3-venv xz-utils
    [[ ! -f $cross_file ]] || return 0
    mkdir -p "$prefix"/{include,lib/pkgconfig}
    cp -r /usr/include/{CL,vkFFT*} "$prefix/include"
    { echo EXPORTS && grep -ohE '^cl[A-Z]\w+' /usr/include/CL/cl.h; } >"$work/OpenCL.def"
    "$mingw-dlltool" -D OpenCL.dll -d "$work/OpenCL.def" -l "$prefix/lib/libOpenCL.a"
    # Here the linker finds them before their DLLs.
    cp "/usr/$mingw"/lib/lib{z,pthread,winpthread}.a "$prefix/lib"
    cat >"$prefix/lib/pkgconfig/OpenCL.pc" <<PC
Name: OpenCL
Description: The system's OpenCL loader
Version: 1.2
Libs: -L$prefix/lib -lOpenCL
Cflags: -isystem $prefix/include
PC
    { printf "[constants]\nprefix = '%s'\n" "$prefix" && cat "$root/tools/windows/mingw.ini"; } >"$cross_file"
}

# Builds the project in build/windows/NAME with the given Meson options.
cross_build() {
    local name=windows/$1
    shift
    [[ -f $build/$name/build.ninja ]] || set -- --cross-file="$cross_file" "$@"
    meson_build "$name" "$@"
}
