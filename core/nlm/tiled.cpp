#include "nlm/tiled.hpp"

#include <algorithm>
#include <array>

#include "base/arithmetic.hpp"
#include "kernels.hpp"
#include "nlm/arguments.hpp"

namespace quell {
namespace {

constexpr int max_patch_radius = 7;
constexpr int max_window_radius = 31;

constexpr int gpu_lanes = 32;
constexpr int gpu_columns = 4;
constexpr int gpu_span = gpu_lanes * gpu_columns;

/// Runs all jobs of a plan in one launch, since a single plane is too small to fill a large GPU.
class TiledSearch final : public Search {
public:
    struct Launch {
        cl::Kernel kernel, kernel_with_allowance;
        int tile_width, tile_height;
        size_t lanes, warps;
    };

    TiledSearch(Device &device, const Storage &storage, SearchPlan plan, Launch launch)
        : device_(device), storage_(storage), plan_(std::move(plan)), launch_(std::move(launch)) {
        tiles_ = deal_tiles(plan_.jobs, storage.source.layout(), launch_.tile_width, launch_.tile_height);
        jobs_ = device.table(plan_.jobs);
    }

    void run(const Position &position, const Strengths &strengths) override {
        const bool has_allowance = std::ranges::any_of(strengths, [](Strength strength) { return strength.sigma > 0; });
        cl::Kernel &kernel = has_allowance ? launch_.kernel_with_allowance : launch_.kernel;
        set_search(kernel, 0, storage_, jobs_, search_arguments(storage_, plan_, position, strengths));
        const double comparisons = static_cast<double>(tiles_) * launch_.tile_width * launch_.tile_height *
                                   plan_.shape.window() * plan_.shape.window() * plan_.shape.joint *
                                   (1 + position.before + position.after);
        device_.launch_in_parts(kernel, {tiles_ * launch_.lanes, launch_.warps}, {launch_.lanes, launch_.warps}, 0,
                                comparisons);
    }

private:
    const Device &device_;
    Storage storage_;
    SearchPlan plan_;
    Launch launch_;
    int tiles_;
    cl::Buffer jobs_;
};

bool is_tileable(const SearchShape &shape) {
    return shape.patch_radius <= max_patch_radius && shape.window_radius <= max_window_radius;
}

/// MEMORY_SIZE and EXCHANGE_SIZE of nlm/gpu.cl.
int local_floats(const Traits &traits, const SearchShape &shape, const GpuTile &tile) {
    const int height = tile.rows * tile.strips;
    const int held = shape.layers() * (height + 2 * shape.patch_radius + tile.pass_steps * tile.shifts - 1) *
                     round_up(gpu_span + 2 * shape.window_radius, gpu_columns);
    const int exchange = height * tile.splits * (gpu_span + 2 * round_up(shape.patch_radius, gpu_columns));
    return std::max(held, (1 + shape.joint) * height * gpu_span) + (traits.nvidia ? 0 : exchange);
}

/// How many shifts a CPU takes together. The sums cost each step as much as a shift, and a last step that overruns the
/// window wastes the rest.
int shifts_together(const SearchShape &shape) {
    const auto cost = [&](int shifts) {
        return (divide_up(shape.window_radius, shifts) + divide_up(shape.window_radius + 1, shifts)) * (shifts + 1);
    };
    return std::ranges::min(std::array{4, 3, 2}, {}, cost);
}

/// The arrays of nlm/cpu.cl.
int local_floats(const Traits &traits, const SearchShape &shape, const CpuTile &tile) {
    const int band = shape.patch() + 1;
    const int margin = round_up(shape.window_radius, traits.vector) + round_up(shape.patch_radius, traits.vector);
    const int sum_rows = tile.height + 2 * shape.window_radius + tile.together;
    const int held_rows = (shape.neighbours ? 2 : 1) * shape.layers() * (sum_rows + 2 * shape.patch_radius + band);
    return (tile.width + 2 * margin) * (held_rows + (1 + shape.joint) * sum_rows + tile.together * band + 1);
}

/// A small block lets three warps share a scheduler's registers on NVIDIA's GPUs, where a large one leaves room for
/// two.
bool is_small_block(const SearchShape &shape) {
    return shape.layers() == 1 && shape.patch_radius <= 2;
}

/// As many rows as leave an item's block in registers.
int choose_rows(const Traits &traits, const SearchShape &shape) {
    if (shape.joint > 2 || (shape.joint > 1 && shape.patch_radius > 3))
        return 2;
    const bool tall = shape.layers() == 1 && !shape.gauss && shape.patch_radius <= 5;
    const int most = traits.shapes.nlmeans_rows;
    return tall && !is_small_block(shape) && shape.neighbours == 0 ? most : std::min(most, 4);
}

/// Each step loads neighbours, which costs a quarter of a shift, and a last step that overruns the window wastes the
/// rest. A step must also fit the instruction cache, which takes about 2000 instructions.
int choose_shifts(const Traits &traits, const SearchShape &shape, int rows) {
    const int instructions = gpu_columns * (2 * shape.joint * (rows + 2 * shape.patch_radius) + 8 * rows);
    // Barriers are slow to compile for a CPU.
    const int most = traits.gpu ? std::clamp(1900 / instructions, 1, traits.shapes.nlmeans_shifts) : 2;
    const auto cost = [&](int shifts) { return divide_up(shape.window(), shifts) * (4 * shifts + 1); };
    int best = 1;
    for (int shifts = 2; shifts <= most; shifts++)
        best = cost(shifts) < cost(best) ? shifts : best;
    return best;
}

} // namespace

std::optional<GpuTile> fit_gpu_tile(const Traits &traits, const SearchShape &shape) {
    if (!is_tileable(shape))
        return {};
    const int rows = choose_rows(traits, shape);
    // Few shifts for each tile loaded are not worth sharing out.
    const int splits = shape.window() > 9 ? 2 : 1;
    for (GpuTile tile :
         {GpuTile{rows, 4 / splits, splits, choose_shifts(traits, shape, rows), 0}, GpuTile{2, 1, 2, 1, 0}}) {
        const int items = gpu_lanes * tile.strips * tile.splits;
        for (tile.pass_steps = divide_up(shape.window(), tile.shifts); tile.pass_steps > 0; tile.pass_steps--)
            if (static_cast<size_t>(items) <= traits.max_group_size &&
                traits.has_local_floats(local_floats(traits, shape, tile)))
                return tile;
    }
    return {};
}

std::optional<CpuTile> fit_cpu_tile(const Traits &traits, const SearchShape &shape) {
    if (!is_tileable(shape))
        return {};
    const int together = shifts_together(shape);
    for (const CpuTile tile : {CpuTile{128, 128, together},
                               {128, 64, together},
                               {64, 64, together},
                               {32, 32, together},
                               {16, 16, 1},
                               {traits.vector, 4, 1}})
        if (traits.has_local_floats(local_floats(traits, shape, tile)))
            return tile;
    return {};
}

bool fits_byte_tile(const Traits &traits, const SearchShape &shape) {
    // The largest window takes 45 KiB.
    return shape.has_bytes && shape.has_low_cutoff && shape.layers() == 1 && !shape.gauss && shape.patch_radius <= 3 &&
           shape.window_radius <= 14 && traits.has_local_floats(45 << 8);
}

std::unique_ptr<Search> make_byte_search(Device &device, const Storage &storage, const SearchPlan &plan) {
    constexpr int side = 32, most_shifts = 8;
    // The sums stay in registers while another frame is loaded, which leaves room for fewer.
    const bool is_temporal = plan.shape.neighbours > 0;
    const int rows = is_temporal ? 8 : 16, splits = is_temporal ? 1 : 2, window = plan.shape.window();
    Defines defines = search_defines(storage, plan.shape);
    defines.set("R", plan.shape.window_radius)
        .set("TILE", side)
        .set("ROWS", rows)
        .set("SPLITS", splits)
        .set("SHIFTS", divide_up(window, divide_up(window, most_shifts)))
        .set("TEMPORAL", is_temporal)
        .set("PTX", device.traits().multiplies_bytes)
        .limit_registers(device.traits(), is_temporal ? 168 : 255);
    const auto build = [&](bool allowance) {
        return cl::Kernel(
            device.build({kernels::frame::samples, kernels::frame::layers, kernels::nlm::common, kernels::nlm::bytes},
                         Defines(defines).set("ALLOWANCE", allowance)),
            "nlm_tiles");
    };
    return std::make_unique<TiledSearch>(device, storage, plan,
                                         TiledSearch::Launch{.kernel = build(false),
                                                             .kernel_with_allowance = build(true),
                                                             .tile_width = side,
                                                             .tile_height = side,
                                                             .lanes = side,
                                                             .warps = static_cast<size_t>(side / rows) * splits});
}

std::unique_ptr<Search> make_gpu_search(Device &device, const Storage &storage, const SearchPlan &plan,
                                        const GpuTile &tile) {
    const bool ptx = device.traits().nvidia;
    Defines defines = search_defines(storage, plan.shape);
    defines.set("R", plan.shape.window_radius)
        .set("ROWS", tile.rows)
        .set("STRIPS", tile.strips)
        .set("SPLITS", tile.splits)
        .set("SHIFTS", tile.shifts)
        .set("PASS_STEPS", tile.pass_steps)
        .set("PTX", ptx)
        .use_sub_groups(device.traits())
        .set("FLUSH", ptx && !plan.shape.guided && !storage.source.layout().is_float() && plan.shape.has_low_cutoff);
    if (is_small_block(plan.shape))
        defines.limit_registers(device.traits(), 168);
    const auto build = [&](bool allowance) {
        return cl::Kernel(device.build({kernels::frame::samples, kernels::frame::layers, kernels::nlm::common,
                                        kernels::nlm::gpu_block, kernels::nlm::gpu},
                                       Defines(defines).set("ALLOWANCE", allowance)),
                          "nlm_tiles");
    };
    TiledSearch::Launch launch = {.kernel = build(false),
                                  .kernel_with_allowance = build(true),
                                  .tile_width = gpu_span - 2 * plan.shape.patch_radius,
                                  .tile_height = tile.rows * tile.strips,
                                  .lanes = gpu_lanes,
                                  .warps = static_cast<size_t>(tile.strips) * tile.splits};
    Traits built = device.traits();
    built.max_group_size =
        std::min(device.largest_group(launch.kernel), device.largest_group(launch.kernel_with_allowance));
    if (built.max_group_size < launch.lanes * launch.warps)
        if (const std::optional<GpuTile> smaller = fit_gpu_tile(built, plan.shape))
            return make_gpu_search(device, storage, plan, *smaller);
    return std::make_unique<TiledSearch>(device, storage, plan, std::move(launch));
}

std::unique_ptr<Search> make_cpu_search(Device &device, const Storage &storage, const SearchPlan &plan,
                                        const CpuTile &tile) {
    Defines defines = search_defines(storage, plan.shape);
    defines.set("R", plan.shape.window_radius)
        .set("VECTOR", device.traits().vector)
        .set("TOGETHER", tile.together)
        .set("TILE_WIDTH", tile.width)
        .set("TILE_HEIGHT", tile.height)
        .set("TEMPORAL", plan.shape.neighbours > 0);
    const cl::Kernel kernel(device.build({kernels::frame::samples, kernels::frame::layers, kernels::frame::vectors,
                                          kernels::nlm::common, kernels::nlm::cpu},
                                         defines),
                            "nlm_tiles");
    return std::make_unique<TiledSearch>(device, storage, plan,
                                         TiledSearch::Launch{.kernel = kernel,
                                                             .kernel_with_allowance = kernel,
                                                             .tile_width = tile.width,
                                                             .tile_height = tile.height,
                                                             .lanes = 1,
                                                             .warps = 1});
}

} // namespace quell
