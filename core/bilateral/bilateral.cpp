#include "bilateral/bilateral.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "base/error.hpp"

namespace quell {
namespace {

constexpr int max_sigma = 4096;
constexpr int max_exact_radius = 200;
/// Windows of up to this many samples cost no more than the grid.
constexpr double small_area = 21 * 21;
/// And up to these, no more than sampling.
constexpr double gpu_sampled_area = 33 * 33, cpu_sampled_area = 81 * 81;

} // namespace

Bilateral::Bilateral(const Device &device, const StreamSpec &spec, const quell_bilateral_params &params)
    : spec_(spec), params_(params) {
    require_range("sigmaS", params.sigma_s, 0, max_sigma);
    require_range("radius", params.radius, 0, 3 * max_sigma);
    require_range("method", params.method, QUELL_BILATERAL_EXACT, QUELL_BILATERAL_FAST);
    require_range("kernel", params.kernel, QUELL_BILATERAL_KERNEL_AUTO, QUELL_BILATERAL_KERNEL_DIRECT);
    update(params);
    if (params.sigma_s == 0)
        return;
    for (const PlaneGroup &group : group_planes(spec, params.joint != 0)) {
        const quell_plane &plane = spec.layout.format().planes[group.planes[0]];
        const SmoothingShape shape = {.across = window_of(plane.log2_subsampling_x),
                                      .down = window_of(plane.log2_subsampling_y),
                                      .joint = static_cast<int>(group.planes.size()),
                                      .border = spec.border_or(QUELL_BORDER_CLAMP)};
        auto task = std::ranges::find_if(tasks_, [&](const Task &other) { return other.can_take(shape); });
        if (task == tasks_.end())
            task = tasks_.insert(tasks_.end(), describe(device.traits(), shape));
        task->plan.jobs.push_back(job_for(group));
        task->plan.job_shapes.push_back(shape);
    }
}

bool Bilateral::Task::can_take(SmoothingShape shape) const {
    if (kernel && !on_grid) {
        shape.across.sigma = plan.shape.across.sigma;
        shape.down.sigma = plan.shape.down.sigma;
    }
    return shape == plan.shape;
}

AxisWindow Bilateral::window_of(int log2_subsampling) const {
    const double sigma = std::ldexp(params_.sigma_s, -log2_subsampling);
    const int radius = params_.radius ? params_.radius : static_cast<int>(std::ceil(3 * sigma));
    if (params_.method == QUELL_BILATERAL_FAST)
        return {sigma, std::min(radius, static_cast<int>(std::ceil(5 * sigma)))};
    if (radius > max_exact_radius)
        throw Error(QUELL_ERROR_LIMIT, "The radius comes to ", radius, ", but method=exact goes up to ",
                    max_exact_radius, ". Use method=fast");
    require_affordable(1.0 * spec_.layout.format().width * spec_.layout.format().height * std::pow(2 * radius + 1, 2),
                       "Use method=fast");
    return {sigma, radius};
}

Bilateral::Task Bilateral::describe(const Traits &traits, const SmoothingShape &shape) const {
    const bool fast = params_.method == QUELL_BILATERAL_FAST;
    Task task = {{shape, {}, {}}, fast && shape.joint == 1 && shape.area() > small_area, {}, nullptr};
    if (!fast || shape.area() <= (traits.gpu ? gpu_sampled_area : cpu_sampled_area))
        task.kernel = choose_kernel(traits, shape, spec_.second.has_value(), params_.kernel);
    if (fast && task.kernel == QUELL_BILATERAL_KERNEL_DIRECT && shape.area() > gpu_sampled_area)
        task.kernel.reset();
    return task;
}

void Bilateral::update(const quell_bilateral_params &params) {
    require_range("sigmaR", params.sigma_r, 0, FLT_MAX);
    params_.sigma_r = params.sigma_r;
}

Needs Bilateral::needs() const {
    const auto is_tiled = [](const Task &task) { return task.kernel && task.kernel != QUELL_BILATERAL_KERNEL_DIRECT; };
    return {.reads_images = std::ranges::all_of(tasks_, is_tiled)};
}

void Bilateral::prepare(Device &device, const Storage &storage) {
    for (Task &task : tasks_) {
        task.smoother = task.kernel ? make_exact_smoother(device, storage, task.plan, *task.kernel)
                                    : make_sampling_smoother(device, storage, task.plan);
        if (task.on_grid)
            task.smoother = make_grid_smoother(device, storage, task.plan, std::move(task.smoother));
    }
}

unsigned Bilateral::plan(const Position & /*position*/) {
    return params_.sigma_r > 0 && !tasks_.empty() ? spec_.planes : 0;
}

void Bilateral::run(const Position & /*position*/) {
    for (Task &task : tasks_)
        if (params_.sigma_r > 0)
            task.smoother->run(params_.sigma_r * spec_.full_scale() * guide_units(spec_));
}

} // namespace quell
