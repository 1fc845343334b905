// Frames in OpenCL buffers. Those that another API has exported are tested through ffmpeg, as CUDA frames.
#include <gmock/gmock.h>

#include "layer/layer.hpp"
#include "support/scenes.hpp"
#include "support/subjects.hpp"

using namespace support;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

class BufferFrames : public testing::Test {
protected:
    ~BufferFrames() override { layer::state().answers.clear(); }

    /// The message for a frame that `damage` has changed.
    std::string refusal(const std::function<void(quell_frame &)> &damage) {
        const Input input = bilateral.input(Format("gray16le", 32, 24, QUELL_MEMORY_BUFFERS), 1);
        const Frame frame(library, input.format, input.clip[0]);
        quell_frame view = *frame.get();
        damage(view);
        EXPECT_EQ(quell_filter_push(bilateral.create(library, input).get(), &view, nullptr, 0), QUELL_ERROR_ARGUMENT);
        return library.errors.empty() ? "" : library.errors.back();
    }

    Library library;
    const Subject &bilateral = subjects()[2];
};

TEST_F(BufferFrames, GiveTheBytesOfHostFramesAndNoneGoesToTheHost) {
    const Subject &nlmeans = subjects()[1];
    for (const auto &[name, async_depth] : {std::pair{"nv12", 1}, {"p010be", 2}, {"yuv420p", 3}}) {
        Input input = nlmeans.input(Format(name, 21, 11), 5);
        const Clip expected = nlmeans.run(library, input);
        input.format.raw.memory = QUELL_MEMORY_BUFFERS;
        input.async_depth = async_depth;
        layer::take_counts();
        EXPECT_TRUE(nlmeans.run(library, input) == expected) << name;
        std::map<std::string, long> counts = layer::take_counts();
        EXPECT_EQ(counts["clEnqueueReadBuffer"], 5 * input.format.array_count()) << "The test's own";
        EXPECT_EQ(counts["clEnqueueMapBuffer"] + counts["clEnqueueReadBufferRect"], 0);
    }
}

TEST_F(BufferFrames, ThatDoNotFitTheFormatAreRefused) {
    EXPECT_THAT(refusal([](quell_frame &view) { view.image[0] = nullptr; }), HasSubstr("image[0] is null"));
    EXPECT_THAT(refusal([](quell_frame &view) { view.stride[0] = -64; }), HasSubstr("is -64, but a row has 64 bytes"));
    EXPECT_THAT(refusal([](quell_frame &view) { view.stride[0]++; }), HasSubstr("too small for 24 rows"));
    EXPECT_THAT(refusal([](quell_frame &view) { view.stride[0] = PTRDIFF_MAX; }), HasSubstr("too small"));
    const cl::Image2D image(library.context(), CL_MEM_READ_WRITE, {CL_R, CL_UNORM_INT16}, 64, 64);
    EXPECT_THAT(refusal([&](quell_frame &view) { view.image[0] = image(); }), HasSubstr("is not a buffer"));
    const cl::Buffer foreign(Library().context(), CL_MEM_READ_WRITE, 4096);
    EXPECT_THAT(refusal([&](quell_frame &view) { view.image[0] = foreign(); }), HasSubstr("another OpenCL context"));
}

TEST_F(BufferFrames, OfAnotherApiAreRefusedByADriverThatCannotImportThem) {
    layer::state().answers = {{CL_DEVICE_EXTENSIONS, {"cl_khr_external_memory", sizeof "cl_khr_external_memory"}}};
    void *buffer = this;
    EXPECT_EQ(quell_buffer_import(library.device(), 0, 4096, &buffer), QUELL_ERROR_LIMIT);
    EXPECT_EQ(buffer, nullptr);
    EXPECT_FALSE(bilateral.create(library, {Format("gray", 32, 24, QUELL_MEMORY_IMPORTED), {}}));
    const auto lacks = HasSubstr("it lacks cl_khr_external_memory_opaque_fd");
    EXPECT_THAT(library.errors, ElementsAre(lacks, lacks));
}

} // namespace
