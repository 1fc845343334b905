#include "noise/immerkaer.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "base/arithmetic.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

constexpr int group_items = 64;
constexpr int mask_rows = 32;
constexpr double kernel_divisor = 16;

size_t count_groups(int columns, int rows) {
    return static_cast<size_t>(divide_up(columns, group_items)) * divide_up(rows, mask_rows);
}

} // namespace

Immerkaer::Immerkaer(Device &device, const Frames &frames) : device_(device), frames_(frames) {
    Defines defines;
    frames.define_source(defines);
    defines.set("ITEMS", group_items).set("ROWS", mask_rows);
    kernel_ = cl::Kernel(device.build({kernels::frame::samples, kernels::noise::immerkaer}, defines), "add_responses");
    const quell_format &format = frames.layout().format();
    totals_ = device.allocate(count_groups(format.width, format.height) * sizeof(float), "the noise estimate");
}

double Immerkaer::measure(int64_t frame, int plane) {
    const int columns = frames_.layout().planes()[plane].width - 2;
    const int rows = frames_.layout().planes()[plane].height - 2;
    if (columns < 1 || rows < 1)
        return 0;
    frames_.set_images(kernel_, set_arguments(kernel_, 0, frames_.buffer(), cl_ulong{frames_.offset(frame)},
                                              frames_.planes(), plane, totals_));
    device_.launch(kernel_, cl::NDRange(columns, divide_up(rows, mask_rows)), {group_items, 1});
    std::vector<float> totals(count_groups(columns, rows));
    device_.queue().enqueueReadBuffer(totals_, CL_TRUE, 0, totals.size() * sizeof(float), totals.data());
    const double mean = kernel_divisor * std::accumulate(totals.begin(), totals.end(), 0.0) / columns / rows;
    return std::sqrt(std::numbers::pi / 2) / 6 * mean;
}

} // namespace quell
