// Motion and cuts against their references, and flow against known shifts.
#include <cmath>

#include <gtest/gtest.h>

#include "kernels.hpp"
#include "motion/flow.hpp"
#include "reference/motion.hpp"
#include "support/denoise.hpp"

using namespace support;

namespace {

/// Grey frames on a reel, with the kernels in the form that the parameter says.
class Motion : public testing::TestWithParam<bool> {
protected:
    void load(const Clip &clip) {
        const Plane &first = clip[0][0];
        source_.emplace(device, quell::Layout(Format("grayf32le", first.width, first.height).raw), 1, "the input");
        reel.emplace(device, *source_, quell::FrameRing::Shape{1, false, 8, 32, QUELL_BORDER_MIRROR}, GetParam());
        for (int frame = 0; const Picture &picture : clip) {
            const std::vector<float> samples(picture[0].samples.begin(), picture[0].samples.end());
            device.queue().enqueueWriteBuffer(source_->buffer(), CL_TRUE, 0, samples.size() * sizeof(float),
                                              samples.data());
            reel->store(frame++);
        }
    }

    quell::MotionSearch make_search(reference::MotionShape shape, int neighbours = 1, int slots = 1) {
        const cl::Program program =
            reel->ring().launcher().build(quell::text(quell::kernels::motion::matching, quell::kernels::motion::search),
                                          quell::Defines().set("IGNORES_LEVEL", shape.ignores_level).set("PITCH", 0));
        return {device,
                reel->ring(),
                {neighbours, shape.cell == 8 ? 3 : 4, shape.coarsest_side, slots, shape.is_time_lapse},
                {program, "find_motion"}};
    }

    template <typename T>
    std::vector<T> read(const cl::Buffer &buffer, size_t start, size_t count) {
        std::vector<T> values(count);
        device.queue().enqueueReadBuffer(buffer, CL_TRUE, start * sizeof(T), count * sizeof(T), values.data());
        return values;
    }

    quell::Device device{defaults(quell_device_defaults)};
    std::optional<quell::Frames> source_;
    std::optional<quell::Reel> reel;
    const Format grey{"gray", 123, 77};
};

TEST_P(Motion, TheSearchFollowsItsReference) {
    const Clip clip = with_noise(grey, moving_scene(grey, 2, 40, 210, 7), 6, 1);
    load(clip);
    for (const reference::MotionShape shape :
         {reference::MotionShape{16, 64, true}, {16, 16, true}, {8, 32, false}, {16, 32, false, true}}) {
        const std::vector<reference::Vector> expected = reference::search_motion(clip[0][0], clip[1][0], shape);
        quell::MotionSearch search = make_search(shape);
        const quell::Window window = search.find(0, 0, 1);
        EXPECT_TRUE(read<reference::Vector>(window.vectors, window.motion.start, expected.size()) == expected)
            << shape.cell;
        EXPECT_GT(4 * std::ranges::count(expected, reference::Vector{-7, 0}), std::ssize(expected));
    }
}

TEST_P(Motion, EachLevelOfThePyramidHalvesTheOneBeforeAndRepeatsItsEdge) {
    const Format wide("gray", 2203, 67);
    load(with_noise(wide, {wide.blank(128)}, 30, 1));
    const std::vector<quell::PaddedPlane> &levels = reel->ring().pyramid();
    ASSERT_EQ(levels.size(), 8U);
    const std::vector<float> frame = read<float>(reel->ring().buffer(), 0, reel->ring().start(1));
    constexpr int pad = quell::plane_padding;
    const auto at = [&](const quell::PaddedPlane &plane, int x, int y) {
        return frame[plane.start + static_cast<size_t>(y + pad) * plane.pitch + x + pad];
    };
    for (size_t level = 1; level < levels.size(); level++) {
        const quell::PaddedPlane &from = levels[level - 1], &to = levels[level];
        for (int y = -pad; y < to.height + pad; y++) {
            for (int x = -pad; x < to.width + pad; x++) {
                const int left = 2 * std::clamp(x, 0, to.width - 1), top = 2 * std::clamp(y, 0, to.height - 1);
                const float sum = at(from, left, top) + at(from, left + 1, top) + at(from, left, top + 1) +
                                  at(from, left + 1, top + 1);
                ASSERT_NEAR(at(to, x, y), sum / 4, 1e-4) << level << ": " << x << ", " << y;
            }
        }
    }
}

TEST_P(Motion, AWindowFromTheFlowLeadsToBothAdjacentFrames) {
    const Clip clip = with_noise(grey, moving_scene(grey, 8, 40, 210, 3), 6, 1);
    load(clip);
    quell::Flow flow(device, *reel, {-1, 1});
    for (int frame = 0; frame < 7; frame++) {
        const quell::Window window = flow.find_adjacent(frame, {0, 7});
        EXPECT_EQ(window.starts.count, frame > 0 ? 2 : 1);
        for (int index = 0; index < window.starts.count; index++) {
            const int offset = window.offsets[index];
            const auto searched = reference::search_motion(clip[frame][0], clip[frame + offset][0], {16, 64, true});
            const size_t start = window.motion.start + ptrdiff_t{index} * window.motion.step;
            const auto found = read<reference::Vector>(window.vectors, start, searched.size());
            const reference::Vector truth = {-3 * offset, 0};
            EXPECT_TRUE(offset > 0 || found == searched) << frame;
            EXPECT_GE(std::ranges::count(found, truth), std::ranges::count(searched, truth)) << frame;
        }
    }
}

TEST(Pyramid, SeededLevelsOfOnePitchDoNotOverlap) {
    for (unsigned seed = 0; seed < 50; seed++) {
        Random random(seed);
        quell::PaddedPlane level = quell::PaddedPlane::at(0, between(random, 1, 1500), between(random, 1, 1500));
        const size_t first_start = level.size();
        std::vector<bool> is_taken;
        while (std::max(level.width, level.height) > 1) {
            level = quell::halved_with_pitch(level, first_start);
            is_taken.resize(std::max(is_taken.size(), level.start + level.size()));
            int overlaps = 0;
            for (size_t y = 0; y < level.size(); y += level.pitch) {
                for (int x = 0; x < level.width + 2 * quell::plane_padding; x++) {
                    overlaps += is_taken[level.start + y + x];
                    is_taken[level.start + y + x] = true;
                }
            }
            EXPECT_EQ(overlaps, 0) << "seed " << seed << ", " << level.width << "x" << level.height;
            EXPECT_GE(level.start, first_start) << "seed " << seed;
        }
    }
}

TEST_P(Motion, CutsFollowTheirReferenceAndFlickerIsNone) {
    const Clip scene = moving_scene(grey, 3, 40, 210, 3), other = moving_scene(grey, 1, 40, 210, 1, 9);
    Clip clip = {scene[0], scene[1], transformed(grey, scene, [](double sample) { return 1.2 * sample; })[2], other[0]};
    for (const double share : {0.05, 0.3, 0.9}) { // Shots that differ more and more.
        Plane mixed = clip.back()[0];
        for (size_t index = 0; index < mixed.samples.size(); index++)
            mixed.samples[index] = std::lerp(mixed.samples[index], scene[0][0].samples[index], share);
        clip.push_back({mixed});
    }
    clip = with_noise(grey, clip, 5, 1);
    for (const bool by_flow : {false, true}) {
        load(clip);
        const reference::MotionShape shape = {16, 64, by_flow};
        quell::MotionSearch search = make_search(shape);
        quell::Flow flow(device, *reel, {-1});
        for (int frame = 1; frame < std::ssize(clip); frame++) {
            if (by_flow)
                flow.find_adjacent(frame, {0, frame});
            else
                reel->open(search, frame - 1, 0, 1);
            // The flow looks back from the later frame, and the window on from the earlier one.
            const Plane &own = clip[by_flow ? frame : frame - 1][0], &seen = clip[by_flow ? frame - 1 : frame][0];
            const bool is_found = reel->cuts().begins_scene(frame);
            EXPECT_EQ(is_found, reference::is_cut(own, seen, reference::search_motion(own, seen, shape), by_flow))
                << frame << ", " << by_flow;
            const bool is_known = frame == 1 || frame == 3 || (frame == 2 && by_flow); // Only the flow ignores flicker.
            EXPECT_TRUE(!is_known || is_found == (frame == 3)) << frame << ", " << by_flow;
        }
    }
}

TEST_P(Motion, FlowFindsAFractionOfASampleThroughFlicker) {
    Clip clip(6, {Plane(128, 64)});
    for (int frame = 0; frame < 6; frame++) {
        for (int y = 0; y < 64; y++) {
            for (int x = 0; x < 128; x++) {
                const double u = x - 2.3 * frame, v = y + 0.4 * frame;
                clip[frame][0].at(x, y) = 0.5 + 0.1 * (frame % 2) +
                                          0.2 * std::sin(0.31 * u + 0.1 * v + std::sin(0.07 * v)) +
                                          0.2 * std::sin(0.43 * v - 0.15 * u);
            }
        }
    }
    load(clip);
    const std::vector offsets = {-3, -1, 1, 2};
    quell::Flow flow(device, *reel, offsets);
    flow.find(std::vector<quell::Flow::Wanted>{{3, -3}, {3, -1}, {3, 1}, {3, 2}});
    for (const int offset : offsets) {
        const std::vector<cl_float4> field = read<cl_float4>(flow.buffer(), flow.start(3, offset), size_t{16} * 8);
        for (int cell = 0; cell < 6 * 12; cell++) { // Not those along the edges.
            const cl_float4 vector = field[(1 + cell / 12) * 16 + 2 + cell % 12];
            // The nearest whole vector is up to 0.5 away.
            EXPECT_LT(std::hypot(vector.s[0] - 2.3 * offset, vector.s[1] + 0.4 * offset), 0.125)
                << offset << ", " << cell;
        }
    }
}

TEST_P(Motion, FlowToTheNextFrameHoldsWhereAPanBringsInMore) {
    const Format wide("gray", 256, 64);
    const Plane ground = with_coarse_noise(Format("gray", 280, 64), {{Plane(280, 64, 128)}}, 30, 1)[0][0];
    load(with_noise(wide, {{cropped(ground, 0, 0, 256, 64)}, {cropped(ground, 16, 0, 256, 64)}}, 3, 2));
    quell::Flow flow(device, *reel, {1});
    flow.find_adjacent(0, {0, 1});
    const std::vector<cl_float4> field = read<cl_float4>(flow.buffer(), flow.start(0, 1), size_t{32} * 8);
    for (int cell = 0; cell < 4 * 8; cell++) { // The next frame shows something new in the last two columns.
        const cl_float4 vector = field[cell / 4 * 32 + 28 + cell % 4];
        EXPECT_LT(std::hypot(vector.s[0] + 16, vector.s[1]), 0.5) << cell;
    }
}

TEST_P(Motion, TheSearchFindsNoMotionInNoise) {
    const Format wide("gray", 256, 128);
    load(with_noise(wide, Clip(2, wide.blank(128)), 10, 1));
    quell::MotionSearch search = make_search({16, 64, true});
    const quell::Window window = search.find(0, 0, 1);
    const auto vectors = read<reference::Vector>(window.vectors, window.motion.start, size_t{16} * 8);
    EXPECT_GT(std::ranges::count(vectors, reference::Vector{0, 0}), 96);
}

TEST_P(Motion, FlatBlocksDoNotFollowTheirNoise) {
    Plane scene(128, 96, 128);
    for (int y = 16; y < 96; y += 32)
        for (int x = 16; x < 128; x += 32)
            add_spot(scene, x, y, 2, 80);
    load(with_noise(grey, Clip(2, {scene}), 5, 1));
    quell::Flow flow(device, *reel, {1});
    flow.find_adjacent(0, {0, 1});
    double distance = 0;
    for (const cl_float4 vector : read<cl_float4>(flow.buffer(), flow.start(0, 1), size_t{16} * 12))
        distance += std::hypot(vector.s[0], vector.s[1]) / (16 * 12);
    EXPECT_LT(distance, 0.2); // Each block by itself is 0.4 off.
}

INSTANTIATE_TEST_SUITE_P(Kernels, Motion, testing::Bool(), [](const auto &test) { return test.param ? "gpu" : "cpu"; });

} // namespace
