#include "nlm/nlmeans.hpp"

#include <algorithm>
#include <cfloat>

#include "base/error.hpp"
#include "frame/grouping.hpp"

namespace quell {
namespace {

constexpr int max_patch = 201;
constexpr int max_window = 16385;
constexpr int max_neighbours = 8;

void check_strengths(const quell_nlmeans_params &params) {
    require_range("s", params.s, 0, FLT_MAX);
    if (params.sc != QUELL_UNSET)
        require_range("sc", params.sc, 0, FLT_MAX);
    if (params.h != QUELL_UNSET && params.h != QUELL_AUTO)
        require_range("h", params.h, 0, FLT_MAX);
    if (params.sigma != QUELL_AUTO)
        require_range("sigma", params.sigma, 0, FLT_MAX);
}

int odd_width(const Log &log, const char *name, int width, int most) {
    require_range(name, width, 0, most);
    if (width % 2 == 0)
        log(QUELL_LOG_WARNING, name, " must be odd: raising ", width, " to ", width + 1);
    return width | 1;
}

quell_nlmeans_params checked(const Log &log, quell_nlmeans_params params) {
    check_strengths(params);
    require_range("cutoff", params.cutoff, 0, 1);
    require_range("prev", params.prev, 0, max_neighbours);
    require_range("next", params.next, 0, max_neighbours);
    require_range("weighting", params.weighting, QUELL_WEIGHTING_BOX, QUELL_WEIGHTING_GAUSS);
    require_range("estimate", params.estimate, QUELL_ESTIMATE_FIRST, QUELL_ESTIMATE_EVERY);
    require_range("kernel", params.kernel, QUELL_NLMEANS_KERNEL_AUTO, QUELL_NLMEANS_KERNEL_BYTES);
    params.p = odd_width(log, "p", params.p, max_patch);
    params.r = odd_width(log, "r", params.r, max_window);
    params.pc = params.pc ? odd_width(log, "pc", params.pc, max_patch) : params.p;
    params.rc = params.rc ? odd_width(log, "rc", params.rc, max_window) : params.r;
    return params;
}

} // namespace

Reach reach_of(const quell_nlmeans_params &params) {
    const bool measures = params.h == QUELL_AUTO || params.sigma == QUELL_AUTO;
    // The first frame that has noise then sets the strength for all.
    const bool measures_once = measures && params.estimate == QUELL_ESTIMATE_FIRST;
    return {measures_once ? QUELL_UNSET : std::max({params.prev, params.next, 0})};
}

Nlmeans::Nlmeans(const Device &device, const StreamSpec &spec, const quell_nlmeans_params &params)
    : log_(device.log()), spec_(spec), params_(checked(log_, params)) {
    for (const PlaneGroup &group : group_planes(spec, params_.joint != 0)) {
        const bool first = group.planes[0] == 0;
        const SearchShape shape = {.patch_radius = (first ? params_.p : params_.pc) / 2,
                                   .window_radius = (first ? params_.r : params_.rc) / 2,
                                   .joint = static_cast<int>(group.planes.size()),
                                   .gauss = params_.weighting == QUELL_WEIGHTING_GAUSS,
                                   .guided = spec.second.has_value(),
                                   .neighbours = params_.prev + params_.next,
                                   .border = spec.border == QUELL_BORDER_DEFAULT ? QUELL_BORDER_SKIP : spec.border,
                                   .has_bytes = spec.layout.format().sample == QUELL_SAMPLE_U8,
                                   .has_low_cutoff = params_.cutoff <= 0.5};
        auto task = std::ranges::find(tasks_, shape, [](const Task &other) { return other.plan.shape; });
        if (task == tasks_.end())
            task = tasks_.insert(tasks_.end(), {.plan = {.shape = shape, .jobs = {}, .cutoff = params_.cutoff},
                                                .kernel = choose_kernel(device.traits(), shape, params_.kernel),
                                                .search = nullptr,
                                                .strengths = {}});
        task->plan.jobs.push_back(job_for(group));
    }
}

void Nlmeans::update(const quell_nlmeans_params &params) {
    check_strengths(params);
    params_.s = params.s;
    params_.sc = params.sc;
    params_.h = params.h;
    params_.sigma = params.sigma;
}

Needs Nlmeans::needs() const {
    const auto is_tiled = [](const Task &task) { return task.kernel != QUELL_NLMEANS_KERNEL_INTEGRAL; };
    return {.before = params_.prev, .after = params_.next, .reads_images = std::ranges::all_of(tasks_, is_tiled)};
}

void Nlmeans::prepare(Device &device, const Storage &storage) {
    for (Task &task : tasks_)
        task.search = make_search(device, storage, task.plan, task.kernel);
    estimator_.emplace(device, storage.source); // Always, as `auto` may be set while running.
}

void Nlmeans::accept(int64_t /*frame*/) {
    waiting_.push_back(params_);
}

void Nlmeans::measure_noise(int64_t frame) {
    for (int plane = 0; plane < spec_.layout.plane_count(); plane++) {
        if (!has_plane(spec_.planes, plane))
            continue;
        // A blank frame says nothing of the noise, so the first frame is the first that has any.
        const bool unknown = noise_[plane] == 0;
        if (unknown || params_.estimate == QUELL_ESTIMATE_EVERY) {
            noise_[plane] = estimator_->measure(frame, plane);
            log_(unknown && (noise_[plane] > 0 || frame == 0) ? QUELL_LOG_INFO : QUELL_LOG_DEBUG, "Noise of plane ",
                 plane, ": sigma = ", noise_[plane]);
        }
    }
}

Strength Nlmeans::strength_of(const quell_nlmeans_params &params, int plane, int patch) const {
    double h = params.h == QUELL_AUTO ? noise_[plane] : params.h;
    if (params.h == QUELL_UNSET)
        h = 10 * (plane > 0 && params.sc != QUELL_UNSET ? params.sc : params.s) / patch * spec_.full_scale() / 255;
    const double sigma = params.sigma == QUELL_AUTO ? noise_[plane] : params.sigma;
    return {.h = h * guide_units(spec_), .sigma = sigma * guide_units(spec_)};
}

unsigned Nlmeans::plan(const Position &position) {
    const quell_nlmeans_params params = waiting_.front();
    waiting_.pop_front();
    uses_noise_ = params.h == QUELL_AUTO || params.sigma == QUELL_AUTO;
    if (uses_noise_)
        measure_noise(position.frame);
    unsigned planes = 0;
    for (Task &task : tasks_) {
        for (size_t index = 0; index < task.plan.jobs.size(); index++) {
            const Job &job = task.plan.jobs[index];
            task.strengths[index] = strength_of(params, job.planes[0], task.plan.shape.patch());
            for (int member = 0; member < task.plan.shape.joint && task.strengths[index].h > 0; member++)
                planes |= 1U << job.planes[member];
        }
    }
    return planes;
}

void Nlmeans::run(const Position &position) {
    for (Task &task : tasks_)
        task.search->run(position, task.strengths);
}

void Nlmeans::conclude(const Position & /*position*/, Measurements &measurements) {
    for (int plane = 0; plane < spec_.layout.plane_count() && uses_noise_; plane++)
        if (has_plane(spec_.planes, plane))
            measurements.add("sigma", plane, noise_[plane]);
}

} // namespace quell
