#include "bilateral/tiles.hpp"

#include <cmath>
#include <numbers>

#include "kernels.hpp"

namespace quell {

cl::Program build_bilateral(const Device &device, const Storage &storage, const SmoothingShape &shape,
                            std::string_view source, Defines defines) {
    defines.add(layer_defines(storage, shape.joint, shape.border))
        .set("GPU", device.traits().gpu)
        .set("VECTOR", device.traits().vector)
        .set("PTX", device.traits().nvidia);
    return device.build(
        {kernels::frame::samples, kernels::frame::layers, kernels::frame::vectors, kernels::bilateral::common, source},
        defines);
}

TiledSmoother::TiledSmoother(Device &device, const Storage &storage, SmoothingPlan plan, Launch launch)
    : device_(device), storage_(storage), plan_(std::move(plan)), launch_(std::move(launch)),
      tiles_(deal_tiles(plan_.jobs, storage.source.layout(), launch_.tile_width, launch_.tile_height)),
      jobs_(device.table(plan_.jobs)) {}

void TiledSmoother::run(double sigma) {
    SearchArguments arguments = layer_arguments(storage_, {});
    const double scale = std::sqrt(std::numbers::log2e / (2 * plan_.shape.joint)) / sigma;
    arguments.scales.s[0] = static_cast<float>(usable_scale(measured_frames(storage_).layout(), scale));
    set_search(launch_.kernel, launch_.own_arguments, storage_, jobs_, arguments);
    device_.launch_in_parts(launch_.kernel, {tiles_ * launch_.group.get()[0], launch_.group.get()[1]}, launch_.group, 0,
                            launch_.shifts * plan_.shape.joint * tiles_ * launch_.tile_width * launch_.tile_height);
}

} // namespace quell
