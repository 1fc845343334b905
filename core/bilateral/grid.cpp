// The host's side of bilateral/grid.cl.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/arithmetic.hpp"
#include "bilateral/tiles.hpp"
#include "frame/extents.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

constexpr int most_slices = 64;
constexpr int grid_item_rows = 4;
/// Spacings of the grid in deviations: wanted in space and in range, and the most in range.
constexpr double cell_in_sigmas = 0.75, slice_in_sigmas = 0.7, widest_slice_in_sigmas = 1.1;
/// An item sums a whole cell, so larger ones would leave a GPU idle.
constexpr double largest_cell = 12;
/// LARGEST_SAMPLE of layers.cl.
constexpr double largest_sample = 1e30;

/// Mirrors GridShape in bilateral/grid.cl.
struct GridShape {
    cl_int2 cells;
    cl_float lowest, rate;
    cl_float middle, reach;
    cl_float range_falloff;
    cl_int range_radius, slices, job;
};
static_assert(sizeof(GridShape) == 40);

struct Range {
    double lowest, highest;
};

/// The cells along one axis, and the blur over them.
struct Axis {
    Axis(Device &device, AxisWindow window, int size) {
        const double wanted =
            std::clamp(std::min(cell_in_sigmas * window.sigma, window.radius / 4.0), 1.0, largest_cell);
        cells = static_cast<int>(std::ceil(size / wanted));
        const double cell = 1.0 * size / cells;
        // Summing over a cell and interpolating between cells blur too.
        const double variance = std::max(window.sigma * window.sigma - (cell * cell - 1) / 4, DBL_MIN);
        const double edge = (window.radius + 0.5) / cell + 0.5;
        radius = static_cast<int>(std::ceil(edge)) - 1;
        std::vector<float> weights(radius + 1);
        for (int distance = 0; distance <= radius; distance++)
            weights[distance] = static_cast<float>(std::exp(-0.5 * std::pow(distance * cell, 2) / variance) *
                                                   std::min(edge - distance, 1.0));
        taps = device.table(weights);
    }

    int cells, radius;
    cl::Buffer taps;
};

class GridSmoother final : public Smoother {
public:
    GridSmoother(Device &device, const Storage &storage, SmoothingPlan plan, std::unique_ptr<Smoother> other)
        : device_(device), storage_(storage), plan_(std::move(plan)), other_(std::move(other)),
          plane_(storage.source.layout().planes()[plan_.jobs[0].planes[0]]),
          across_(device, plan_.shape.across, plane_.width), down_(device, plan_.shape.down, plane_.height),
          jobs_(device.table(plan_.jobs)), values_(device, storage.source) {
        if (storage.second)
            guides_.emplace(device, *storage.second);
        // The two copies of the grid take at most about 40 bytes a sample.
        const double cell_area = 1.0 * plane_.width * plane_.height / across_.cells / down_.cells;
        slices_ = std::clamp(static_cast<int>(2.5 * cell_area), 12, most_slices);
        for (cl::Buffer &buffer : entries_)
            buffer = device.allocate(sizeof(cl_float2) * (across_.cells + 2) * (down_.cells + 2) * slices_,
                                     "the bilateral grid");
        const cl::Program program =
            build_bilateral(device, storage, plan_.shape, kernels::bilateral::grid,
                            Defines().set("MOST_SLICES", most_slices).set("ROWS", grid_item_rows));
        fill_ = cl::Kernel(program, "fill_grid");
        blur_ = cl::Kernel(program, "blur_grid");
        read_ = cl::Kernel(program, "read_grid");
    }

    void run(double sigma) override {
        const Frames &guide = measured_frames(storage_);
        // All code values are taken where they fit. That saves a wait, and keeps the slices still from frame to frame.
        const bool whole = !guide.layout().is_float() && fits({0, guide.layout().full_scale(0)}, sigma);
        const std::vector<Range> guides = ranges(guide, guides_ ? *guides_ : values_, &Job::guide_planes, whole);
        const bool all_fit = std::ranges::all_of(guides, [&](Range range) { return fits(range, sigma); });
        if (std::exchange(used_grid_, all_fit) != all_fit)
            device_.log()(QUELL_LOG_DEBUG, "Plane ", plan_.jobs[0].planes[0], all_fit ? " is" : " is not",
                          " on the grid");
        if (!all_fit)
            return other_->run(sigma);
        const std::vector<Range> values =
            guides_ ? ranges(storage_.source, values_, &Job::planes, !storage_.source.layout().is_float()) : guides;
        for (int job = 0; job < std::ssize(plan_.jobs); job++)
            filter(describe(job, guides[job], values[job], sigma));
    }

private:
    [[nodiscard]] bool fits(Range range, double sigma) const {
        return range.highest - range.lowest <= widest_slice_in_sigmas * sigma * (slices_ - 1);
    }

    std::vector<Range> ranges(const Frames &frames, Extents &extents, std::array<cl_int, max_joint> Job::*planes,
                              bool whole) const {
        std::vector<Range> found(plan_.jobs.size(), {0, frames.layout().full_scale(0)});
        if (whole)
            return found;
        for (const Job &job : plan_.jobs)
            extents.measure((job.*planes)[0]);
        const auto measured = extents.read();
        for (size_t index = 0; Range & range : found) {
            const Extent &extent = measured[(plan_.jobs[index++].*planes)[0]];
            range = {std::clamp<double>(extent.lowest, -largest_sample, largest_sample),
                     std::clamp<double>(extent.highest, -largest_sample, largest_sample)};
            if (plan_.shape.border == QUELL_BORDER_ZERO)
                range = {std::min(range.lowest, 0.0), std::max(range.highest, 0.0)};
        }
        return found;
    }

    [[nodiscard]] GridShape describe(int job, Range guide, Range values, double sigma) const {
        constexpr double fewest_slices = 8, smallest_span = 1e-35;
        const double span = std::max(guide.highest - guide.lowest, smallest_span);
        const double slices =
            std::clamp<double>(std::ceil(span / (slice_in_sigmas * sigma)) + 1, fewest_slices, slices_);
        const double spacing = span / (slices - 1);
        // In slices. Sharing a sample between two, and interpolating between two, blur too.
        const double deviation = std::sqrt(std::max(std::pow(sigma / spacing, 2) - 1.0 / 3, 0.25));
        return {.cells = {{across_.cells, down_.cells}},
                .lowest = static_cast<float>(guide.lowest),
                .rate = static_cast<float>(1 / spacing),
                .middle = static_cast<float>((values.lowest + values.highest) / 2),
                .reach = static_cast<float>(std::max(values.highest - values.lowest, smallest_span)),
                .range_falloff = static_cast<float>(std::numbers::log2e / (2 * deviation * deviation)),
                .range_radius = static_cast<int>(std::min(5 * deviation, slices)),
                .slices = static_cast<int>(slices),
                .job = job};
    }

    void filter(const GridShape &grid) {
        SearchArguments arguments = layer_arguments(storage_, {});
        arguments.scales.s[0] = 1;
        const size_t columns = across_.cells + 2;
        const size_t rows = down_.cells + 2;
        const double samples = 1.0 * plane_.width * plane_.height;
        set_search(fill_, set_arguments(fill_, 0, entries_[0], grid), storage_, jobs_, arguments);
        device_.launch_in_parts(fill_, {columns, rows}, {32, 2}, 1, 8 * samples);
        for (const int downwards : {0, 1}) {
            const Axis &axis = downwards ? down_ : across_;
            set_arguments(blur_, 0, entries_[downwards], entries_[1 - downwards], grid, axis.taps, axis.radius,
                          downwards);
            device_.launch_in_parts(blur_, cl::NDRange(columns, rows, grid.slices), {32, 4, 1}, 1,
                                    2.0 * axis.radius * grid.slices * static_cast<double>(columns * rows));
        }
        set_search(read_, set_arguments(read_, 0, entries_[0], grid), storage_, jobs_, arguments);
        device_.launch_in_parts(read_, cl::NDRange(plane_.width, divide_up(plane_.height, grid_item_rows)), {32, 4}, 1,
                                8 * samples);
    }

    const Device &device_;
    Storage storage_;
    SmoothingPlan plan_;
    std::unique_ptr<Smoother> other_;
    Plane plane_; ///< Planes of one shape have one size.
    Axis across_, down_;
    cl::Buffer jobs_;
    Extents values_;
    std::optional<Extents> guides_;
    int slices_;
    std::array<cl::Buffer, 2> entries_;
    cl::Kernel fill_, blur_, read_;
    std::optional<bool> used_grid_;
};

} // namespace

std::unique_ptr<Smoother> make_grid_smoother(Device &device, const Storage &storage, const SmoothingPlan &plan,
                                             std::unique_ptr<Smoother> other) {
    return std::make_unique<GridSmoother>(device, storage, plan, std::move(other));
}

} // namespace quell
