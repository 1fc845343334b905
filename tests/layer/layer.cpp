#include "layer/layer.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include <cstdio>
#include <mutex>
#include <string_view>
#include <tuple>
#include <utility>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

namespace {

std::mutex mutex;
std::map<std::string, long> counts;

const struct Report {
    ~Report() {
        for (const auto &[name, count] : counts)
            if (std::getenv("QUELL_LAYER_REPORT"))
                std::fprintf(stderr, "%s=%ld\n", name.c_str(), count);
    }
} report;

/// Wine 8 gives a wrong size for a list of several extensions, at which FFmpeg aborts.
const struct ForWine {
    ForWine() {
        if (std::getenv("QUELL_LAYER_FOR_WINE"))
            for (const unsigned name : {CL_PLATFORM_EXTENSIONS, CL_DEVICE_EXTENSIONS})
                layer::state().answers[name] = {"cl_khr_fp64", sizeof "cl_khr_fp64"};
    }
} for_wine;

void *loaders_function(const char *name) {
#ifdef _WIN32
    return reinterpret_cast<void *>(GetProcAddress(LoadLibraryA("OpenCL.dll"), name));
#else
    return dlsym(RTLD_NEXT, name);
#endif
}

int enter(std::string_view name) {
    {
        const std::scoped_lock lock(mutex);
        counts[std::string(name)]++;
    }
    const bool can_fail = !name.starts_with("clRelease");
    return can_fail && layer::state().fault ? layer::state().fault(name.data()) : 0;
}

template <typename Argument>
bool makes_event(Argument argument) {
    if constexpr (std::is_same_v<Argument, cl_event *>)
        return argument != nullptr;
    return false;
}

/// Whether the call is a query that the test answers itself, and has been answered.
template <typename... Arguments>
bool is_answered(Arguments... /*arguments*/) {
    return false;
}

template <typename Subject>
bool is_answered(Subject subject, cl_uint name, size_t room, void *value, size_t *size) {
    const auto found = layer::state().answers.find(name);
    if (found == layer::state().answers.end() || (layer::state().only_for && layer::state().only_for != subject))
        return false;
    found->second.copy(static_cast<char *>(value), value ? room : 0);
    if (size)
        *size = found->second.size();
    return true;
}

bool is_answered(cl_kernel kernel, cl_device_id /*device*/, cl_uint name, size_t room, void *value, size_t *size) {
    return is_answered(kernel, name, room, value, size);
}

template <typename... Arguments>
void show_build(Arguments... /*arguments*/) {}

template <typename... Rest>
void show_build(cl_program program, cl_uint /*count*/, const cl_device_id * /*devices*/, const char *options,
                Rest... /*rest*/) {
    if (layer::state().before_build)
        layer::state().before_build(program, options);
}

template <const char *Name, typename Function>
struct Wrapper;

template <const char *Name, typename Result, typename... Arguments>
struct Wrapper<Name, Result(Arguments...)> {
    static Result call(Arguments... arguments) {
        static auto *const real = reinterpret_cast<Result (*)(Arguments...)>(loaders_function(Name));
        const std::string_view name = Name;
        const cl_int fault = enter(name);
        show_build(arguments...);
        Result result{};
        bool done = false;
        if constexpr (std::is_same_v<Result, cl_int>) {
            result = fault ? fault : is_answered(arguments...) ? CL_SUCCESS : real(arguments...);
            done = result == CL_SUCCESS;
        } else if (!fault) {
            result = real(arguments...);
            done = result != nullptr;
        } else if (cl_int *code = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...))) {
            *code = fault;
        }
        if (done)
            layer::state().references += name.starts_with("clCreate") + name.starts_with("clRetain") -
                                         name.starts_with("clRelease") + (makes_event(arguments) + ...);
        return result;
    }
};

} // namespace

layer::State &layer::state() {
    static State state;
    return state;
}

std::map<std::string, long> layer::take_counts() {
    const std::scoped_lock lock(mutex);
    return std::exchange(counts, {});
}

// An indirect function takes its signature from the header, so none has to be written out here. Windows has no such
// functions, and gets a jump.
#ifdef _WIN32
#define WRAP(name)                                                                                                     \
    static constexpr char name_of_##name[] = #name;                                                                    \
    decltype(name) *wrapper_of_##name = Wrapper<name_of_##name, decltype(name)>::call;                                 \
    asm(".text; .globl " #name "; " #name ": jmp *wrapper_of_" #name "(%rip)")
#else
#define WRAP(name)                                                                                                     \
    static constexpr char name_of_##name[] = #name;                                                                    \
    extern "C" decltype(name) *find_##name() {                                                                         \
        return Wrapper<name_of_##name, decltype(name)>::call;                                                          \
    }                                                                                                                  \
    extern "C" decltype(name) name __attribute__((ifunc("find_" #name)))
#endif

WRAP(clBuildProgram);
WRAP(clCreateBuffer);
WRAP(clCreateCommandQueue);
WRAP(clCreateContext);
WRAP(clCreateImage);
WRAP(clCreateKernel);
WRAP(clCreateProgramWithSource);
WRAP(clEnqueueCopyBuffer);
WRAP(clEnqueueCopyBufferRect);
WRAP(clEnqueueFillBuffer);
WRAP(clEnqueueMapBuffer);
WRAP(clEnqueueMarkerWithWaitList);
WRAP(clEnqueueNDRangeKernel);
WRAP(clEnqueueReadBuffer);
WRAP(clEnqueueReadBufferRect);
WRAP(clEnqueueReadImage);
WRAP(clEnqueueUnmapMemObject);
WRAP(clEnqueueWriteBuffer);
WRAP(clEnqueueWriteBufferRect);
WRAP(clEnqueueWriteImage);
WRAP(clFinish);
WRAP(clFlush);
WRAP(clGetCommandQueueInfo);
WRAP(clGetContextInfo);
WRAP(clGetDeviceIDs);
WRAP(clGetDeviceInfo);
WRAP(clGetImageInfo);
WRAP(clGetKernelWorkGroupInfo);
WRAP(clGetMemObjectInfo);
WRAP(clGetPlatformIDs);
WRAP(clGetPlatformInfo);
WRAP(clGetProgramBuildInfo);
WRAP(clGetProgramInfo);
WRAP(clReleaseCommandQueue);
WRAP(clReleaseContext);
WRAP(clReleaseEvent);
WRAP(clReleaseKernel);
WRAP(clReleaseMemObject);
WRAP(clReleaseProgram);
WRAP(clRetainCommandQueue);
WRAP(clRetainContext);
WRAP(clRetainEvent);
WRAP(clRetainKernel);
WRAP(clRetainMemObject);
WRAP(clRetainProgram);
WRAP(clSetKernelArg);
WRAP(clWaitForEvents);
