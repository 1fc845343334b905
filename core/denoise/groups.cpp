#include "denoise/groups.hpp"

#include "base/arithmetic.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

/// A jump of a thirtieth of the frame is then one sample of the coarsest level.
constexpr int coarsest_drift_side = 32;
constexpr int realigning_turns = 3;
/// GROUP_MARGIN and MEAN_MARGIN in denoise/groups.cl.
constexpr int group_margin = 16, mean_margin = 8;
/// REFERENCE_BLOCKS in denoise/realign.cl.
constexpr int reference_blocks = 4;
/// Left to itself, NVIDIA's compiler takes too few for one kernel and too many for another.
constexpr int registers = 128;

/// Mirrors its namesake in denoise/groups.cl.
struct Member {
    cl_ulong start;
    cl_float count;
    cl_int distance;
    cl_int first_mark, last_mark;
};
static_assert(sizeof(Member) == 24);

FrameRing::Shape for_arrivals(FrameRing::Shape shape) {
    shape.slots = 1;
    shape.coarsest_side = coarsest_drift_side;
    shape.border = QUELL_BORDER_MIRROR;
    return shape;
}

} // namespace

Groups::Groups(Device &device, const FrameRing &ring, const Frames &source, int span)
    : span_(span), in_span_(std::min(span, most_in_span)),
      arrival_(device, ring.launcher(), source, for_arrivals(ring.shape())),
      registration_(device, arrival_, {.fields = span + 1, .marks = 3 * span + slots, .links = slots}),
      program_(
          ring.launcher().build(text(kernels::motion::shifts, kernels::motion::steps, kernels::denoise::scales,
                                     kernels::denoise::clipped, kernels::denoise::groups, kernels::denoise::realign),
                                Defines().set("MAX_MEMBERS", slots).limit_registers(device.traits(), registers))),
      scales_(device, arrival_, program_), planes_size_(arrival_.pyramid()[1].start),
      mend_clipped_rows_(program_, "mend_clipped_rows"), add_to_group_(program_, "add_to_group"),
      place_members_(program_, "place_members"), find_references_(program_, "find_references"),
      compare_members_(program_, "compare_members"), move_members_(program_, "move_members"),
      average_members_(program_, "average_members"), measure_variation_(program_, "measure_variation") {
    const auto floats = [&](size_t count) { return device.allocate(count * sizeof(float), "the long window of span"); };
    raw_ = {floats(planes_size_), floats(planes_size_)};
    mended_ = floats(planes_size_);
    buffer_ = floats(slots * start(1));
    // A large shift reads beyond the margins that are written.
    device.queue().enqueueFillBuffer(buffer_, 0.0F, 0, slots * start(1) * sizeof(float));
    arrived_scales_ = floats(scales_.size());
    placings_ = floats(registration_.field_size() * 2 * slots);
    members_ = device.table(std::vector<Member>(slots));
    comparisons_ = floats(registration_.field_size() * 8 * slots);
    references_ = floats(registration_.field_size() * reference_blocks * block_side * block_side);
    totals_ = floats(5);
    mean_ = floats(planes_size_);
    mean_scales_ = floats(scales_.size());
    variances_ = floats(3 * scales_.size());
}

void Groups::launch(const cl::Kernel &kernel, const PaddedPlane &largest, int margin, int deep) const {
    arrival_.launcher().on_blocks(kernel, divide_up(largest.width + 2 * margin, block_side),
                                  divide_up(largest.height + 2 * margin, block_side), deep);
}

void Groups::add(int64_t frame) {
    arrival_.store(frame);
    const int64_t number = number_of(frame);
    const bool has_previous = !held_.empty() && held_.back().last_frame == frame - 1;
    std::swap(raw_[0], raw_[1]);
    if (held_.empty() || held_.back().number < number)
        held_.push_back({number, frame, frame, 0});
    while (held_.front().number <= number - slots)
        held_.pop_front();
    Group &group = held_.back();
    group.last_frame = frame;
    group.count++;
    registration_.add(frame, number, number_of(frame + Registration::template_frames - 1) > number);

    const auto set_source = [&](const cl::Buffer &planes, int first, cl_ulong offset, cl_ulong scatter_start) {
        set_arguments(add_to_group_, 0, planes, scales_.table(), first, registration_.fields(),
                      registration_.field_start(frame), registration_.patches(), registration_.doubt(), buffer_,
                      start(number) + offset, scatter_start, 1 / static_cast<float>(group.count));
    };
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++) {
        if (!has_plane(arrival_.shape().planes, plane))
            continue;
        set_arguments(mend_clipped_rows_, 0, arrival_.buffer(), raw_[1], cl_int{has_previous}, arrival_.plane(plane),
                      mended_, raw_[0]);
        arrival_.launcher().on_padded(mend_clipped_rows_, arrival_.plane(plane));
        set_source(mended_, Scales::index_of(plane), 0, 0);
        launch(add_to_group_, arrival_.plane(plane), group_margin);
        scales_.make(mended_, plane, arrived_scales_);
        set_source(arrived_scales_, Scales::index_of(plane, 0), planes_size_, scales_.size());
        launch(add_to_group_, scales_.at(plane, 0).plane, group_margin, Scales::count);
    }
}

cl_uint Groups::set_members(cl::Kernel &kernel) const {
    return set_arguments(kernel, 0, buffer_, members_, member_count_, placings_, registration_.patches());
}

void Groups::place_members(int64_t frame, int64_t earliest) {
    const int64_t own = number_of(frame);
    std::array<Member, slots> members{};
    member_count_ = 0;
    for (const Group &group : held_) {
        // The oldest group fades out, so that the mean changes evenly.
        const auto inside = static_cast<float>(std::min<int64_t>(group.last_frame + 1 - earliest, group.count));
        if (inside > 0)
            members.at(member_count_++) = {start(group.number), inside, static_cast<int>(group.number - own),
                                           registration_.mark_slot(group.first_frame),
                                           registration_.mark_slot(group.last_frame)};
    }
    const cl_int2 patches = registration_.patches();
    set_arguments(place_members_, 0, members, registration_.fields(), registration_.field_start(frame), patches,
                  registration_.doubt(), registration_.links(), static_cast<int>(own % slots), registration_.marks(),
                  registration_.mark_slot(frame), placings_, members_, totals_);
    const auto on_patches = [&](const cl::Kernel &kernel) {
        arrival_.launcher().device().launch(kernel, cl::NDRange(patches.s[0], patches.s[1], member_count_), {16, 4, 1});
    };
    on_patches(place_members_);

    const auto own_member = static_cast<int>(std::ranges::find(members, 0, &Member::distance) - members.begin());
    set_arguments(find_references_, set_members(find_references_), own_member, scales_.at(0, 0), cl_ulong{planes_size_},
                  references_);
    launch(find_references_, scales_.at(0, 0).plane, 0);
    set_arguments(compare_members_, set_members(compare_members_), own_member, scales_.at(0, 0), cl_ulong{planes_size_},
                  references_, totals_, comparisons_);
    set_arguments(move_members_, 0, comparisons_, totals_, own_member, placings_, patches);
    for (int turn = 0; turn < realigning_turns; turn++) {
        launch(compare_members_, scales_.at(0, 0).plane, 0);
        on_patches(move_members_);
    }
}

void Groups::average(const Window &window, int64_t earliest) {
    place_members(window.frame, earliest);
    for (int plane = 0; plane < QUELL_MAX_PLANES; plane++) {
        if (!has_plane(arrival_.shape().planes, plane))
            continue;
        set_arguments(average_members_, set_members(average_members_), scales_.at(plane), window.frames,
                      window.starts.current, mean_);
        launch(average_members_, arrival_.plane(plane), mean_margin);
        scales_.make(mean_, plane, mean_scales_);
    }
}

Groups::Variation Groups::measure(int plane, float unit) {
    set_arguments(measure_variation_, set_members(measure_variation_), scales_.table(), Scales::index_of(plane, 0),
                  cl_ulong{planes_size_}, cl_ulong{scales_.size()}, mean_scales_, totals_, 1 / unit, variances_);
    launch(measure_variation_, scales_.at(plane, 0).plane, 0, Scales::count);
    return {scales_, mean_scales_, variances_, totals_};
}

} // namespace quell
