// Includes VkFFT, with the few changes that it needs. It is slow to compile: use it in one file.
#pragma once

#include <algorithm>
#include <clocale>
#include <cmath>
#include <concepts>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "base/text.hpp"
#include "cl/opencl.hpp"

/// VkFFT fills all the local memory that it is told of, which on a CPU is more than the caches hold.
inline cl_int describe_to_vkfft(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *written) {
    constexpr cl_ulong most_local_bytes = 1U << 16U;
    const cl_int code = clGetDeviceInfo(device, name, size, value, written);
    if (code == CL_SUCCESS && name == CL_DEVICE_LOCAL_MEM_SIZE)
        *static_cast<cl_ulong *>(value) = std::min(*static_cast<cl_ulong *>(value), most_local_bytes);
    return code;
}

/// What the device needs changed in the kernels of the plan that this thread is making.
struct VkfftAmendments {
    /// Its items overwrite samples that others have read, with barriers between that order local memory only. A GPU has
    /// loaded them by then, as they have gone into local memory. A compiler that makes loops of the items need not
    /// have.
    bool global_fences;
    /// An emulated fma is very slow, and Mesa 25's compiler crashes on it.
    bool no_fma;
};
inline thread_local VkfftAmendments vkfft_amendments{};

inline cl_program create_amended_program(cl_context context, cl_uint /*one*/, const char **sources,
                                         const size_t *lengths, cl_int *code) {
    constexpr std::string_view fence = "CLK_LOCAL_MEM_FENCE";
    std::string source(sources[0], lengths[0]);
    if (vkfft_amendments.global_fences)
        for (size_t at = source.find(fence); at != std::string::npos; at = source.find(fence, at + fence.size()))
            source.insert(at + fence.size(), " | CLK_GLOBAL_MEM_FENCE");
    if (vkfft_amendments.no_fma)
        source.insert(0, "#undef fma\n#define fma(a, b, c) ((a) * (b) + (c))\n");
    const char *text = source.c_str();
    return clCreateProgramWithSource(context, 1, &text, nullptr, code);
}

/// A float as text that no locale changes, and any other argument of sprintf as it is.
template <typename Value>
struct Printable {
    explicit Printable(Value value) : value(value) {}
    [[nodiscard]] Value get() const { return value; }
    Value value;
};

template <std::floating_point Value>
struct Printable<Value> {
    explicit Printable(Value value) : digits(quell::decimal(value, 17, std::chars_format::scientific)) {}
    [[nodiscard]] const char *get() const { return digits.c_str(); }
    std::string digits;
};

inline std::string with_floats_as_strings(std::string format) {
    for (size_t at = format.find('%'); at != std::string::npos; at = format.find('%', at + 2)) {
        const size_t end = format.find_first_not_of(".0123456789L", at + 1);
        if (end != std::string::npos && (format[end] == 'e' || format[end] == 'f'))
            format.replace(at + 1, end - at, "s");
    }
    return format;
}

/// sprintf, with a point in each fraction whatever the locale.
template <typename... Values>
int print_with_points(char *to, const char *format, Values... values) {
    if constexpr ((std::floating_point<Values> || ...))
        return std::sprintf(to, with_floats_as_strings(format).c_str(), Printable<Values>(values).get()...);
    else // The spare argument keeps compilers from warning of a format that has none.
        return std::sprintf(to, format, values..., "");
}

/// strtold likewise, as precisely as a kernel in floats needs.
inline long double read_with_point(std::string_view digits, char ** /*end*/) {
    double value = NAN;
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return value;
}

#define clCreateProgramWithSource create_amended_program
#define clGetDeviceInfo describe_to_vkfft
// Its planner sets the whole process's locale to write numbers. From version 1.3 on, it also parses its constants.
#define setlocale(category, name) [] { return const_cast<char *>("C"); }()
#define sprintf print_with_points
#define strtold read_with_point
// It prints kernels that fail to build, which would corrupt video on a pipe.
#define printf(...) static_cast<void>(0)
#define clBuildProgram(program, count, devices, options, notify, data)                                                 \
    clBuildProgram(program, count, devices, quell::build_options, notify, data)
#define VKFFT_BACKEND 3
#include <vkFFT.h>
#undef clBuildProgram
#undef clCreateProgramWithSource
#undef clGetDeviceInfo
#undef printf
#undef setlocale
#undef sprintf
#undef strtold
