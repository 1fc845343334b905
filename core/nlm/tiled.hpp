// The three tiled kernels, and what fits each of them.
#pragma once

#include <optional>

#include "nlm/search.hpp"

namespace quell {

/// The defines of nlm/gpu.cl.
struct GpuTile {
    int rows, strips, splits, shifts, pass_steps;
};

/// The defines of nlm/cpu.cl.
struct CpuTile {
    int width, height, together;
};

std::optional<GpuTile> fit_gpu_tile(const Traits &traits, const SearchShape &shape);
std::optional<CpuTile> fit_cpu_tile(const Traits &traits, const SearchShape &shape);
bool fits_byte_tile(const Traits &traits, const SearchShape &shape);

std::unique_ptr<Search> make_byte_search(Device &device, const Storage &storage, const SearchPlan &plan);
std::unique_ptr<Search> make_gpu_search(Device &device, const Storage &storage, const SearchPlan &plan,
                                        const GpuTile &tile);
std::unique_ptr<Search> make_cpu_search(Device &device, const Storage &storage, const SearchPlan &plan,
                                        const CpuTile &tile);

} // namespace quell
