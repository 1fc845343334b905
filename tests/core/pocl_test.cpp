#include "cl/pocl.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <future>

#include "support/subjects.hpp"

using namespace support;

// That the cures work is shown by the other tests, where PoCL 6 or 7 is the driver.
TEST(Pocl, OnlyVersionsFrom7OnGetTheImageMacroAndKeepValuesOverBarriers) {
    for (const char *other : {"OpenCL 3.0 CUDA 13.0.97", "OpenCL 3.0 PoCL 3.1+debian  Linux, LLVM 15.0.6",
                              "OpenCL 1.2 pocl 1.8", "OpenCL 3.0 PoCL ", ""})
        EXPECT_EQ(quell::prepare_pocl(other), "") << other;
    for (const char *affected : {"OpenCL 3.0 PoCL 7.1+debian  Linux, LLVM 19.1.7", "OpenCL 3.0 PoCL 10.0"})
        EXPECT_EQ(quell::prepare_pocl(affected), " -D__opencl_c_images=1") << affected;
    EXPECT_STREQ(std::getenv("POCL_PREGION_VALUE_REMAT"), "0");
}

TEST(Pocl, TwoThreadsRunOneKernelOnEverWiderFrames) {
    const Subject &subject = subjects()[0];
    const auto widen = [&](int first) {
        Library library;
        std::vector<Clip> results;
        for (int width = first; width < 1600; width += 128)
            results.push_back(subject.run(library, subject.input(Format("gray16le", width, 48), 6)));
        return results;
    };
    std::future<std::vector<Clip>> beside = std::async(std::launch::async, widen, 64);
    const std::vector<Clip> results = widen(128);
    beside.wait();
    EXPECT_TRUE(results == widen(128));
    EXPECT_TRUE(beside.get() == widen(64));
}
