#include "cl/pocl.hpp"

#include <dlfcn.h>

#include <array>
#include <mutex>
#include <string>

namespace quell {
namespace {

/// PoCL has no build option that reaches LLVM, so this goes to the LLVM that it has loaded.
void set_llvm_option(const char *option) {
    void *pocl = dlopen("libpocl.so.2", RTLD_LAZY | RTLD_NOLOAD);
    if (!pocl)
        return;
    using Parse = void (*)(int count, const char *const *words, const char *overview);
    const std::array words = {"quell", option};
    if (const auto parse = reinterpret_cast<Parse>(dlsym(pocl, "LLVMParseCommandLineOptions")))
        parse(words.size(), words.data(), "");
    dlclose(pocl);
}

} // namespace

// PoCL 6 has LLVM abort if a second run of its instruction combiner still finds work. In ordinary kernels that run
// finds loads to move into the branch that uses them, so the moving is turned off.
void prepare_pocl(const cl::Platform &platform) {
    static std::once_flag once;
    if (platform.getInfo<CL_PLATFORM_VERSION>().find("PoCL 6.") != std::string::npos)
        std::call_once(once, set_llvm_option, "-instcombine-code-sinking=false");
}

} // namespace quell
