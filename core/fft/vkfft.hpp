// Includes VkFFT, with the few changes that it needs. It is slow to compile: use it in one file.
#pragma once

#include <algorithm>
#include <clocale>
#include <cstdio>
#include <string>

#include "cl/opencl.hpp"

/// VkFFT fills all the local memory that it is told of, which on a CPU is more than the caches hold.
inline cl_int describe_to_vkfft(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *written) {
    constexpr cl_ulong most_local_bytes = 1U << 16U;
    const cl_int code = clGetDeviceInfo(device, name, size, value, written);
    if (code == CL_SUCCESS && name == CL_DEVICE_LOCAL_MEM_SIZE)
        *static_cast<cl_ulong *>(value) = std::min(*static_cast<cl_ulong *>(value), most_local_bytes);
    return code;
}

/// Its items overwrite samples that others have read, with barriers between that order local memory only.
inline cl_program create_fenced_program(cl_context context, cl_uint /*one*/, const char **sources,
                                        const size_t *lengths, cl_int *code) {
    constexpr std::string_view fence = "CLK_LOCAL_MEM_FENCE";
    std::string source(sources[0], lengths[0]);
    for (size_t at = source.find(fence); at != std::string::npos; at = source.find(fence, at + fence.size()))
        source.insert(at + fence.size(), " | CLK_GLOBAL_MEM_FENCE");
    const char *text = source.c_str();
    return clCreateProgramWithSource(context, 1, &text, nullptr, code);
}

#define clCreateProgramWithSource create_fenced_program
#define clGetDeviceInfo describe_to_vkfft
// Its planner sets the whole process's locale to write numbers. Transform sets that of its own thread instead.
#define setlocale(category, name) [] { return const_cast<char *>("C"); }()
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
