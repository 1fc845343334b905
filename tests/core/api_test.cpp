// The C API's contract: devices, errors, the order of calls, and structs that grow.
#include <gmock/gmock.h>

#include "cl/device.hpp"
#include "cl/failure.hpp"
#include "nlm/search.hpp"
#include "support/nlmeans.hpp"
#include "support/scenes.hpp"

using namespace support;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

Input small_input() {
    const Format format("gray", 20, 10);
    return {format, noisy_scene(format, 1, 1)};
}

quell_device_params selecting(const char *selector) {
    quell_device_params params = defaults(quell_device_defaults);
    params.selector = selector;
    return params;
}

void expect_refusal(const Input &input, const quell_nlmeans_params &params, quell_status status, const char *cause) {
    Library library;
    EXPECT_FALSE(create(quell_nlmeans_create, library, input, params)) << cause;
    EXPECT_EQ(library.status, status) << cause;
    EXPECT_THAT(library.errors, ElementsAre(HasSubstr(cause)));
}

TEST(Api, SelectsADeviceByIndexNameOrType) {
    struct Entry {
        std::string index, name;
        bool is_gpu;
    } best{};
    const auto visit = [](void *opaque, const quell_device_info *info) {
        if (info->is_default)
            *static_cast<Entry *>(opaque) = {std::to_string(info->index), info->name, info->is_gpu != 0};
    };
    ASSERT_EQ(quell_list_devices({}, visit, &best), QUELL_OK);
    std::string shouted = best.name.substr(1);
    std::ranges::transform(shouted, shouted.begin(), toupper);
    for (const std::string &selector : {std::string(), best.index, shouted, std::string(best.is_gpu ? "gpu" : "cpu")})
        EXPECT_STREQ(quell_device_name(Library(selecting(selector.c_str())).device()), best.name.c_str()) << selector;
}

TEST(Api, AnUnknownDeviceIsAnErrorThatListsTheKnownOnes) {
    for (const char *selector : {"no such thing", "9", "99999999999999999999999", "-1", "%s%n"}) {
        const Library library(selecting(selector));
        EXPECT_EQ(library.status, QUELL_ERROR_NO_DEVICE);
        EXPECT_THAT(library.errors, ElementsAre(AllOf(HasSubstr(selector), HasSubstr("The devices are 0 ("))));
    }
}

TEST(Api, BorrowsAContextOrAQueue) {
    Library owner;
    const cl::CommandQueue queue(owner.context());
    quell_device_params with_context = defaults(quell_device_defaults);
    quell_device_params with_queue = with_context;
    with_context.cl_context = owner.context()();
    with_queue.cl_queue = queue();
    const Input input = small_input();
    for (quell_device_params params : {with_context, with_queue}) {
        Library borrower(params);
        EXPECT_EQ(borrower.context()(), owner.context()());
        EXPECT_TRUE(follows_nlmeans(input, nlmeans_params(), run_nlmeans(borrower, input, nlmeans_params())));
        params.selector = "another one";
        EXPECT_THAT(Library(params).errors, ElementsAre(HasSubstr("conflicts")));
    }
}

TEST(Api, FiltersAndPinnedMemoryOutliveTheirDevice) {
    const quell_device_params device_params = defaults(quell_device_defaults);
    quell_device *device = nullptr;
    ASSERT_EQ(quell_device_open(&device_params, &device), QUELL_OK);
    const Input input = small_input();
    const quell_stream_params stream = input.stream();
    const quell_nlmeans_params params = nlmeans_params();
    quell_filter *filter = nullptr;
    quell_pinned *pinned = nullptr;
    ASSERT_EQ(quell_nlmeans_create(device, &stream, &params, &filter), QUELL_OK);
    ASSERT_EQ(quell_pinned_alloc(device, input.format.frame_bytes(), &pinned), QUELL_OK);
    quell_device_close(device);

    Bytes bytes = input.format.pack(input.clip);
    const quell_frame in = {{bytes.data()}, {20}, {}};
    const quell_frame out = {{quell_pinned_data(pinned)}, {20}, {}};
    EXPECT_EQ(quell_filter_push(filter, &in, nullptr, 0), QUELL_OK);
    EXPECT_EQ(quell_filter_pull(filter, &out), QUELL_OK);
    quell_filter_destroy(filter);
    std::copy_n(static_cast<uint8_t *>(out.data[0]), bytes.size(), bytes.begin());
    quell_pinned_free(pinned);
    EXPECT_TRUE(follows_nlmeans(input, params, input.format.unpack(bytes)));
}

TEST(Api, AnOptionOutOfRangeIsNamed) {
    const auto expect_named = [](auto quell_nlmeans_params::*field, auto value, const char *cause) {
        quell_nlmeans_params params = nlmeans_params();
        params.*field = value;
        expect_refusal(small_input(), params, QUELL_ERROR_ARGUMENT, cause);
    };
    expect_named(&quell_nlmeans_params::s, -1.0, "s is -1");
    expect_named(&quell_nlmeans_params::s, NAN, "s is nan");
    expect_named(&quell_nlmeans_params::sc, -0.5, "sc is -0.5");
    expect_named(&quell_nlmeans_params::h, INFINITY, "h is inf");
    expect_named(&quell_nlmeans_params::sigma, -1.0, "sigma is -1");
    expect_named(&quell_nlmeans_params::cutoff, 1.5, "cutoff is 1.5");
    expect_named(&quell_nlmeans_params::p, 203, "p is 203");
    expect_named(&quell_nlmeans_params::rc, 16386, "rc is 16386");
    expect_named(&quell_nlmeans_params::next, 9, "next is 9");
}

TEST(Api, AFormatThatMakesNoSenseIsNamed) {
    const auto expect_named = [](const auto &change, const char *cause) {
        Input input(Format("nv12", 20, 10), {});
        change(input, input.format.raw);
        expect_refusal(input, nlmeans_params(), QUELL_ERROR_ARGUMENT, cause);
    };
    expect_named([](Input &, quell_format &format) { format.width = 0; }, "width is 0");
    expect_named([](Input &, quell_format &format) { format.depth = 9; }, "depth is 9");
    expect_named([](Input &, quell_format &format) { format.plane_count = 5; }, "plane_count is 5");
    expect_named([](Input &, quell_format &format) { format.planes[2].offset = 0; }, "overlap");
    expect_named([](Input &, quell_format &format) { format.planes[0].array = 3; }, "gap");
    expect_named([](Input &input, quell_format &) { input.bits = 12; }, "bits is 12");
    expect_named([](Input &input, quell_format &) { input.second_format.emplace("nv12", 22, 10); }, "guide's is 22x10");
}

TEST(Api, JobsPastALimitAreRefused) {
    expect_refusal({Format("gray", 1 << 20, 2), {}}, nlmeans_params(), QUELL_ERROR_LIMIT, "The frame is 1048576x2");
    expect_refusal({Format("gray", 4000, 4000), {}}, nlmeans_params(1, 7, 16385), QUELL_ERROR_LIMIT, "Lower r");
    quell_nlmeans_params params = nlmeans_params(1, 51);
    params.kernel = QUELL_NLMEANS_KERNEL_GPU;
    expect_refusal(small_input(), params, QUELL_ERROR_LIMIT, "no tile for a patch of 51");
    params = nlmeans_params();
    params.prev = params.next = 8;
    expect_refusal({Format("gbrapf32le", 16384, 16384), {}}, params, QUELL_ERROR_MEMORY, "memory for the input frames");
}

TEST(Api, AFailedBuildReportsTheCompilersMessage) {
    const quell::Device device(defaults(quell_device_defaults));
    try {
        std::ignore = device.build({"kernel void broken() { missing_name++; }"}, {});
        FAIL();
    } catch (const quell::Error &error) {
        EXPECT_EQ(error.status(), QUELL_ERROR_BUILD);
        EXPECT_THAT(error.what(), HasSubstr("missing_name"));
    }
}

TEST(Api, ADriversFailedAllocationIsAMemoryError) {
    const quell::Error error = quell::explain(cl::Error(CL_MEM_OBJECT_ALLOCATION_FAILURE, "clCreateBuffer"));
    EXPECT_EQ(error.status(), QUELL_ERROR_MEMORY);
    EXPECT_THAT(error.what(), HasSubstr("clCreateBuffer failed: the device is out of memory"));
}

TEST(Api, CallsOutOfOrderAndBadFramesAreRefusedAndHarmless) {
    Library library;
    const Input input = small_input();
    const Filter filter = create(quell_nlmeans_create, library, input, nlmeans_params());
    const Frame frame(library, input.format, input.clip[0]);
    quell_frame cramped = *frame.get();
    cramped.stride[0] = 19;
    const quell_frame empty{};
    EXPECT_EQ(quell_filter_pull(filter.get(), frame.get()), QUELL_AGAIN);
    EXPECT_EQ(quell_filter_push(filter.get(), &cramped, nullptr, 0), QUELL_ERROR_ARGUMENT);
    EXPECT_EQ(quell_filter_push(filter.get(), frame.get(), frame.get(), 0), QUELL_ERROR_ARGUMENT);
    EXPECT_EQ(quell_filter_push(filter.get(), frame.get(), nullptr, 0), QUELL_OK);
    EXPECT_EQ(quell_filter_push(filter.get(), frame.get(), nullptr, 0), QUELL_ERROR_ARGUMENT);
    EXPECT_EQ(quell_filter_pull(filter.get(), &empty), QUELL_ERROR_ARGUMENT);
    EXPECT_EQ(quell_filter_pull(filter.get(), frame.get()), QUELL_OK);
    EXPECT_EQ(quell_filter_push(filter.get(), nullptr, nullptr, 0), QUELL_OK);
    EXPECT_EQ(quell_filter_push(filter.get(), frame.get(), nullptr, 0), QUELL_ERROR_ARGUMENT);
    EXPECT_THAT(library.errors,
                ElementsAre(HasSubstr("stride[0] is 19"), HasSubstr("without a second input"), HasSubstr("pull it"),
                            HasSubstr("data[0] is null"), HasSubstr("after the end")));
    EXPECT_TRUE(follows_nlmeans(input, nlmeans_params(), {frame.read()}));
}

TEST(Api, AnImageThatDoesNotFitIsRefused) {
    Library library;
    const Format format("gray", 20, 10, QUELL_MEMORY_IMAGES);
    const Filter filter = create(quell_nlmeans_create, library, {format, {}}, nlmeans_params());
    for (const Format &other :
         {Format("gray", 19, 10, QUELL_MEMORY_IMAGES), Format("gray16le", 20, 10, QUELL_MEMORY_IMAGES)})
        EXPECT_EQ(quell_filter_push(filter.get(), Frame(library, other, other.blank()).get(), nullptr, 0),
                  QUELL_ERROR_ARGUMENT);
    EXPECT_THAT(library.errors, ElementsAre(HasSubstr("smaller than 20x10"), HasSubstr("sample type")));
}

TEST(Api, AStructFromAnOlderHeaderGetsDefaultsAndOneFromANewerIsRefused) {
    Library library;
    quell_nlmeans_params older;
    std::memset(&older, 0x7f, sizeof older);
    quell_nlmeans_defaults(&older, offsetof(quell_nlmeans_params, p));
    EXPECT_EQ(older.p, 0x7f7f7f7f);
    older.s = 10;
    EXPECT_TRUE(follows_nlmeans(small_input(), nlmeans_params(), run_nlmeans(library, small_input(), older)));

    quell_nlmeans_params newer = nlmeans_params();
    newer.size += 8;
    expect_refusal(small_input(), newer, QUELL_ERROR_ARGUMENT, "newer quell.h");
    expect_refusal(small_input(), {}, QUELL_ERROR_ARGUMENT, "defaults function");
}

TEST(Api, TilesCoverPatchesTo11AndWindowsTo31OnSmallDevicesToo) {
    quell::Traits traits{};
    traits.local_bytes = size_t{32} << 10; // The least that OpenCL allows.
    traits.max_group_size = 256;
    for (const auto &[gpu, nvidia, shapes] : {std::tuple{true, true, quell::nvidia_shapes},
                                              {true, false, quell::amd_shapes},
                                              {true, false, quell::intel_shapes},
                                              {false, false, quell::other_shapes}}) {
        traits.gpu = gpu;
        traits.nvidia = nvidia;
        traits.shapes = shapes;
        for (int patch_radius = 1; patch_radius <= 5; patch_radius++)
            for (int window_radius = 1; window_radius <= 15; window_radius++)
                EXPECT_EQ(quell::choose_kernel(traits,
                                               {patch_radius, window_radius, 1, false, false, 0, QUELL_BORDER_SKIP},
                                               QUELL_NLMEANS_KERNEL_AUTO),
                          gpu ? QUELL_NLMEANS_KERNEL_GPU : QUELL_NLMEANS_KERNEL_CPU);
    }
}

} // namespace
