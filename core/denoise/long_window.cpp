#include "denoise/long_window.hpp"

#include "base/arithmetic.hpp"

namespace quell {
namespace {

/// These two mirror their namesakes in denoise/parts.cl.
struct Part {
    cl_ulong start;
    cl_float count;
    cl_int group, shift_slot;
    cl_int unused = 0;
};

struct Fit {
    cl_ulong start;
    cl_float2 shift;
    cl_float gain, offset, weight, trust;
};

/// The frames of the two sides, by their offset. A live stream has no later ones, and sets the latest against the rest.
const std::array<std::vector<int>, 2> side_offsets = {{{-1, -2}, {1, 2}}}, live_side_offsets = {{{-1}, {-2, -3, -4}}};
/// Against 1 for the frame itself. More would show an event before it begins.
constexpr std::array side_weights = {0.2F, 0.2F}, live_side_weights = {0.35F, 0.15F};
constexpr int most_parts = Groups::slots + 4;
/// MEAN_MARGIN in denoise/groups.cl.
constexpr int mean_margin = 8;

const ClassicRecipe mean_recipe = {.passes = {{4, false}, {4, true}}, .still_passes = {}, .has_coarse_scale = false};

cl_int2 count_blocks(const PaddedPlane &plane, int margin = 0) {
    return {{divide_up(plane.width + 2 * margin, block_side), divide_up(plane.height + 2 * margin, block_side)}};
}

} // namespace

LongWindow::LongWindow(Device &device, const FrameRing &ring, const Frames &source, ClassicStage &classic,
                       SpikeFilter *spikes, int span, bool live)
    : ring_(ring), classic_(classic), spikes_(spikes), span_(span), live_(live), groups_(device, ring, source, span),
      fit_parts_(groups_.program(), "fit_parts"), average_groups_(groups_.program(), "average_groups"),
      average_side_(groups_.program(), "average_side"), compare_(groups_.program(), "compare_results"),
      choose_(groups_.program(), "choose_result") {
    const char *purpose = "the long window of span";
    const PaddedPlane largest = ring.largest_plane();
    const cl_int2 blocks = count_blocks(largest);
    fits_ = device.allocate(most_parts * sizeof(Fit), purpose);
    totals_ = device.allocate(2 * sizeof(float), purpose);
    differences_ = device.allocate(sizeof(float) * blocks.s[0] * blocks.s[1], purpose);
    context_ = device.allocate(sizeof(cl_float4) * largest.width * largest.height, purpose);
    for (cl::Buffer *planes : {&lasting_, &scatter_, &means_.front(), &means_.back()})
        *planes = ring.allocate_planes(device, purpose);
    classic.prepare(mean_recipe);
}

void LongWindow::open(const Window &window, const PlaneNoise &first) {
    const int64_t own = groups_.number_of(window.frame);
    const int64_t earliest = window.frame - (live_ ? 2 * span_ : span_);
    std::array<Part, most_parts> parts{};
    int count = 0;
    const auto add = [&](Range &range, Part part) {
        part.count /= static_cast<float>(first.persistence);
        parts.at(count++) = part;
        range.end = count;
        range.count += part.count;
    };

    all_groups_ = {};
    for (const Groups::Group &group : groups_.held()) {
        // The oldest group fades out, so that the mean changes evenly.
        const auto inside = static_cast<float>(std::min<int64_t>(group.last_frame + 1 - earliest, group.count));
        if (inside > 0)
            add(all_groups_, {groups_.start(group.number), inside, static_cast<int>(group.number - own), -1});
    }
    for (int side = 0; side < 2; side++) {
        sides_[side] = {count, count};
        for (const int offset : (live_ ? live_side_offsets : side_offsets)[side]) {
            const int64_t frame = window.frame + offset;
            if (window.find(offset) >= 0 && frame >= earliest)
                add(sides_[side], {ring_.start(frame), 1, static_cast<int>(groups_.number_of(frame) - own),
                                   groups_.shift_slot(frame)});
        }
    }
    set_arguments(fit_parts_, 0, ring_.buffer(), ring_.brightness(window.frame), ring_.plane(0), groups_.buffer(),
                  parts, groups_.shifts(), groups_.shift_slot(window.frame), groups_.links(),
                  static_cast<int>(own % Groups::slots), Groups::slots, for_device(first.model, false),
                  first.model.spectrum[0], fits_);
    groups_.launch_teams(fit_parts_, count);
}

void LongWindow::average(cl::Kernel &kernel, const cl::Buffer &parts, Range range, int plane, const DeviceNoise &noise,
                         const Window &fallback, const cl::Buffer &mean) {
    set_arguments(kernel, 0, scatter_, totals_, parts, fits_, range.first, range.end, ring_.plane(plane),
                  ring_.subsampling(plane), noise, fallback.frames, fallback.starts.current, mean);
    const cl_int2 blocks = count_blocks(ring_.plane(plane), mean_margin);
    ring_.launcher().on_blocks(kernel, blocks.s[0], blocks.s[1]);
}

EventSides LongWindow::run(const Window &window, int plane, const NoiseModel &model, const cl::Buffer &result) {
    const PaddedPlane &padded = ring_.plane(plane);
    const DeviceNoise noise = for_device(model, ring_.is_difference(plane));
    average(average_groups_, groups_.buffer(), all_groups_, plane, noise, window, means_[0]);
    Window mean = window.with_planes(means_[0]);
    mean.averaged = totals_;
    if (spikes_) {
        spikes_->clean_plane(mean, plane, model, means_[1]);
        mean.frames = means_[1];
    }
    FrameNoise of_mean{};
    of_mean[plane].model = model;
    classic_.run(mean_recipe, mean, of_mean, {1, 1, 1, 1}, 1U << plane, lasting_);

    EventSides sides = {context_, {}, {}};
    for (int side = 0; side < 2; side++) {
        average(average_side_, window.frames, sides_[side], plane, noise, window.with_planes(lasting_), means_[side]);
        sides.counts.s[side] = sides_[side].count;
        sides.weights.s[side] = sides_[side].count > 0 ? (live_ ? live_side_weights : side_weights)[side] : 0;
    }
    const float total = 1 + sides.weights.s[0] + sides.weights.s[1];
    for (float &weight : sides.weights.s)
        weight /= total;

    const cl_int2 blocks = count_blocks(padded);
    set_arguments(compare_, 0, lasting_, result, padded, noise, ring_.buffer(), ring_.brightness(window.frame),
                  ring_.subsampling(plane), differences_, blocks);
    ring_.launcher().on_blocks(compare_, blocks.s[0], blocks.s[1]);
    set_arguments(choose_, 0, lasting_, result, static_cast<float>(1 + window.starts.count), padded, noise,
                  static_cast<float>(fine_coarseness(model)), differences_, blocks, totals_, scatter_, means_[0],
                  means_[1], context_);
    ring_.launcher().device().launch(choose_, cl::NDRange(padded.width + 1, padded.height + 1), {32, 4});
    return sides;
}

} // namespace quell
