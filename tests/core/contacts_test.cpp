// Cells that touch keep their answers, and lend none to each other.
#include <complex>
#include <numbers>

#include "support/responses.hpp"

using namespace support;

namespace {

/// Fills a square of that side, at an angle to the samples.
std::vector<Cell> in_honeycomb(double radius, int side) {
    const std::complex<double> along = std::polar(2 * radius, 0.4),
                               aslant = along * std::polar(1.0, std::numbers::pi / 3);
    std::vector<Cell> cells;
    for (int row = -40; row < 40; row++) {
        for (int column = -40; column < 40; column++) {
            const std::complex<double> place = 1.0 * column * along + 1.0 * row * aslant;
            if (std::max(std::abs(place.real()), std::abs(place.imag())) < 0.5 * side - radius)
                cells.push_back({place.real() + 0.5 * side, place.imag() + 0.5 * side, radius});
        }
    }
    return cells;
}

TEST_F(Responses, CellsThatTouchLendLittleToEachOther) {
    for (const auto &[span, live] : {std::pair{32, 0}, {32, 1}, {0, 0}}) {
        params.span = span;
        params.live = live;
        const auto [kept, lent] = kept_and_lent(cells_in_rows(8, 6), 16);
        SCOPED_TRACE(testing::Message() << "span " << span << ", live " << live);
        EXPECT_GT(kept, 0.85);
        EXPECT_LT(std::abs(lent), 0.02);
    }
}

TEST_F(Responses, ClearAnswersOfCellsThatTouchStayWithThem) {
    for (const int live : {0, 1}) {
        params.live = live;
        const auto [kept, lent] = kept_and_lent(cells_in_rows(8, 6), 32);
        EXPECT_GT(kept, 0.95) << live;
        EXPECT_LT(std::abs(lent), 0.02) << live;
    }
}

TEST_F(Responses, SmallCellsThatTouchLendLittleToEachOther) {
    for (const auto &[count, photons] : {std::pair{12, 24}, {12, 10}, {16, 16}}) {
        const auto [kept, lent] = kept_and_lent(cells_in_rows(count, 0.5 * side / count), photons);
        SCOPED_TRACE(testing::Message() << count << " across, " << photons << " photons");
        EXPECT_GT(kept, 0.85);
        EXPECT_LT(std::abs(lent), 0.02);
    }
}

// The gaps between them are lost at half the size.
TEST_F(Responses, PackedCellsOfAFewSamplesLendLittleToEachOther) {
    for (const auto &[count, span] : {std::pair{24, 32}, {22, 32}, {19, 32}, {24, 0}, {22, 0}, {19, 0}, {16, 0}}) {
        params.span = span;
        const auto [kept, lent] = kept_and_lent(cells_in_rows(count, 0.5 * side / count), 16);
        SCOPED_TRACE(testing::Message() << count << " across, span " << span);
        EXPECT_GT(kept, 0.85);
        EXPECT_LT(std::abs(lent), 0.02);
    }
}

TEST_F(Responses, CellsOfFourSamplesLendLittleHoweverTheyArePacked) {
    for (const auto &[span, live] : {std::pair{32, 0}, {32, 1}, {0, 0}}) {
        params.span = span;
        params.live = live;
        SCOPED_TRACE(testing::Message() << "span " << span << ", live " << live);
        // In the rows, each silent cell touches two that answer.
        for (const auto &[kept, lent] :
             {kept_and_lent(cells_in_rows(24, 2), 16, false, [](int index) { return (index + index / 24) % 3 == 0; }),
              kept_and_lent(in_honeycomb(2, side), 16)}) {
            EXPECT_GT(kept, 0.85);
            EXPECT_LT(std::abs(lent), 0.02);
        }
    }
}

// Only a speck here and there shows that the field has cells at all.
TEST_F(Responses, AHoneycombOfCellsOfSevenSamplesLendsLittle) {
    expect_shortfall(-std::abs(kept_and_lent(in_honeycomb(1.5, side), 30).second), -0.02, -0.055);
    params.span = 0;
    EXPECT_LT(std::abs(kept_and_lent(in_honeycomb(1.5, side), 30).second), 0.02);
}

// Squares of one brightness with no gaps. Nothing but their faint answers shows where they end.
TEST_F(Responses, CellsWithNoVisibleBordersLendLittle) {
    const auto answers = [](int x, int y) { return is_third((y + 5) / 12 * 12 + (x + 5) / 12); };
    const std::vector<double> response = response_of(5);
    const Clip resting = counted(scene(96, [](int, int, int) { return 6.0; }));
    const Clip light =
        counted(scene(96, [&](int x, int y, int frame) { return answers(x, y) ? response[frame] : 0; }), 2);
    for (const auto &[span, reached] : {std::pair{32, 0.095}, {0, 0.17}}) {
        params.span = span;
        const Clip before = denoise(format, resting).clip, after = denoise(format, sum_of(resting, light)).clip;
        std::vector<double> silent(96);
        double count = 0;
        for (int y = 0; y < side; y++) {
            for (int x = 0; x < side; x++) {
                count += !answers(x, y);
                for (int frame = 0; frame < 96 && !answers(x, y); frame++)
                    silent[frame] += after[frame][0].at(x, y) - before[frame][0].at(x, y);
            }
        }
        expect_shortfall(-std::abs(slope_against(response, silent) / count), -0.02, -reached);
    }
}

// With `live`, no earlier answer has shown where one cell ends.
TEST_F(Responses, TheFirstAnswerOfCellsThatTouchStaysWithThem) {
    params.live = 1;
    onset = 70;
    for (const std::pair<int, int> &cells : {std::pair{8, 5}, {12, 10}, {16, 16}}) {
        const auto [kept, lent] = mean_of_draws(
            [&] { return kept_and_lent(cells_in_rows(cells.first, 0.5 * side / cells.first), cells.second); });
        SCOPED_TRACE(testing::Message() << cells.first << " across");
        EXPECT_GT(kept, 0.85);
        EXPECT_LT(std::abs(lent), 0.02);
    }
}

// The first cell of each pair answers.
TEST_F(Responses, APairOfSmallCellsIsNoCellAlone) {
    const auto in_pairs = [&](double radius, double photons) {
        std::vector<Cell> cells;
        for (const Cell &pair : cells_in_rows(3, radius))
            for (const double offset : {-radius, radius})
                cells.push_back({pair.x + offset, pair.y, radius});
        return kept_and_lent(cells, photons, false, [](int index) { return index % 2 == 0; });
    };
    for (const auto &[radius, photons] : {std::pair{4, 12}, {4, 4}, {5, 4}, {6, 4}}) {
        const auto [kept, lent] = in_pairs(radius, photons);
        SCOPED_TRACE(testing::Message() << "radius " << radius << ", " << photons << " photons");
        EXPECT_GT(kept, 0.85);
        EXPECT_LT(std::abs(lent), 0.02);
    }
}

TEST_F(Responses, PairsOfSmallCellsAtAnyAngleLendLittleToEachOther) {
    const auto in_pairs = [&](double radius, double photons) {
        return kept_and_lent(at_any_angle(cells_in_rows(4, radius)), photons, false,
                             [](int index) { return index % 2 == 0; });
    };
    for (const auto &[radius, photons] : {std::pair{2.0, 40}, {2.5, 14}, {3.0, 10}, {3.0, 6}, {4.0, 6}}) {
        const auto [kept, lent] = in_pairs(radius, photons);
        SCOPED_TRACE(testing::Message() << "radius " << radius);
        EXPECT_GT(kept, 0.85);
        EXPECT_LT(std::abs(lent), 0.02);
    }
    EXPECT_LT(std::abs(mean_of_draws([&] { return in_pairs(2, 16); }).second), 0.02);
    // Cells of seven samples have hardly a waist.
    for (const int live : {0, 1}) {
        params.live = live;
        EXPECT_LT(std::abs(mean_of_draws([&] { return in_pairs(1.5, 24); }).second), 0.02) << live;
    }
}

TEST_F(Responses, WithoutSpanSmallCellsThatTouchLendLittleToEachOther) {
    params.span = 0;
    for (const bool busy : {false, true}) {
        const auto [kept, lent] = kept_and_lent(cells_in_rows(12, 4), 10, busy);
        EXPECT_GT(kept, 0.85) << busy;
        EXPECT_LT(std::abs(lent), 0.02) << busy;
    }
    for (const auto &[radius, photons] : {std::pair{2.0, 16}, {3.0, 10}, {4.0, 6}}) {
        const auto [kept, lent] = mean_of_draws([&, radius = radius, photons = photons] {
            return kept_and_lent(at_any_angle(cells_in_rows(4, radius)), photons, false,
                                 [](int index) { return index % 2 == 0; });
        });
        EXPECT_GT(kept, 0.9) << radius;
        EXPECT_LT(std::abs(lent), 0.02) << radius;
    }
}

TEST_F(Responses, ACrowdOfBusyCellsIsNoChangeOfExposure) {
    const auto [kept, lent] = kept_and_lent(cells_in_rows(12, 4), 12, true);
    EXPECT_GT(kept, 0.85);
    EXPECT_LT(std::abs(lent), 0.02);
}

TEST_F(Responses, DimCellsThatTouchKeepTheirAnswers) {
    const auto [kept, lent] = kept_and_lent(cells_in_rows(8, 6), 4.8);
    EXPECT_GT(kept, 0.85);
    EXPECT_LT(std::abs(lent), 0.02);
}

TEST_F(Responses, LargeDimCellsThatTouchKeepTheirAnswers) {
    const auto [kept, lent] = kept_and_lent(cells_in_rows(4, 12), 2.4);
    EXPECT_GT(kept, 0.85);
    EXPECT_LT(std::abs(lent), 0.02);
}

} // namespace
