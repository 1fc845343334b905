#include "motion/registration.hpp"

#include "base/arithmetic.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

constexpr size_t team_items = 256;
/// One compute unit of a GPU would take a third of a millisecond to gather the finest level's samples.
constexpr size_t fine_teams = 16;
/// PATCH_SIDE in motion/shifts.cl.
constexpr int patch_side = 16;
/// A gradient leads about two samples in each.
constexpr int patch_turns = 3;

} // namespace

Registration::Registration(Device &device, const FrameRing &arrival, Memory memory)
    : arrival_(arrival), memory_(memory), patches_{{divide_up(arrival.plane(0).width, patch_side),
                                                    divide_up(arrival.plane(0).height, patch_side)}},
      pyramid_start_(arrival.pyramid()[1].start),
      template_size_(arrival.pyramid().back().start + arrival.pyramid().back().size() - pyramid_start_),
      templates_(device.allocate(2 * template_size_ * sizeof(float), "the drift")),
      levels_(device.table(arrival.pyramid())), search_(device.table(std::vector<cl_float8>(fine_teams + 1))),
      drift_(device.table(std::vector<cl_float4>(1))), doubt_(device.one()),
      comparisons_(device.allocate(field_size() * sizeof(cl_float8), "the drift")),
      heaves_(device.allocate(field_size() * sizeof(cl_float2), "the drift")),
      fields_(device.allocate(memory.fields * field_size() * sizeof(cl_float2), "the drift")),
      links_(device.table(std::vector<cl_float2>(memory.links * field_size()))),
      marks_(device.table(std::vector<cl_int2>(memory.marks))) {
    const cl::Program program =
        arrival.launcher().build(text(kernels::motion::team, kernels::motion::shifts, kernels::motion::steps,
                                      kernels::motion::drift, kernels::motion::patches),
                                 Defines().set("TEAM_ITEMS", team_items).set("FINE_TEAMS", fine_teams));
    begin_drift_ = cl::Kernel(program, "begin_drift");
    compare_drift_ = cl::Kernel(program, "compare_drift");
    move_drift_ = cl::Kernel(program, "move_drift");
    compare_patches_ = cl::Kernel(program, "compare_patches");
    measure_heave_ = cl::Kernel(program, "measure_heave");
    move_patches_ = cl::Kernel(program, "move_patches");
    add_to_template_ = cl::Kernel(program, "add_to_template");
}

void Registration::add(int64_t frame, int64_t group, bool is_late) {
    const Launcher &launcher = arrival_.launcher();
    const bool opens = last_group_ < group - 1, follows = last_group_ == group;
    if (opens)
        add_to_template(group + 1, 1);
    // The next template begins again with each frame, until the group's last few have come.
    template_count_ = is_late && follows ? template_count_ + 1 : 1;
    const float share = 1 / static_cast<float>(template_count_);
    const auto start = static_cast<cl_long>((group + 1) % 2 * template_size_) - static_cast<cl_long>(pyramid_start_);

    find_drift(start, frame, opens);
    for (int turn = 0; turn < patch_turns; turn++) {
        const cl_int is_set = follows || turn > 0;
        set_arguments(compare_patches_, 0, arrival_.buffer(), templates_, start, arrival_.pyramid()[1], drift_, heaves_,
                      is_set, turn, patches_, comparisons_);
        launcher.on_blocks(compare_patches_, patches_.s[0], patches_.s[1]);
        if (turn == 0) {
            set_arguments(measure_heave_, 0, comparisons_, patches_, cl_int{follows}, drift_, marks_, mark_slot(frame));
            launcher.device().launch(measure_heave_, {team_items}, {team_items});
        }
        set_arguments(move_patches_, 0, comparisons_, drift_, heaves_, is_set, fields_, field_start(frame), patches_,
                      links_, cl_ulong{group % memory_.links * field_size()}, turn + 1 == patch_turns ? share : 0.0F);
        launcher.device().launch(move_patches_, cl::NDRange(patches_.s[0], patches_.s[1]), {16, 4});
    }
    add_to_template(group, share);
    last_frame_ = frame;
    last_group_ = group;
}

void Registration::find_drift(cl_long template_start, int64_t frame, bool opens) {
    const Device &device = arrival_.launcher().device();
    const int coarsest = static_cast<int>(arrival_.search_levels()) - 1;
    set_arguments(begin_drift_, 0, arrival_.buffer(), templates_, template_start, levels_, coarsest, search_);
    device.launch(begin_drift_, {team_items}, {team_items});
    set_arguments(compare_drift_, 0, arrival_.buffer(), templates_, template_start, arrival_.pyramid()[1], search_);
    // A step is exact only for a small shift, so the finest level has two.
    for (int turn = std::min(coarsest, 1); turn >= 0; turn--) {
        device.launch(compare_drift_, {fine_teams * team_items}, {team_items});
        set_arguments(move_drift_, 0, search_, drift_, marks_, mark_slot(frame), mark_slot(last_frame_), cl_int{opens},
                      doubt_, cl_int{turn == 0});
        device.launch(move_drift_, {1}, {1});
    }
}

void Registration::add_to_template(int64_t group, float share) {
    set_arguments(add_to_template_, 0, arrival_.buffer(), cl_ulong{pyramid_start_}, templates_,
                  cl_ulong{group % 2 * template_size_}, cl_ulong{template_size_}, share);
    arrival_.launcher().device().launch(add_to_template_, {template_size_}, {team_items});
}

} // namespace quell
