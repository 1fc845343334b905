// Times tile shapes of non-local means on the default device, for the tables in core/nlm/tiled.cpp.
//
//     quell-tune [joint=N] [frames=N] [sigma=X] PATCH WINDOW SHAPE...
//
// A shape is ROWS,STRIPS,SPLITS,SHIFTS for the GPU kernel and WIDTH,HEIGHT,TOGETHER for the CPU kernel. A time is
// printed only for a shape whose output is within 1 of the integral image's.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <span>

#include "base/arithmetic.hpp"
#include "nlm/tiled.hpp"
#include "support/library.hpp"
#include "support/scenes.hpp"

using namespace quell;

namespace {

class Bench {
public:
    Bench(const SearchShape &shape, double sigma)
        : format_(shape.joint == 1 ? "yuv420p" : "yuv444p", 1920, 1080),
          device_(support::defaults(quell_device_defaults)),
          source_(device_, Layout(format_.raw), 1 + shape.neighbours, "the input"),
          target_(device_, Layout(format_.raw), 1, "the output"), plan_({shape, {}, 1.0 / 255}),
          position_({0, 0, shape.neighbours}) {
        for (int first = 0; first + shape.joint <= 3; first += shape.joint)
            plan_.jobs.push_back({.planes = {first, first + 1, first + 2}, .guide_planes = {}});
        strengths_.fill({.h = 12, .sigma = sigma});
        const support::Bytes clip = format_.pack(support::noisy_scene(format_, source_.slots(), 1));
        device_.queue().enqueueWriteBuffer(source_.buffer(), CL_TRUE, 0, clip.size(), clip.data());
        expected_ = result_of(*make_search(device_, storage(), plan_, QUELL_NLMEANS_KERNEL_INTEGRAL));
        std::printf("%s, patch %d, window %d\n", device_.traits().name.c_str(), shape.patch(), shape.window());
    }

    void report(const char *shape) {
        GpuTile tile{};
        const int fields = std::sscanf(shape, "%d,%d,%d,%d", &tile.rows, &tile.strips, &tile.splits, &tile.shifts);
        tile.pass_steps = divide_up(plan_.shape.window(), std::max(tile.shifts, 1));
        const auto search = fields == 4 ? make_gpu_search(device_, storage(), plan_, tile)
                                        : make_cpu_search(device_, storage(), plan_,
                                                          {tile.rows, tile.strips, std::max(tile.splits, 1)});
        if (support::largest_difference(result_of(*search), expected_) > 1)
            std::printf("%-12s wrong\n", shape);
        else
            std::printf("%-12s %.4f ms\n", shape, milliseconds(*search));
    }

private:
    [[nodiscard]] Storage storage() const { return {source_, nullptr, target_}; }

    support::Clip result_of(Search &search) {
        support::Bytes bytes(format_.frame_bytes());
        device_.queue().enqueueFillBuffer(target_.buffer(), cl_uchar{0}, 0, bytes.size());
        search.run(position_, strengths_);
        device_.queue().enqueueReadBuffer(target_.buffer(), CL_TRUE, 0, bytes.size(), bytes.data());
        return format_.unpack(bytes);
    }

    /// The median of five rounds.
    double milliseconds(Search &search) {
        const int launches = device_.traits().gpu ? 50 : 1;
        std::array<double, 5> rounds{};
        for (double &round : rounds) {
            const auto start = std::chrono::steady_clock::now();
            for (int launch = 0; launch < launches; launch++)
                search.run(position_, strengths_);
            device_.queue().finish();
            round = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
        }
        std::ranges::sort(rounds);
        return rounds[2] / launches;
    }

    support::Format format_;
    Device device_;
    Frames source_, target_;
    SearchPlan plan_;
    Position position_;
    Strengths strengths_;
    support::Clip expected_;
};

} // namespace

int main(int argc, char **argv) try {
    std::span<char *> arguments(argv + 1, argc - 1);
    int joint = 1;
    int frames = 1;
    double sigma = 0;
    while (!arguments.empty() &&
           (std::sscanf(arguments[0], "joint=%d", &joint) || std::sscanf(arguments[0], "frames=%d", &frames) ||
            std::sscanf(arguments[0], "sigma=%lf", &sigma)))
        arguments = arguments.subspan(1);
    if (arguments.size() < 3)
        throw std::runtime_error("Usage: quell-tune [joint=N] [frames=N] [sigma=X] PATCH WINDOW SHAPE...");
    Bench bench(
        {std::stoi(arguments[0]) / 2, std::stoi(arguments[1]) / 2, joint, false, false, frames - 1, QUELL_BORDER_SKIP},
        sigma);
    for (const char *shape : arguments.subspan(2))
        bench.report(shape);
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
