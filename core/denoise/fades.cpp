#include "denoise/fades.hpp"

#include "kernels.hpp"

namespace quell {
namespace {

constexpr int earlier = 5, later = 2;
constexpr size_t items = 64;

/// Mirrors its namesake in denoise/fades.cl.
struct Course {
    std::array<cl_ulong, earlier + 1 + later> starts;
    std::array<cl_int, earlier + 1 + later> slots;
};
static_assert(sizeof(Course) == 96);

cl::Program build(const Launcher &launcher, int square_side) {
    Defines defines;
    defines.set("ITEMS", items).set("EARLIER", earlier).set("LATER", later).set("SQUARE_SIDE", square_side);
    return launcher.build(kernels::denoise::fades, defines);
}

} // namespace

Fades::Fades(const Reel &reel, int square_side)
    : reel_(reel), measure_(build(reel.ring().launcher(), square_side), "measure_fade") {}

void Fades::measure(int64_t frame, Run run, const cl::Buffer &squares) {
    const FrameRing &ring = reel_.ring();
    Course course{};
    for (size_t index = 0; index < course.slots.size(); index++) {
        const int64_t other = frame - earlier + static_cast<int64_t>(index);
        const bool exists = other >= run.first && other <= run.last && ring.holds(other);
        course.starts[index] = ring.brightness(exists ? other : frame).start;
        course.slots[index] = exists ? ring.slot(other) : -1;
    }
    set_arguments(measure_, 0, ring.buffer(), course, ring.brightness(frame),
                  cl_int2{{ring.plane(0).width, ring.plane(0).height}}, reel_.cuts().flags(), squares);
    ring.launcher().device().launch(measure_, {items}, {items});
}

} // namespace quell
