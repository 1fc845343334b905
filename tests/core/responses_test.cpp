// What a scientist measures in a denoised time-lapse: that nothing is invented, and that responses keep their size.
#include <cmath>
#include <numbers>
#include <numeric>

#include "reference/planes.hpp"
#include "support/responses.hpp"

using namespace support;

namespace {

TEST_F(Responses, SilentCellsStaySilentWhenOthersAnswer) {
    for (const int live : {0, 1}) {
        params.live = live;
        const auto [kept, lent] = kept_and_lent(cells_in_rows(4, 6), 4);
        EXPECT_GT(kept, live ? 0.75 : 0.85) << live;
        EXPECT_LT(std::abs(lent), 0.02) << live;
    }
}

// Chance motion would smear them, but not while a neighbour answers.
TEST_F(Responses, WithoutSpanFaintCellsThatAreApartLendLittleToEachOther) {
    params.span = 0;
    const std::vector<Cell> cells = cells_in_rows(8, 1.6);
    const Plane numbers = numbered(cells);
    const std::vector<double> response = response_of(2 / 0.3);
    const auto in_cells = [&](int x, int y) { return numbers.at(x, y) >= 0; };
    const Clip resting = counted(scene(96, [&](int x, int y, int) { return in_cells(x, y) ? 1.8 : 1; }));
    const Clip answers = scene(96, [&](int x, int y, int frame) {
        return in_cells(x, y) && is_third(static_cast<int>(numbers.at(x, y))) ? response[frame] : 0;
    });
    const Clip before = denoise(format, resting).clip;
    const Clip after = denoise(format, sum_of(resting, counted(answers, 2))).clip;
    double lent = 0, silent = 0;
    for (int index = 0; const Cell &cell : cells) {
        if (is_third(index++))
            continue;
        lent += slope_against(response, cell.trace(after)) - slope_against(response, cell.trace(before));
        silent++;
    }
    EXPECT_LT(std::abs(lent / silent), 0.02);
}

TEST_F(Responses, WithoutSpanTheAnswersOfSmallCellsDoNotShowEarly) {
    params.span = 0;
    for (const auto &[radius, photons, rise] : {std::array{1.6, 2.0, 2.0}, {1.6, 10.0, 3.0}, {2.0, 20.0, 4.0}}) {
        const std::vector<Cell> cells = cells_in_rows(6, radius);
        const Plane numbers = numbered(cells);
        const auto in_cells = [&](double inside, double outside, const auto &course) {
            return scene(
                96, [&](int x, int y, int frame) { return numbers.at(x, y) >= 0 ? inside * course(frame) : outside; });
        };
        const Clip resting = counted(in_cells(photons, photons / 2, [](int) { return 1; }));
        const Clip light = counted(
            in_cells(rise, 0, [](int frame) { return frame % 16 < 8 ? 0 : std::exp((8 - frame % 16) / 5.0); }), 2);
        const Clip before = denoise(format, resting).clip, after = denoise(format, sum_of(resting, light)).clip;
        double early = 0, kept = 0, raw = 0;
        for (const Cell &cell : cells) {
            const std::vector<double> with = cell.trace(after), without = cell.trace(before), own = cell.trace(light);
            for (int frame = 8; frame < 96; frame += 16) {
                early += with[frame - 1] - without[frame - 1];
                kept += with[frame] - without[frame];
                raw += own[frame];
            }
        }
        EXPECT_LT(early / raw, 0.1) << photons;
        EXPECT_GT(kept / raw, 0.7) << photons;
    }
}

TEST_F(Responses, LargeDimCellsThatAreApartKeepTheirAnswers) {
    const auto [kept, lent] = kept_and_lent(cells_in_rows(3, 11), 3.2);
    EXPECT_GT(kept, 0.85);
    EXPECT_LT(std::abs(lent), 0.02);
}

TEST_F(Responses, AStepKeepsItsSizeAndItsMomentAndItsPlace) {
    const Cell disc = {24, 48, 10}, distant = {80, 48, 14};
    for (const bool is_half : {false, true}) {
        const Clip truth = scene(64, [&](int x, int y, int frame) {
            return frame >= 32 && (is_half ? x < side / 2 : disc.covers(x, y)) ? 105 : 100;
        });
        const Clip result = denoise(format, counted(truth)).clip;
        // Over 16 frames, which leave the photons an error of 0.03.
        const auto share = [&](const Cell &cell, int first) {
            const std::vector<double> trace = cell.trace(result);
            return (std::reduce(trace.begin() + first, trace.begin() + first + 16) / 16 - 100) / 5;
        };
        EXPECT_NEAR(share(disc, 16), 0, 0.1) << is_half;
        EXPECT_NEAR(share(disc, 32), 1, 0.15) << is_half;
        EXPECT_NEAR(share(distant, 32) - share(distant, 16), 0, 0.02) << is_half;
    }
}

TEST_F(Responses, SeededChangesOfOneRegionLeaveTheRestAsItWas) {
    params.gain = 1;
    params.offset = params.readnoise = 0;
    params.span = 16;
    const Plane numbers = numbered(cells_in_rows(8, 3.5));
    const Clip before = counted(scene(32, [&](int x, int y, int) { return numbers.at(x, y) < 0 ? 4 : 16; }));
    const Clip plain = denoise(format, before).clip;
    for (unsigned seed = 0; seed < 4; seed++) {
        Random random(seed);
        const Cell region = {1.0 * between(random, 0, side), 1.0 * between(random, 0, side),
                             1.0 * between(random, 3, 14)};
        const int first = between(random, 0, 24), length = one_of(random, {1, 5, 32}),
                  added = one_of(random, {3, 10, 100});
        const Clip light =
            counted(scene(32,
                          [&](int x, int y, int frame) {
                              return region.covers(x, y) && frame >= first && frame < first + length ? added : 0;
                          }),
                    seed);
        const Clip result = denoise(format, sum_of(before, light)).clip;
        const Cell reach = {region.x, region.y, region.radius + 16};
        const Clip changes = scene(32, [&](int x, int y, int frame) {
            return reach.covers(x, y) ? 0 : result[frame][0].at(x, y) - plain[frame][0].at(x, y);
        });
        // A fiftieth of the noise, as the region still has a say in the noise's spectrum and in the drift. No light is
        // lent.
        double squares = 0;
        for (const Picture &picture : changes)
            squares += std::pow(rms_difference(picture[0], Plane(side, side)), 2) / 32;
        EXPECT_LT(std::sqrt(squares), 0.055) << "seed " << seed;
        EXPECT_LT(std::abs(mean(changes[first][0])), 0.005) << "seed " << seed;
    }
}

TEST_F(Responses, AnEmptyFieldGrowsNoSpots) {
    const Clip noisy = counted(Clip(64, format.blank(10)));
    const auto at_size_of_spot = [](const Picture &picture) {
        return cropped(reference::binomial_blur(picture[0], 5, reference::Border::mirror), 3, 3, side - 6, side - 6);
    };
    const Plane empty(side - 6, side - 6, 10);
    const double deviation = rms_difference(at_size_of_spot(noisy[0]), empty);
    for (const auto &[span, live] : {std::pair{0, 0}, {32, 0}, {32, 1}}) {
        params.span = span;
        params.live = live;
        const auto has_spot = [&](const Picture &picture) {
            return largest_difference({{at_size_of_spot(picture)}}, {{empty}}) > 2.5 * deviation;
        };
        EXPECT_LE(std::ranges::count_if(denoise(format, noisy).clip, has_spot), 1) << span << ", " << live;
    }
}

TEST_F(Responses, SpikesOfAFewPercentAreFoundAsWellAsInTheRawTrace) {
    const std::vector<Cell> cells = cells_in_rows(3, 6);
    const Plane numbers = numbered(cells);
    const auto spikes = [](int index, int frame) { return (frame + 5 * index) % 16 == 0; };
    const Clip noisy = counted(scene(64, [&](int x, int y, int frame) {
        const auto index = static_cast<int>(numbers.at(x, y));
        return index < 0 ? 20 : 200 * (1 + 0.027 * spikes(index, frame));
    }));
    // A spike's height in deviations of the trace, from which recall follows at any threshold.
    const auto clearness = [&](const Clip &clip) {
        std::array<double, 2> sums{};
        double squares = 0;
        for (int index = 0; index < 9; index++) {
            for (int frame = 0; const double value : cells[index].trace(clip)) {
                const bool is_spike = spikes(index, frame++);
                sums[is_spike] += (value - 200) / (9 * (is_spike ? 4 : 60));
                squares += is_spike ? 0 : (value - 200) * (value - 200) / (9 * 60);
            }
        }
        return (sums[1] - sums[0]) / std::sqrt(squares - sums[0] * sums[0]);
    };
    EXPECT_GT(clearness(denoise(format, noisy).clip), 0.95 * clearness(noisy));
}

TEST_F(Responses, ASpotThatWalksKeepsItsDiffusion) {
    constexpr int frames = 64;
    constexpr double width = 1.3;
    Random random(1);
    std::normal_distribution<double> step(0, 0.3);
    Clip truth(frames, format.blank(10));
    std::vector<std::vector<Cell>> paths;
    for (Cell spot : cells_in_rows(3, 4)) {
        paths.emplace_back();
        for (Picture &picture : truth) {
            paths.back().push_back(spot = {spot.x + step(random), spot.y + step(random), 4});
            add_spot(picture[0], spot.x, spot.y, width, 160 / (2 * std::numbers::pi * width * width));
        }
    }
    const auto located = [&](const Plane &plane, Cell spot) {
        for (int turn = 0; turn < 8; turn++) {
            Cell sums = {0, 0, 0};
            for (int index = 0; index < 81; index++) {
                const int x = static_cast<int>(spot.x) + index % 9 - 4, y = static_cast<int>(spot.y) + index / 9 - 4;
                const double weight =
                    (plane.at(x, y) - 10) * std::exp(-0.5 * std::pow(std::hypot(x - spot.x, y - spot.y) / width, 2));
                sums = {sums.x + weight * x, sums.y + weight * y, sums.radius + weight};
            }
            spot = {sums.x / sums.radius, sums.y / sums.radius, 4};
        }
        return spot;
    };
    const auto diffusion = [&](const Clip &clip) {
        std::vector<double> squares(4);
        for (std::vector<Cell> path : paths) {
            for (int frame = 0; frame < frames; frame++)
                path[frame] = located(clip[frame][0], path[frame]);
            for (int lag = 1; lag <= 4; lag++)
                for (int frame = 4; frame < frames; frame++)
                    squares[lag - 1] += std::pow(
                        std::hypot(path[frame].x - path[frame - lag].x, path[frame].y - path[frame - lag].y), 2);
        }
        return slope_against({1, 2, 3, 4}, squares);
    };
    EXPECT_NEAR(diffusion(denoise(format, counted(truth)).clip) / diffusion(truth), 1, 0.15);
}

} // namespace
