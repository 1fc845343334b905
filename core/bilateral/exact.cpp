// The four kernels that follow the formula, and the shapes of their tiles.
#include <algorithm>
#include <numbers>
#include <tuple>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "bilateral/tiles.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

constexpr std::array kernel_names = {"auto", "slide", "tile", "cpu", "direct"};
constexpr int slide_lanes = 128;
constexpr int tile_lanes = 32;
constexpr int direct_lanes = 64;
/// Past this, a strip's halo and the rows that lead into it cost more than its symmetry saves.
constexpr int widest_slide = 11;

/// A work-group has `lanes` x `strips` items, each with `rows` samples of a column. A CPU's is `lanes` x `rows`
/// samples.
struct Tile {
    int lanes, strips, rows;
};

std::optional<Tile> fit_slide(const Traits &traits, const SmoothingShape &shape, int layers) {
    if (4 * shape.across.radius > slide_lanes || traits.max_group_size < slide_lanes)
        return {};
    const int floats = layers + (shape.joint == 1 ? 2 : 4);
    // Two steps must fit the instruction cache. Barriers are slow to compile for a CPU.
    const int fitting = 150 / (shape.joint * (shape.down.radius + 1));
    const int most = traits.gpu ? std::clamp(fitting, 4, traits.shapes.bilateral_rows) : 3;
    for (int rows = most; rows >= 3; rows--)
        if (traits.has_local_floats((rows + shape.down.radius) * slide_lanes * floats))
            return Tile{slide_lanes, 1, rows};
    return {};
}

std::optional<Tile> fit_gpu_tile(const Traits &traits, const SmoothingShape &shape, int layers) {
    const int fewest_strips = traits.max_group_size < size_t{4} * tile_lanes ? 2 : 4;
    for (const Tile tile : {Tile{tile_lanes, 8, 4}, {tile_lanes, 8, 2}, {tile_lanes, fewest_strips, 2}})
        if (static_cast<size_t>(tile.lanes) * tile.strips <= traits.max_group_size &&
            traits.has_local_floats(layers * (tile.lanes + 2 * shape.across.radius) *
                                    round_up(tile.strips * tile.rows + 2 * shape.down.radius, 4)))
            return tile;
    return {};
}

std::optional<Tile> fit_cpu_tile(const Traits &traits, const SmoothingShape &shape, int layers) {
    const int margin = round_up(shape.across.radius, traits.vector) + traits.vector;
    for (const Tile tile : {Tile{256, 1, 96}, {128, 1, 64}, {64, 1, 32}, {16, 1, 8}})
        if (traits.has_local_floats((layers + 1 + shape.joint) * (tile.lanes + 2 * margin) *
                                    (tile.rows + 2 * shape.down.radius)))
            return tile;
    return {};
}

/// By the arrays in each kernel's local memory.
std::optional<Tile> fit(const Traits &traits, const SmoothingShape &shape, bool guided, quell_bilateral_kernel kernel) {
    const int layers = guided ? 2 * shape.joint : shape.joint;
    switch (kernel) {
    case QUELL_BILATERAL_KERNEL_SLIDE:
        return fit_slide(traits, shape, layers);
    case QUELL_BILATERAL_KERNEL_TILE:
        return fit_gpu_tile(traits, shape, layers);
    case QUELL_BILATERAL_KERNEL_CPU:
        return fit_cpu_tile(traits, shape, layers);
    default:
        return Tile{direct_lanes, 1, shape.joint == 1 ? 8 : 4};
    }
}

/// Higher strips spend less on the rows that lead into them, but the busiest compute unit sets the time. Returns the
/// bands of a strip, and may take a few rows off them.
int choose_bands(const Traits &traits, const Layout &layout, SmoothingPlan plan, Tile &tile) {
    constexpr int groups_to_fill_a_unit = 2, rows_for_overhead = 2, highest_strip = 256;
    const int lead = plan.shape.down.radius;
    std::tuple<int64_t, int, int> best = {INT64_MAX, 0, 0};
    for (int rows = tile.rows; rows > tile.rows * 3 / 4; rows--) {
        for (int bands = lead / rows + 1; bands * rows <= highest_strip; bands++) {
            const int groups =
                deal_tiles(plan.jobs, layout, tile.lanes - 2 * plan.shape.across.radius, bands * rows - lead);
            const int64_t turns = std::max(divide_up(groups, traits.compute_units), groups_to_fill_a_unit);
            best = std::min(best, {turns * bands * (rows + rows_for_overhead), rows, bands});
        }
    }
    tile.rows = std::get<1>(best);
    return std::get<2>(best);
}

/// For each job, as bilateral/common.cl has them.
std::vector<cl_float2> falloffs_of(const SmoothingPlan &plan) {
    const auto along = [](AxisWindow window) {
        constexpr double steepest = 1000; // Leaves no weight, and is finite.
        return static_cast<float>(std::min(std::numbers::log2e / (2 * window.sigma * window.sigma), steepest));
    };
    std::vector<cl_float2> falloffs(plan.jobs.size());
    std::ranges::transform(plan.job_shapes, falloffs.begin(), [&](const SmoothingShape &shape) {
        return cl_float2{{along(shape.across), along(shape.down)}};
    });
    return falloffs;
}

TiledSmoother::Launch build_launch(Device &device, const Storage &storage, const SmoothingPlan &plan,
                                   quell_bilateral_kernel kernel, Tile tile) {
    const SmoothingShape &shape = plan.shape;
    const bool slides = kernel == QUELL_BILATERAL_KERNEL_SLIDE;
    const int bands = slides ? choose_bands(device.traits(), storage.source.layout(), plan, tile) : 1;
    const cl_int2 radius = {{shape.across.radius, shape.down.radius}};
    device.log()(QUELL_LOG_DEBUG, "Window ", shape.across.width(), "x", shape.down.width(),
                 ": kernel=", kernel_names.at(kernel));

    Defines defines;
    defines.set("LANES", tile.lanes).set("STRIPS", tile.strips).set("ROWS", tile.rows);
    if (kernel != QUELL_BILATERAL_KERNEL_DIRECT)
        defines.set("RX", radius.s[0]).set("RY", radius.s[1]);
    const std::array sources = {kernels::bilateral::slide, kernels::bilateral::tile, kernels::bilateral::cpu,
                                kernels::bilateral::direct};
    TiledSmoother::Launch launch = {
        .kernel = cl::Kernel(build_bilateral(device, storage, shape, sources.at(kernel - 1), defines), "bilateral"),
        .own_arguments = 1,
        .tile_width = tile.lanes,
        .tile_height = tile.strips * tile.rows,
        .group = kernel == QUELL_BILATERAL_KERNEL_CPU ? cl::NDRange(1, 1) : cl::NDRange(tile.lanes, tile.strips),
        .shifts = shape.area(),
        .table = device.table(falloffs_of(plan))};
    launch.kernel.setArg(0, launch.table);
    if (kernel == QUELL_BILATERAL_KERNEL_DIRECT)
        launch.kernel.setArg(launch.own_arguments++, radius);
    if (slides) {
        launch.kernel.setArg(launch.own_arguments++, bands);
        launch.tile_width -= 2 * radius.s[0];
        launch.tile_height = bands * tile.rows - radius.s[1];
    }
    return launch;
}

} // namespace

quell_bilateral_kernel choose_kernel(const Traits &traits, const SmoothingShape &shape, bool guided,
                                     quell_bilateral_kernel wanted) {
    const auto fits = [&](quell_bilateral_kernel kernel) { return fit(traits, shape, guided, kernel).has_value(); };
    if (wanted != QUELL_BILATERAL_KERNEL_AUTO && !fits(wanted))
        throw Error(QUELL_ERROR_LIMIT, "kernel=", kernel_names.at(wanted), " cannot hold a window of ",
                    shape.across.width(), "x", shape.down.width(), " on ", traits.name,
                    ". Leave the kernel option unset");
    if (wanted != QUELL_BILATERAL_KERNEL_AUTO)
        return wanted;
    if (traits.gpu && std::max(shape.across.radius, shape.down.radius) <= widest_slide &&
        fits(QUELL_BILATERAL_KERNEL_SLIDE))
        return QUELL_BILATERAL_KERNEL_SLIDE;
    const quell_bilateral_kernel tiled = traits.gpu ? QUELL_BILATERAL_KERNEL_TILE : QUELL_BILATERAL_KERNEL_CPU;
    return fits(tiled) ? tiled : QUELL_BILATERAL_KERNEL_DIRECT;
}

std::unique_ptr<Smoother> make_exact_smoother(Device &device, const Storage &storage, const SmoothingPlan &plan,
                                              quell_bilateral_kernel kernel) {
    const bool guided = storage.second != nullptr;
    Traits traits = device.traits();
    TiledSmoother::Launch launch =
        build_launch(device, storage, plan, kernel, fit(traits, plan.shape, guided, kernel).value());
    traits.max_group_size = device.largest_group(launch.kernel);
    if (traits.max_group_size < launch.group.get()[0] * launch.group.get()[1])
        if (const std::optional<Tile> smaller = fit(traits, plan.shape, guided, QUELL_BILATERAL_KERNEL_TILE))
            launch = build_launch(device, storage, plan, QUELL_BILATERAL_KERNEL_TILE, *smaller);
    return std::make_unique<TiledSmoother>(device, storage, plan, std::move(launch));
}

} // namespace quell
