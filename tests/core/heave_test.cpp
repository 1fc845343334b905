// Cells that answer in tissue that heaves.
#include "support/responses.hpp"

using namespace support;

namespace {

class HeavingCells : public Responses {
protected:
    /// Where the cell is in that frame.
    static Cell heaved(const Cell &cell, int frame) {
        return {cell.x + 2 * std::sin(frame / 2.5) * std::sin(0.05 * cell.y),
                cell.y + 2 * std::sin(frame / 6.0) * std::cos(0.04 * cell.x + 0.02 * cell.y), cell.radius};
    }

    /// Each has an edge of one sample, and the brightness `photons(frame)`.
    template <typename Photons>
    static Clip lit(const std::vector<Cell> &cells, double ground, const Photons &photons) {
        return scene(frames, [&](int x, int y, int frame) {
            double cover = 0;
            for (const Cell &cell : cells) {
                if (std::abs(x - cell.x) > cell.radius + 3 || std::abs(y - cell.y) > cell.radius + 3)
                    continue;
                const Cell moved = heaved(cell, frame);
                cover += std::clamp(moved.radius + 0.5 - std::hypot(x - moved.x, y - moved.y), 0.0, 1.0);
            }
            return ground + cover * photons(frame);
        });
    }

    /// The mean of the cells' traces, each measured where it is.
    static std::vector<double> trace_of(const std::vector<Cell> &cells, const Clip &clip) {
        std::vector<double> means(frames);
        for (int frame = 0; frame < frames; frame++)
            for (const Cell &cell : cells)
                means[frame] += heaved(cell, frame).trace({clip[frame]})[0] / static_cast<double>(cells.size());
        return means;
    }

    /// As kept_and_lent(). Soft edges lend a little in the raw frames too, which is left out.
    std::pair<double, double> kept_and_lent_in_heave(const std::vector<Cell> &all, double photons,
                                                     bool (*answers)(int) = is_third) {
        std::vector<Cell> answering, silent;
        for (int index = 0; const Cell &cell : all)
            (answers(index++) ? answering : silent).push_back(cell);
        const std::vector<double> response = response_of(photons);
        const auto at_rest = [&](int) { return photons; };
        const Clip resting = counted(sum_of(lit(answering, 0.25 * photons, at_rest), lit(silent, 0, at_rest)), 1);
        const Clip light = counted(lit(answering, 0, [&](int frame) { return response[frame]; }), 2);
        const Clip before = denoise(format, resting).clip, after = denoise(format, sum_of(resting, light)).clip;
        const auto size_in = [&](const std::vector<Cell> &cells, const Clip &clip) {
            return slope_against(response, trace_of(cells, clip));
        };
        const double raw = size_in(answering, light);
        return {(size_in(answering, after) - size_in(answering, before)) / raw,
                (size_in(silent, after) - size_in(silent, before) - size_in(silent, light)) / raw};
    }

    static constexpr int frames = 96;
};

TEST_F(HeavingCells, ThatArePackedKeepTheirAnswersToThemselves) {
    for (const int live : {0, 1}) {
        params.live = live;
        for (const auto &[count, photons] : {std::pair{8, 6}, {12, 10}}) {
            const auto [kept, lent] = kept_and_lent_in_heave(cells_in_rows(count, 0.5 * side / count), photons);
            SCOPED_TRACE(testing::Message() << count << " across, live " << live);
            EXPECT_GT(kept, 0.85);
            EXPECT_LT(std::abs(lent), 0.02);
        }
    }
}

// A small cell's answer varies no more than a slip of it would.
TEST_F(HeavingCells, InLonePairsKeepTheirAnswersToThemselves) {
    for (const int live : {0, 1}) {
        params.live = live;
        for (const auto &[radius, photons] : {std::pair{1.5, 40}, {2, 24}, {3, 12}, {4, 8}, {5, 6}}) {
            const auto [kept, lent] = kept_and_lent_in_heave(at_any_angle(cells_in_rows(4, radius)), photons,
                                                             [](int index) { return index % 2 == 1; });
            SCOPED_TRACE(testing::Message() << "radius " << radius << ", live " << live);
            EXPECT_GT(kept, 0.85);
            EXPECT_LT(std::abs(lent), 0.02);
        }
    }
}

// Each is a waist all along, and varies as it slips.
TEST_F(HeavingCells, MembranesAreNotTakenForCellsThatTouch) {
    const Clip truth = scene(48, [](int x, int y, int frame) {
        const Cell moved = heaved({1.0 * x, 1.0 * y, 0}, frame);
        const auto line = [](double across) { return std::exp(-0.5 * std::pow(std::remainder(across, 24), 2)); };
        return 2 + 20 * std::max(line(moved.x + 4 * std::sin(0.1 * moved.y)), line(moved.y + 0.4 * moved.x));
    });
    const Clip noisy = counted(truth);
    const double with_span = gain_db(truth, noisy, denoise(format, noisy).clip);
    params.span = 0;
    EXPECT_GT(with_span, gain_db(truth, noisy, denoise(format, noisy).clip) + 0.5);
}

} // namespace
