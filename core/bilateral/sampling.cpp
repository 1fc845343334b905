// The bilateral filter from a sample of its window. Its error is about the spread of the samples that have weight,
// which sigmaR bounds, over the root of their number.
#include <algorithm>
#include <cmath>

#include "bilateral/tiles.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

/// Consecutive Fibonacci numbers, whose lattice covers the unit square most evenly.
constexpr int lattice_points = 377, lattice_step = 233;
constexpr int sampling_lanes = 64, sampling_rows = 4;

/// The running sums of the spatial weights along one axis.
std::vector<double> running_weights(AxisWindow window) {
    std::vector<double> sums;
    for (int shift = -window.radius; shift <= window.radius; shift++)
        sums.push_back((sums.empty() ? 0 : sums.back()) + std::exp(-0.5 * std::pow(shift / window.sigma, 2)));
    return sums;
}

/// The shift below which lies the share of the weight that belongs to a lattice point.
int quantile(const std::vector<double> &sums, int point) {
    const auto found = std::ranges::lower_bound(sums, sums.back() * (point + 0.5) / lattice_points);
    return static_cast<int>(found - sums.begin() - std::ssize(sums) / 2);
}

} // namespace

std::unique_ptr<Smoother> make_sampling_smoother(Device &device, const Storage &storage, const SmoothingPlan &plan) {
    const std::vector<double> across = running_weights(plan.shape.across);
    const std::vector<double> down = running_weights(plan.shape.down);
    // The lattice is centred on the sample itself, which is left out. So the shifts come in opposite pairs, and a slope
    // is kept.
    std::vector<cl_int2> shifts;
    for (int index = 1; index < lattice_points; index++) {
        constexpr int centre = lattice_points / 2;
        shifts.push_back({{quantile(across, (centre + index) % lattice_points),
                           quantile(down, (centre + index * lattice_step) % lattice_points)}});
    }
    const auto count = static_cast<int>(shifts.size());
    const auto own_weight = static_cast<float>(count / (across.back() * down.back()));

    device.log()(QUELL_LOG_DEBUG, "Window ", across.size(), "x", down.size(), ": sampled");
    const cl::Buffer table = device.table(shifts);
    cl::Kernel kernel(build_bilateral(device, storage, plan.shape, kernels::bilateral::direct,
                                      Defines().set("LANES", sampling_lanes).set("ROWS", sampling_rows)),
                      "sample_window");
    const cl_uint arguments = set_arguments(kernel, 0, table, count, own_weight);
    return std::make_unique<TiledSmoother>(
        device, storage, plan,
        TiledSmoother::Launch{
            kernel, arguments, sampling_lanes, sampling_rows, {sampling_lanes, 1}, 2.0 * count, table});
}

} // namespace quell
