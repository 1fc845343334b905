#include "denoise/groups.hpp"

#include "base/arithmetic.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

constexpr size_t team_items = 256;
/// More would be blurred by the drift itself.
constexpr int template_frames = 4;
/// A jump of a thirtieth of the frame is then one sample of the coarsest level.
constexpr int coarsest_drift_side = 32;
/// GROUP_MARGIN in denoise/groups.cl.
constexpr int group_margin = 16;

FrameRing::Shape for_arrivals(FrameRing::Shape shape) {
    shape.slots = 1;
    shape.coarsest_side = coarsest_drift_side;
    shape.border = QUELL_BORDER_MIRROR;
    return shape;
}

} // namespace

Groups::Groups(Device &device, const FrameRing &ring, const Frames &source, int span)
    : span_(span), in_span_(std::min(span, most_in_span)), shift_count_(span + 1 + max_window_neighbours),
      arrival_(device, ring.launcher(), source, for_arrivals(ring.shape())), size_(arrival_.pyramid()[1].start),
      template_size_(arrival_.pyramid().back().start + arrival_.pyramid().back().size() - size_),
      buffer_(device.allocate(slots * size_ * sizeof(float), "the long window of span")),
      templates_(device.allocate(2 * template_size_ * sizeof(float), "the drift")),
      levels_(device.table(arrival_.pyramid())), shifts_(device.table(std::vector<cl_float2>(shift_count_))),
      links_(device.table(std::vector<cl_float2>(slots))),
      program_(ring.launcher().build(text(kernels::denoise::team, kernels::denoise::drift, kernels::denoise::parts,
                                          kernels::denoise::groups, kernels::denoise::choose),
                                     Defines().set("TEAM_ITEMS", team_items))),
      find_drift_(program_, "find_drift"), add_to_template_(program_, "add_to_template"),
      add_to_group_(program_, "add_to_group") {}

void Groups::launch_teams(const cl::Kernel &kernel, int count) const {
    arrival_.launcher().device().launch(kernel, {count * team_items}, {team_items});
}

void Groups::add(int64_t frame) {
    arrival_.store(frame);
    const int64_t number = number_of(frame);
    const bool follows_on = !held_.empty() && held_.back().number >= number - 1;
    if (held_.empty() || held_.back().number < number)
        held_.push_back({number, frame, frame, 0});
    while (held_.front().number <= number - slots)
        held_.pop_front();
    Group &group = held_.back();
    group.last_frame = frame;
    group.count++;
    measure_drift(frame, follows_on);

    const Launcher &launcher = arrival_.launcher();
    for (int index = 0; index < QUELL_MAX_PLANES; index++) {
        if (!has_plane(arrival_.shape().planes, index))
            continue;
        const PaddedPlane &plane = arrival_.plane(index);
        set_arguments(add_to_group_, 0, arrival_.buffer(), plane, arrival_.subsampling(index), shifts_,
                      shift_slot(frame), buffer_, start(number), 1 / static_cast<float>(group.count));
        launcher.on_blocks(add_to_group_, divide_up(plane.width + 2 * group_margin, block_side),
                           divide_up(plane.height + 2 * group_margin, block_side));
    }
}

void Groups::measure_drift(int64_t frame, bool follows_on) {
    Group &group = held_.back();
    if (!follows_on) // The frame is its own template.
        add_to_template(group.number + 1, 1);
    // The template begins again with each frame, until the group's last few have come.
    const bool is_late = number_of(frame + template_frames - 1) > group.number;
    group.template_count = is_late ? group.template_count + 1 : 1;
    const float share = 1 / static_cast<float>(group.template_count);
    const auto previous = static_cast<cl_long>((group.number + 1) % 2 * template_size_);
    set_arguments(find_drift_, 0, arrival_.buffer(), templates_, previous - static_cast<cl_long>(size_), levels_,
                  static_cast<int>(arrival_.search_levels()) - 1, shifts_, shift_slot(frame), links_,
                  static_cast<int>(group.number % slots), share);
    launch_teams(find_drift_, 1);
    add_to_template(group.number, share);
}

void Groups::add_to_template(int64_t number, float share) {
    set_arguments(add_to_template_, 0, arrival_.buffer(), cl_ulong{size_}, templates_,
                  cl_ulong{number % 2 * template_size_}, cl_ulong{template_size_}, share);
    arrival_.launcher().device().launch(add_to_template_, {template_size_}, {team_items});
}

} // namespace quell
