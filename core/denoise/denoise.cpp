#include "denoise/denoise.hpp"

#include <cmath>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "denoise/options.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

constexpr int drift_side = 32;
constexpr size_t drift_items_down = 4;
/// Non-local means takes noise for picture once its lowest band has this many times the mean variance.
constexpr float coarse_noise = 2;

/// Mirrors Finish in denoise/output.cl.
struct Finish {
    Noise noise;
    cl_float strength;
    cl_float keep, mid_grey;
    cl_int show, dither;
};

cl_int2 count_squares(const Grid &grid) {
    return {{divide_up(grid.width, drift_side), divide_up(grid.height, drift_side)}};
}

} // namespace

Denoise::Denoise(const Device &device, const StreamSpec &spec, const quell_denoise_params &params,
                 std::optional<bool> shared_blocks)
    : log_(device.log()), spec_(spec), params_(params), shared_blocks_(shared_blocks.value_or(device.traits().gpu)) {
    check_options(params);
    require(!spec.second, "The denoiser takes no second input");
    spec_.border = spec.border_or(QUELL_BORDER_MIRROR);
    const Layout &layout = spec.layout;
    for (int plane = 0; plane < layout.plane_count(); plane++) {
        const bool is_chroma =
            layout.format().colour == QUELL_COLOUR_YUV && plane > 0 && plane < layout.colour_plane_count();
        if (has_plane(spec.planes, plane))
            tasks_.push_back({plane, is_chroma});
    }
    if (params_.dither == QUELL_UNSET)
        params_.dither = layout.colour_plane_count() == 1 && layout.depth() > 8;
}

void Denoise::update(const quell_denoise_params &params) {
    quell_denoise_params updated = params_;
    updated.strength = params.strength;
    updated.chroma = params.chroma;
    updated.keep = params.keep;
    updated.sigma = params.sigma;
    updated.show = params.show;
    check_options(updated);
    params_ = updated;
}

Needs Denoise::needs() const {
    const int radius = preset_of(params_).radius;
    return {.before = params_.live ? 2 * radius : radius, .after = params_.live ? 0 : radius, .reads_images = false};
}

void Denoise::prepare(Device &device, const Storage &storage) {
    const Preset preset = preset_of(params_);
    std::vector<Survey::Subject> subjects;
    subjects.reserve(tasks_.size());
    for (const Task &task : tasks_) {
        // The noise of U and V does not depend on their own level.
        subjects.push_back({task.plane, task.is_chroma        ? QUELL_MODEL_GAUSSIAN
                                        : has_camera(params_) ? QUELL_MODEL_POISSON
                                                              : params_.model});
    }
    storage_.emplace(storage);
    workspace_.emplace(device, spec_.layout, spec_.planes | 1U, needs(), shared_blocks_);
    motion_.emplace(device, *workspace_, 2 * preset.radius, preset.log2_motion_cell);
    survey_.emplace(device, *workspace_, *motion_, subjects, preset.survey_blocks);
    stages_.emplace(device, *workspace_, *motion_, preset.stages);
    still_pilot_.emplace(device, *workspace_, spec_.layout, preset.still_window_radius);

    const quell_format &format = spec_.layout.format();
    const cl_int2 squares = count_squares({0, 0, format.width, format.height});
    drifts_ = device.allocate(sizeof(float) * squares.s[0] * squares.s[1], "the drift");
    Defines defines;
    storage.source.define_source(defines);
    defines.set("BORDER", spec_.border).set("DRIFT_SIDE", drift_side).set("DRIFT_ITEMS_DOWN", drift_items_down);
    const cl::Program program = workspace_->build(kernels::denoise::output, defines);
    unpack_ = cl::Kernel(program, "unpack");
    measure_drift_ = cl::Kernel(program, "measure_drift");
    finish_ = cl::Kernel(program, "finish");
}

void Denoise::accept(int64_t frame) {
    waiting_.push_back(params_);
    const Frames &source = storage_->source;
    for (int plane = 0; plane < spec_.layout.plane_count(); plane++) {
        if (!has_plane(spec_.planes | 1U, plane))
            continue;
        const Grid &grid = workspace_->plane(plane);
        set_arguments(unpack_, 0, source.buffer(), cl_ulong{source.offset(frame)}, source.planes(), plane,
                      workspace_->ring(), workspace_->start(frame), grid);
        workspace_->launch_padded(unpack_, grid);
    }
    motion_->accept(frame);
}

double Denoise::strength_of(const Task &task) const {
    return current_.strength * (task.is_chroma ? current_.chroma : 1);
}

void Denoise::adopt(Task &task) const {
    task.model = with_known_values(task.steadied.model, current_, !task.is_chroma);
    task.is_still = task.steadied.is_still;
    task.is_due = strength_of(task) > 0 || current_.show == QUELL_SHOW_NOISE;
}

unsigned Denoise::plan(const Moment &moment) {
    current_ = waiting_.front();
    waiting_.pop_front();
    running_ = false;
    if (moment.before == 0) // What was learnt before a gap no longer counts.
        for (Task &task : tasks_)
            task = {task.plane, task.is_chroma};
    motion_->find(workspace_->window(moment));
    survey_->start(moment);
    unsigned planes = 0;
    for (Task &task : tasks_) {
        adopt(task);
        planes |= task.is_due ? 1U << task.plane : 0;
    }
    return planes;
}

void Denoise::run(const Moment &moment) {
    running_ = true;
    filter_due(moment, true);
}

void Denoise::conclude(const Moment &moment, Measurements &measurements) {
    const std::vector<Survey::Finding> findings = survey_->estimate(moment);
    for (size_t index = 0; Task & task : tasks_) {
        const Survey::Finding guess = task.steadied;
        task.steadied.model = task.tracker.add(findings[index].model);
        task.steadied.is_still = findings[index++].is_still && task.steadied.model.colour[0] < coarse_noise;
        task.guessed_well = moment.before > 0 && task.steadied.is_still == guess.is_still &&
                            task.steadied.model.is_close_to(guess.model);
        if (!task.guessed_well)
            adopt(task);

        const double sigma = std::sqrt(task.model.variance());
        measurements.add("sigma", task.plane, sigma);
        measurements.add("gain", task.plane, task.model.gain);
        measurements.add("intercept", task.plane, task.model.intercept);
        if (!announced_)
            log_(QUELL_LOG_INFO, "Noise of plane ", task.plane, ": sigma = ", sigma, ", variance = ", task.model.gain,
                 " * level + ", task.model.intercept);
    }
    announced_ = true;
    if (running_)
        filter_due(moment, false);
}

/// A guess is tried only after a good one, and only where the host would otherwise be idle. Neither changes the result.
void Denoise::filter_due(const Moment &moment, bool only_guesses) {
    const auto is_next = [&](const Task &task) {
        return task.is_due && (!only_guesses || (task.guessed_well && workspace_->device().traits().gpu));
    };
    const auto has_noise = [&](const Task &task) { return strength_of(task) > 0 && task.model.variance() > 0; };
    for (const Task &task : tasks_)
        if (is_next(task) && has_noise(task) && task.is_still)
            still_pilot_->add(moment.frame, task.plane, kernel_noise(task.model), strength_of(task));
    still_pilot_->search();
    for (Task &task : tasks_) {
        if (!is_next(task))
            continue;
        if (has_noise(task))
            filter(workspace_->window(moment), task);
        finish(moment.frame, task);
        task.is_due = false;
    }
}

void Denoise::filter(const Window &window, const Task &task) {
    if (task.is_still) {
        still_pilot_->write(task.plane, kernel_noise(task.model), stages_->result());
        stages_->run(0, window, task.plane, task.model, strength_of(task));
    } else {
        for (int stage = 1; stage < stages_->count(); stage++)
            stages_->run(stage, window, task.plane, task.model, strength_of(task));
    }
}

void Denoise::finish(int64_t frame, const Task &task) {
    const Grid &grid = workspace_->plane(task.plane);
    const cl_int2 squares = count_squares(grid);
    const bool is_float = spec_.layout.is_float();
    Finish options = {.noise = {},
                      .strength = static_cast<float>(task.model.variance() > 0 ? strength_of(task) : 0),
                      .keep = static_cast<float>(current_.keep),
                      .mid_grey = static_cast<float>(is_float ? 0.5 : (spec_.full_scale() + 1) / 2),
                      .show = current_.show,
                      .dither = current_.dither && !is_float};
    if (options.strength > 0) {
        options.noise = kernel_noise(task.model);
        set_arguments(measure_drift_, 0, workspace_->ring(), workspace_->start(frame), grid, stages_->result(), drifts_,
                      squares);
        workspace_->device().launch(measure_drift_, cl::NDRange(grid.width, squares.s[1] * drift_items_down),
                                    {drift_side, drift_items_down});
    }
    const Frames &source = storage_->source;
    set_arguments(finish_, 0, source.buffer(), cl_ulong{source.offset(frame)}, source.planes(), task.plane,
                  storage_->target.buffer(), stages_->result(), grid, drifts_, squares, options);
    workspace_->launch_samples(finish_, grid.width, grid.height);
}

} // namespace quell
