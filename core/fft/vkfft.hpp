// Includes VkFFT, kept from the host program's locale and standard output. It is slow to compile: use it in one file.
#pragma once

#include <clocale>
#include <cstdio>

#include "cl/opencl.hpp"

// Its planner sets the whole process's locale to write numbers. Transform sets that of its own thread instead.
#define setlocale(category, name) [] { return const_cast<char *>("C"); }()
// It prints kernels that fail to build, which would corrupt video on a pipe.
#define printf(...) static_cast<void>(0)
// PoCL prints a count of warnings unless they are off.
#define clBuildProgram(program, count, devices, options, notify, data)                                                 \
    clBuildProgram(program, count, devices, "-w", notify, data)
#define VKFFT_BACKEND 3
#include <vkFFT.h>
#undef clBuildProgram
#undef printf
#undef setlocale
