#include "denoise/survey.hpp"

#include <algorithm>
#include <cmath>

namespace quell {
namespace {

/// A change with this much more variance than the frame itself holds a cut, or motion that was not followed.
constexpr double most_change = 1.15;
/// A change with less than this is mostly a copy of the same noise, if the other neighbour shows more.
constexpr double least_change = 0.3;
/// After a rise of the noise by this factor, the change holds a mixture of the old and the new.
constexpr double most_step = 1.5;

} // namespace

Survey::Survey(Device &device, const Workspace &workspace, const Motion &motion, const std::vector<Subject> &subjects,
               int most_blocks)
    : workspace_(workspace), motion_(motion), bytes_(lay_out(subjects, most_blocks) * sizeof(BlockSample)),
      samples_(device.allocate(bytes_, "the noise estimate")), copy_(device, bytes_),
      kernel_(workspace.kernel("survey")) {}

/// Spreads blocks evenly over each plane, half as many over the later ones. Returns the number of samples.
int Survey::lay_out(const std::vector<Subject> &subjects, int most_blocks) {
    int count = 0;
    for (const Subject &subject : subjects) {
        const Grid &grid = workspace_.plane(subject.plane);
        const int most = subject.plane ? most_blocks / 2 : most_blocks;
        const int across = grid.width / block_side;
        const int down = grid.height / block_side;
        const double thinning = std::min(1.0, std::sqrt(most / std::max(1.0 * across * down, 1.0)));
        const int rows = std::min(down, std::clamp(static_cast<int>(down * thinning), 1, most));
        const int columns = rows ? std::min(across, most / rows) : 0;
        parts_.push_back({subject, columns, rows, count});
        count += 2 * columns * rows;
    }
    return std::max(count, 1);
}

void Survey::sample(const Window &window, int neighbour) {
    for (const Part &part : parts_) {
        if (part.columns == 0)
            continue;
        set_arguments(kernel_, motion_.set_arguments(kernel_, window, part.subject.plane), neighbour,
                      cl_int2{{part.columns, part.rows}}, samples_, part.first);
        workspace_.launch_blocks(kernel_, part.columns, part.rows, window.count ? 2 : 1);
    }
    workspace_.device().queue().enqueueReadBuffer(samples_, CL_FALSE, 0, bytes_, copy_.data(), nullptr, &copied_);
}

std::span<const BlockSample> Survey::samples(const Part &part, bool of_change) const {
    const size_t count = static_cast<size_t>(part.columns) * part.rows;
    return {reinterpret_cast<const BlockSample *>(copy_.data()) + part.first + (of_change ? count : 0), count};
}

/// Weighs the change that was sampled last, from a neighbour that showed `neighbours_own` if that is not 0. Returns
/// whether it leaves no doubt.
bool Survey::hear_change(const Part &part, Hearing &hearing, double neighbours_own) const {
    std::vector<int> changing = hearing.witnesses;
    if (!drop_overlays(samples(part, true), changing))
        return hearing.witnesses.empty();
    const NoiseModel change = fit_noise(samples(part, true), changing, part.subject.kind);
    const double own = fit_noise(samples(part, false), changing, part.subject.kind, &change.colour).variance();
    hearing.own = own;
    const bool stepped = neighbours_own > 0 && neighbours_own * most_step < own;
    if (stepped || change.variance() > most_change * own) {
        // Even so, the change holds half of this frame's noise.
        hearing.ceiling = std::min(hearing.ceiling, (stepped ? 2 : 1) * change.variance());
        hearing.rejected = change;
        return false;
    }
    if (!hearing.change || change.variance() > hearing.change->variance())
        hearing.change = change;
    return change.variance() >= least_change * own;
}

// A change holds no still texture, so it is better evidence than the frame itself. The next frame is asked only if the
// previous one left a doubt.
std::vector<Survey::Finding> Survey::estimate(const Moment &moment) {
    const Window window = workspace_.window(moment);
    workspace_.device().queue().flush();
    copied_.wait();
    std::vector<Hearing> hearings;
    bool settled = true;
    for (Part &part : parts_) {
        Hearing &hearing = hearings.emplace_back(Hearing{find_witnesses(samples(part, false), part.columns), {}});
        settled &= window.count == 0 || hear_change(part, hearing, moment.before ? part.last_own : 0);
    }
    if (!settled && moment.before > 0 && moment.after > 0) {
        sample(window, moment.before);
        copied_.wait();
        for (size_t index = 0; index < parts_.size(); index++)
            hear_change(parts_[index], hearings[index], 0);
    }
    std::vector<Finding> findings;
    for (size_t index = 0; Part & part : parts_) {
        const Hearing &hearing = hearings[index++];
        Finding finding = {hearing.change ? *hearing.change
                                          : fit_noise(samples(part, false), hearing.witnesses, part.subject.kind),
                           !hearing.change};
        if (finding.is_still && finding.model.variance() > hearing.ceiling) // Texture has been taken for noise.
            finding = {hearing.rejected, false};
        part.last_own = finding.is_still ? finding.model.variance() : hearing.own;
        findings.push_back(finding);
    }
    return findings;
}

} // namespace quell
