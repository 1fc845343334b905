// Devices unlike the one at hand, which the layer makes it pass for.
#include <thread>

#include <gmock/gmock.h>

#include "cl/device.hpp"
#include "cl/discovery.hpp"
#include "layer/other_gpu.hpp"
#include "support/nlmeans.hpp"
#include "support/scenes.hpp"
#include "support/subjects.hpp"
#include "support/text.hpp"

using namespace support;
using namespace std::string_literals;
using testing::HasSubstr;

namespace {

class OtherDevice : public testing::Test {
protected:
    void TearDown() override {
        answers.clear();
        layer::state().only_for = nullptr;
    }

    std::map<unsigned, std::string> &answers = layer::state().answers;
};

TEST_F(OtherDevice, WithoutImagesItTakesSoftwareFrames) {
    const Subject &subject = subjects()[1];
    const Input input = subject.input(Format("gray16le", 32, 24), 3);
    Library usual;
    const Clip expected = subject.run(usual, input);

    answers = {{CL_DEVICE_IMAGE_SUPPORT, std::string(sizeof(cl_bool), 0)},
               {CL_DEVICE_IMAGE2D_MAX_WIDTH, std::string(sizeof(size_t), 0)}};
    Library library(defaults(quell_device_defaults));
    EXPECT_TRUE(subject.run(library, input) == expected);
    EXPECT_FALSE(subject.create(library, {Format("gray16le", 32, 24, QUELL_MEMORY_IMAGES), {}}));
    EXPECT_THAT(library.errors, testing::ElementsAre(HasSubstr("software frames")));
}

TEST_F(OtherDevice, LargeFramesComeThroughWholeAndAreStagedOnlyForMemoryOfItsOwn) {
    const Format format("yuv420p16le", 1201, 767);
    int next = 0;
    Input input(format, transformed(format, Clip(2, format.blank()), [&](double) { return next++ % 65521; }));
    for (const cl_bool shares_memory : {CL_FALSE, CL_TRUE}) {
        answers = {{CL_DEVICE_HOST_UNIFIED_MEMORY, layer::bytes_of(shares_memory)}};
        Library library(defaults(quell_device_defaults));
        for (const int depth : {1, 2}) {
            input.async_depth = depth;
            layer::take_counts();
            EXPECT_TRUE(run_nlmeans(library, input, nlmeans_params(0, 3, 3)) == input.clip);
            EXPECT_EQ(layer::take_counts()["clEnqueueWriteBuffer"], shares_memory ? 0 : 2 * 3); // Three parts each.
        }
    }
}

TEST_F(OtherDevice, ASlowCompilerIsNamedOnce) {
    int builds = 0;
    layer::state().before_build = [&](void *, const char *) {
        std::this_thread::sleep_for(std::chrono::milliseconds(builds++ < 2 ? 600 : 0));
    };
    Library library(defaults(quell_device_defaults));
    for (const int window : {3, 5})
        run_nlmeans(library, Input(Format("gray", 16, 16), {}), nlmeans_params(5, 3, window));
    layer::state().before_build = {};
    EXPECT_GE(builds, 2);
    EXPECT_EQ(count(library.log, "Compiling kernels for"), 1) << library.log;
}

TEST_F(OtherDevice, AKernelThatIsAllowedTooFewItemsIsNamed) {
    layer::pass_for_gpu(0, 32 << 10);
    answers[CL_KERNEL_WORK_GROUP_SIZE] = layer::bytes_of<size_t>(16);
    Library library(defaults(quell_device_defaults));
    const Subject &subject = subjects()[2];
    EXPECT_THROW(subject.run(library, subject.input(Format("gray16le", 32, 24), 1)), std::runtime_error);
    EXPECT_THAT(library.errors,
                testing::ElementsAre(AllOf(HasSubstr("kernel bilateral needs"), HasSubstr("allows it 16"))));
}

TEST_F(OtherDevice, AGpuWithWideSubGroupsGetsTheLanguageThatHasThem) {
    layer::pass_for_gpu(quell::amd_vendor_id, 32 << 10);
    const auto options = [&](const std::string &extensions, const std::string &version, const std::string &language) {
        answers[CL_DEVICE_EXTENSIONS] = extensions + '\0';
        answers[CL_DEVICE_VERSION] = version + '\0';
        answers[CL_DEVICE_OPENCL_C_VERSION] = language + '\0';
        return quell::Defines().use_sub_groups(quell::Device(defaults(quell_device_defaults)).traits()).options();
    };
    EXPECT_EQ(options("cl_khr_fp16 cl_khr_subgroups", "OpenCL 2.0 ", "OpenCL C 2.0 "),
              "-cl-std=CL2.0 -w -DSUB_GROUPS=1");
    EXPECT_EQ(options("cl_khr_subgroups cl_khr_fp16", "OpenCL 3.0 ", "OpenCL C 1.2 "),
              "-cl-std=CL3.0 -w -DSUB_GROUPS=1");
    EXPECT_EQ(options("cl_khr_subgroups", "OpenCL 1.2 ", "OpenCL C 1.2 "), "-cl-std=CL1.2 -w -DSUB_GROUPS=0");
    EXPECT_EQ(options("cl_khr_subgroup_shuffle", "OpenCL 3.0 ", "OpenCL C 1.2 "), "-cl-std=CL1.2 -w -DSUB_GROUPS=0");
    layer::pass_for_gpu(quell::intel_vendor_id, 32 << 10);
    EXPECT_EQ(options("cl_khr_subgroups", "OpenCL 3.0 NEO", "OpenCL C 1.2 "), "-cl-std=CL1.2 -w -DSUB_GROUPS=0");
}

TEST_F(OtherDevice, ADriverThatIsKnownToBeWrongIsRefusedByName) {
    answers = {{CL_PLATFORM_NAME, "rusticl\0"s}, {CL_DRIVER_VERSION, "22.3.6\0"s}};
    const Library old(defaults(quell_device_defaults));
    EXPECT_EQ(old.status, QUELL_ERROR_NO_DEVICE);
    EXPECT_THAT(old.errors, testing::ElementsAre(HasSubstr("rusticl 22.3.6 gives wrong results")));
    const auto expect_fault = [](void *, const quell_device_info *info) {
        EXPECT_TRUE(info->fault && !info->is_default);
    };
    EXPECT_EQ(quell_list_devices({}, expect_fault, nullptr), QUELL_OK);

    answers[CL_DRIVER_VERSION] = "25.0.7\0"s;
    EXPECT_EQ(Library(defaults(quell_device_defaults)).status, QUELL_OK);
}

TEST_F(OtherDevice, ADriverThatCannotBuildTheKernelsIsRefusedWithTheReason) {
    answers = {{CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.1 \0"s}};
    EXPECT_THAT(Library(defaults(quell_device_defaults)).errors,
                testing::ElementsAre(HasSubstr("has only OpenCL C 1.1, and Quell needs 1.2")));
    answers = {{CL_DEVICE_COMPILER_AVAILABLE, layer::bytes_of<cl_bool>(CL_FALSE)}};
    EXPECT_THAT(Library(defaults(quell_device_defaults)).errors, testing::ElementsAre(HasSubstr("has no compiler")));
}

TEST_F(OtherDevice, AGpuWithSuchADriverIsPassedOverWithTheReason) {
    const cl::Device usual = quell::choose_device(quell::find_devices(), "", quell::Log());
    if (quell::is_gpu(usual))
        GTEST_SKIP() << "A second device is made by splitting a CPU";
    std::vector<cl::Device> devices;
    const std::array<cl_device_partition_property, 3> singly = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    cl::Device(usual).createSubDevices(singly.data(), &devices);
    devices = {devices[0], usual};
    answers = {{CL_DEVICE_TYPE, layer::bytes_of<cl_device_type>(CL_DEVICE_TYPE_GPU)},
               {CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.1 \0"s}};
    layer::state().only_for = devices[0]();
    std::string log;
    const auto write = [](void *to, quell_log_level, const char *line) { *static_cast<std::string *>(to) += line; };
    EXPECT_EQ(quell::choose_device(devices, "", quell::Log(quell_log{write, &log}))(), usual());
    EXPECT_THAT(log, AllOf(HasSubstr("Using the CPU, and not device 0"), HasSubstr("OpenCL C 1.1")));
}

} // namespace
