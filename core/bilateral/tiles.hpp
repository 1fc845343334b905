#pragma once

#include "bilateral/smoother.hpp"

namespace quell {

/// Builds a kernel file after the headers that it needs.
cl::Program build_bilateral(const Device &device, const Storage &storage, const SmoothingShape &shape,
                            std::string_view source, Defines defines);

/// Runs all jobs of a plan in one launch, with a work-group for each tile.
class TiledSmoother final : public Smoother {
public:
    struct Launch {
        cl::Kernel kernel;
        cl_uint own_arguments; ///< The number of arguments before SEARCH_PARAMS, all set.
        int tile_width, tile_height;
        cl::NDRange group;
        double shifts;
        cl::Buffer table; ///< Kept for the kernel.
    };

    TiledSmoother(Device &device, const Storage &storage, SmoothingPlan plan, Launch launch);
    void run(double sigma) override;

private:
    const Device &device_;
    Storage storage_;
    SmoothingPlan plan_;
    Launch launch_;
    int tiles_;
    cl::Buffer jobs_;
};

} // namespace quell
