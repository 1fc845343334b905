// The grain table's sums, segments and interface. tests/samples/test_grain.py has a decoder rebuild the grain.
#include <filesystem>
#include <fstream>
#include <regex>

#include <gmock/gmock.h>
#include <unistd.h>

#include "api/boundary.hpp"
#include "grain/meter.hpp"
#include "support/denoise.hpp"
#include "support/text.hpp"

namespace grain_test {
namespace {

using namespace support;
using quell::grain::PlaneSums;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// What grain/removed.cl says it sums, for a plane that is small enough to be taken whole.
PlaneSums plain_sums(const Format &format, const Picture &source, const Picture &target, int index) {
    const double unit = 256 / (format.full_scale() + 1);
    const auto removed = [&](int plane, int x, int y) {
        return source[plane].contains(x, y) ? unit * (source[plane].at(x, y) - target[plane].at(x, y)) : 0;
    };
    const int across = 1 << format.raw.planes[index].log2_subsampling_x;
    const int down = 1 << format.raw.planes[index].log2_subsampling_y;
    PlaneSums sums;
    for (int y = 0; y < source[index].height; y++) {
        for (int x = 0; x < source[index].width; x++) {
            double level = 0, luma = 0;
            for (int under = 0; under < across * down; under++) {
                const int column = std::min(x * across + under % across, source[0].width - 1);
                level += unit * target[0].at(column, y * down) / across / down;
                luma += removed(0, column, std::min(y * down + under / across, source[0].height - 1)) / across / down;
            }
            const int range = static_cast<int>(level / 4);
            sums.count[range]++;
            sums.level[range] += level;
            sums.energy[range] += removed(index, x, y) * removed(index, x, y);
            sums.luma_energy[range] += luma * luma;
            bool is_flat = true;
            for (int row = y * down - 1; row <= y * down + 1; row++)
                for (int column = x * across - 1; column <= x * across + 1; column++)
                    if (source[0].contains(column, row) &&
                        source[0].at(column, row) != source[0].at(x * across, y * down))
                        is_flat = false;
            sums.flat[range] += is_flat;
            for (int shift = 0; shift < 64; shift++) {
                const double shifted = removed(index, x + shift % 16 - 8, y - shift / 16);
                sums.own[shift] += removed(index, x, y) * shifted;
                sums.with_luma[shift] += luma * shifted;
            }
        }
    }
    return sums;
}

TEST(GrainSums, OfTinyFramesMatchPlainLoops) {
    const Library library;
    for (const Format &format : {Format("yuv420p", 35, 33), Format("p010le", 12, 6)}) {
        const Clip target = noisy_scene(format, 1, 1);
        Clip source = with_noise(format, target, format.full_scale() / 50, 2);
        for (int at = 0; at < 24; at++) // A flat corner.
            source[0][0].at(at % 6, at / 6) = 16;
        quell::Device device = library.device()->device.for_filter();
        const quell::StreamSpec spec = {quell::Layout(format.raw), {}, 7, 0, QUELL_BORDER_DEFAULT};
        quell::Frames sources(device, spec.layout, 2, "a test"), targets(device, spec.layout, 1, "a test");
        const Frame before(library, format, source[0]), after(library, format, target[0]);
        quell::Port port(device, spec.layout, 1);
        for (const auto &[frame, frames] : {std::pair(&before, &sources), std::pair(&after, &targets)}) {
            port.stage(*frame->get());
            port.bring_in(*frame->get(), *frames, 1);
        }
        quell::grain::Meter meter(device, spec, {sources, nullptr, targets});
        meter.measure(1);
        const quell::grain::Reading reading = meter.read();
        for (int plane = 0; plane < 3; plane++) {
            const PlaneSums expected = plain_sums(format, source[0], target[0], plane);
            for (const auto sums : {&PlaneSums::count, &PlaneSums::level, &PlaneSums::energy, &PlaneSums::luma_energy,
                                    &PlaneSums::flat, &PlaneSums::own, &PlaneSums::with_luma})
                // Sums of so few multiples of 1/256 are exact in floats.
                EXPECT_EQ(reading.removed.planes[plane].*sums, expected.*sums) << format.name << " plane " << plane;
        }
    }
}

class GrainTable : public DenoiseTest {
protected:
    GrainTable() { params.preset = QUELL_PRESET_FAST; }
    ~GrainTable() override {
        quell_grain_table_close(params.grain_table);
        std::filesystem::remove(path);
    }

    void open() {
        const std::u8string name = path.u8string();
        ASSERT_EQ(quell_grain_table_open({}, reinterpret_cast<const char *>(name.c_str()), 1, &params.grain_table),
                  QUELL_OK);
    }

    /// At one frame a second, or at `times`.
    std::string table_of(const Input &input, const std::vector<double> &times = {}) {
        open();
        output = run(library, create(quell_denoise_create, library, input, params), input, [&](int frame) {
                     if (frame < std::ssize(times))
                         quell_grain_table_set_time(params.grain_table, times[frame]);
                 }).clip;
        EXPECT_EQ(quell_grain_table_close(std::exchange(params.grain_table, nullptr)), QUELL_OK);
        std::ifstream file(path, std::ios::binary);
        return {std::istreambuf_iterator<char>(file), {}};
    }

    /// Of the segments with grain, in seconds.
    static std::vector<double> starts(const std::string &table) {
        const std::regex entry(R"(E (\d+) \d+ 1 )");
        std::vector<double> found;
        for (std::sregex_iterator match(table.begin(), table.end(), entry), end; match != end; ++match)
            found.push_back(std::stod((*match)[1]) / 1e7);
        return found;
    }

    static Clip joined(Clip clip, const Clip &more) {
        clip.insert(clip.end(), more.begin(), more.end());
        return clip;
    }

    const std::filesystem::path path = (std::filesystem::temp_directory_path() / u8"quell-körnung-") +=
        quell::text(getpid());
    const Format format{"yuv420p", 96, 64};
    const Clip still = Clip(10, moving_scene(format, 1, 40, 200)[0]);
    const Clip noisy = with_noise(format, still, 5, 1);
    Clip output;
};

TEST_F(GrainTable, SteadyNoiseIsOneSegmentAndTheFramesAreAsWithoutATable) {
    const Clip moving = with_noise(format, moving_scene(format, 20, 40, 200, 2), 5, 1);
    EXPECT_THAT(starts(table_of({format, moving})), ElementsAre(0));
    EXPECT_TRUE(output == denoise(format, moving).clip);
}

TEST_F(GrainTable, ASegmentStartsWhereTheNoiseGetsStrongerOrCoarser) {
    EXPECT_THAT(starts(table_of({format, joined(noisy, with_noise(format, still, 7, 2))})), ElementsAre(0, 9.5));
    EXPECT_THAT(starts(table_of({format, joined(noisy, with_coarse_noise(format, still, 5, 2))})), ElementsAre(0, 9.5));
}

TEST_F(GrainTable, ASegmentStartsAtACutThatKeepsTheNoiseAndTheLevels) {
    Clip turned = with_noise(format, still, 5, 2);
    for (Picture &picture : turned)
        for (Plane &plane : picture)
            std::reverse(plane.samples.begin(), plane.samples.end());
    EXPECT_THAT(starts(table_of({format, joined(noisy, turned)})), ElementsAre(0, 9.5));
}

TEST_F(GrainTable, CleanAndUnfilteredFramesHaveNoSegment) {
    EXPECT_THAT(starts(table_of({format, still})), IsEmpty());
    Input input(format, noisy);
    input.flags = {{0, QUELL_PUSH_BYPASS}, {5, QUELL_PUSH_BYPASS}};
    const std::string table = table_of(input);
    EXPECT_THAT(starts(table), ElementsAre(0.5, 5.5));
    EXPECT_THAT(table, HasSubstr("E 5000000 45000000 1 "));
}

TEST_F(GrainTable, TimesCountFromTheFirstFrameAndNeverGoBack) {
    Input input(format, noisy);
    input.flags = {{1, QUELL_PUSH_BYPASS}, {3, QUELL_PUSH_BYPASS}, {6, QUELL_PUSH_BYPASS}};
    EXPECT_THAT(starts(table_of(input, {100, 102, 106, NAN, 109, 50, 52, 56})), ElementsAre(0, 4, 8, 14));
}

TEST_F(GrainTable, PlanesThatPassGetNoGrain) {
    Input input(format, noisy);
    input.planes = 2;
    const std::string table = table_of(input);
    EXPECT_THAT(table, HasMatch("sY [0-9]+( [0-9]+ 0)+\n\tsCb [0-9]+( [0-9]+ [1-9][0-9]+)+\n"
                                "\tsCr [0-9]+( [0-9]+ 0)+\n"));
}

TEST_F(GrainTable, IsTheSameWithFramesInFlightAndInImages) {
    Input input(format, noisy);
    input.interlaced = QUELL_AUTO;
    input.flags = {{4, QUELL_PUSH_INTERLACED}, {5, QUELL_PUSH_INTERLACED}, {8, QUELL_PUSH_BYPASS}};
    const std::string expected = table_of(input);
    EXPECT_EQ(starts(expected).back(), 8.5);
    input.async_depth = 3;
    EXPECT_EQ(table_of(input), expected);
    input.format = Format("yuv420p", 96, 64, QUELL_MEMORY_IMAGES);
    EXPECT_EQ(table_of(input), expected);
}

TEST_F(GrainTable, WhatAv1CannotDescribeIsRefused) {
    open();
    Format quartered = format;
    quartered.raw.planes[1].log2_subsampling_x = quartered.raw.planes[2].log2_subsampling_x = 2;
    for (const auto &[refused, cause] : {std::pair(Format("gbrp", 16, 16), "RGB"), std::pair(quartered, "subsampling"),
                                         std::pair(Format("grayf32le", 16, 16), "integers")}) {
        EXPECT_FALSE(create(quell_denoise_create, library, {refused, {}}, params));
        EXPECT_THAT(library.errors.back(), HasSubstr(cause));
    }
    const Filter filter = create(quell_denoise_create, library, {format, {}}, params);
    params.strength = 2;
    EXPECT_EQ(quell_denoise_update(filter.get(), &params), QUELL_OK);
    params.show = QUELL_SHOW_SPLIT;
    EXPECT_EQ(quell_denoise_update(filter.get(), &params), QUELL_ERROR_ARGUMENT);
    EXPECT_FALSE(create(quell_denoise_create, library, {format, {}}, params));
    EXPECT_THAT(library.errors.back(), HasSubstr("show=result"));
}

TEST_F(GrainTable, APathThatIsNoFileIsRefused) {
    for (const char *refused : {"", ".", "absent/table"})
        EXPECT_EQ(quell_grain_table_open({}, refused, 25, &params.grain_table), QUELL_ERROR_FILE) << refused;
}

TEST_F(GrainTable, ReplacesOnlyAnEmptyFileOrAnotherTable) {
    const std::u8string name = path.u8string();
    const auto content = [&] {
        std::ifstream file(path, std::ios::binary);
        return std::string(std::istreambuf_iterator<char>(file), {});
    };
    for (const char *other : {"A film", "film", "filmgrn2\n"}) {
        std::ofstream(path, std::ios::binary) << other;
        EXPECT_EQ(quell_grain_table_open({}, reinterpret_cast<const char *>(name.c_str()), 1, &params.grain_table),
                  QUELL_ERROR_FILE);
        EXPECT_EQ(content(), other);
    }
    for (const char *replaced : {"", "filmgrn1\r\nE 0 1 0 0 0\r\n"}) {
        std::ofstream(path, std::ios::binary) << replaced;
        open();
        EXPECT_THAT(content(), testing::StartsWith("filmgrn1\nE 0 "));
        EXPECT_EQ(quell_grain_table_close(std::exchange(params.grain_table, nullptr)), QUELL_OK);
    }

    open();
    std::ofstream(path, std::ios::binary) << "A film that came later";
    EXPECT_EQ(quell_grain_table_close(std::exchange(params.grain_table, nullptr)), QUELL_ERROR_FILE);
    EXPECT_EQ(content(), "A film that came later");
}

} // namespace
} // namespace grain_test
