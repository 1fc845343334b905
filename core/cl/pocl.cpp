#include "cl/pocl.hpp"

#ifndef _WIN32
#include <dlfcn.h>
#endif

#include <array>
#include <cstdlib>
#include <mutex>
#include <string_view>

namespace quell {
namespace {

/// From "OpenCL 3.0 PoCL 6.0+debian ...". 0 for another platform.
long pocl_version(const std::string &version) {
    constexpr std::string_view name = " PoCL ";
    const size_t at = version.find(name);
    return at == std::string::npos ? 0 : std::strtol(&version[at + name.size()], nullptr, 10);
}

/// PoCL 6 has LLVM abort the program if a second run of its instruction combiner still finds work, and that run finds
/// loads to move into the branch that uses them. No build option reaches LLVM, so this tells it directly.
void stop_moving_loads() {
#ifndef _WIN32 // PoCL is released for Windows from version 7 on.
    void *pocl = dlopen("libpocl.so.2", RTLD_LAZY | RTLD_NOLOAD);
    if (!pocl)
        return;
    using Parse = void (*)(int count, const char *const *words, const char *overview);
    const std::array words = {"quell", "-instcombine-code-sinking=false"};
    if (const auto parse = reinterpret_cast<Parse>(dlsym(pocl, "LLVMParseCommandLineOptions")))
        parse(words.size(), words.data(), "");
    dlclose(pocl);
#endif
}

/// Rather than keep a value over a barrier, PoCL 7 may load it again, after another item has overwritten it.
void stop_repeating_loads() {
#ifdef _WIN32
    _putenv("POCL_PREGION_VALUE_REMAT=0");
#else
    setenv("POCL_PREGION_VALUE_REMAT", "0", 1);
#endif
}

} // namespace

std::string prepare_pocl(const std::string &platform_version) {
    static std::once_flag moving, repeating;
    const long version = pocl_version(platform_version);
    if (version == 6)
        std::call_once(moving, stop_moving_loads);
    if (version < 7)
        return "";
    std::call_once(repeating, stop_repeating_loads);
    // Its headers declare the image functions only if this is defined, which it is not for OpenCL C 1.2.
    return " -D__opencl_c_images=1";
}

bool aborts_if_launches_overlap(const std::string &platform_version) {
    const long version = pocl_version(platform_version);
    return version == 4 || version == 5;
}

} // namespace quell
