// Shows whether memory stays flat over many frames and many filters, and runs the largest frame, on the default device.
//
//     quell-endure [FRAMES [CYCLES [SIDE]]]
//
// All filters run at once, each in a thread. Device memory is what nvidia-smi reports, where there is one.
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <deque>
#include <fstream>
#include <future>

#include "layer/layer.hpp"
#include "support/scenes.hpp"
#include "support/subjects.hpp"

using namespace support;

namespace {

void report(const char *what, long done) {
    long pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    std::printf("%8ld %-8s host %7.1f MiB, %ld OpenCL references, device ", done, what,
                static_cast<double>(pages * getpagesize()) / (1 << 20), layer::state().references.load());
    std::fflush(stdout);
    if (std::system("nvidia-smi --query-gpu=memory.used --format=csv,noheader 2>/dev/null") != 0)
        std::puts("unknown");
}

void check(quell_status status, const Library &library) {
    if (status < 0)
        throw std::runtime_error(library.errors.back());
}

struct Runner {
    explicit Runner(const Subject &subject)
        : subject(subject), input(subject.input(Format("gray16le", 128, 96), 1)),
          frame(library, input.format, input.clip[0]), output(library, input.format, input.clip[0]) {
        input.async_depth = 2;
        if (input.second_format)
            kernel.emplace(library, *input.second_format, input.second[0]);
    }

    void create() {
        library.log.clear();
        filter = subject.create(library, input);
        check(library.status, library);
    }

    void step() {
        check(quell_filter_push(filter.get(), frame.get(), kernel ? kernel->get() : nullptr, 0), library);
        check(quell_filter_pull(filter.get(), output.get()), library);
    }

    const Subject &subject;
    Library library;
    Input input;
    Frame frame, output;
    std::optional<Frame> kernel;
    Filter filter{nullptr, quell_filter_destroy};
};

void repeat(std::deque<Runner> &runners, const char *what, long times, const std::function<void(Runner &)> &work) {
    constexpr int stages = 5;
    for (int stage = 1; stage <= stages; stage++) {
        std::vector<std::future<void>> threads;
        threads.reserve(runners.size());
        for (Runner &runner : runners)
            threads.push_back(std::async(std::launch::async, [&] {
                for (long time = 0; time < times / stages; time++)
                    work(runner);
            }));
        for (std::future<void> &thread : threads)
            thread.get();
        report(what, times / stages * stage);
    }
}

/// The frame repeats a tile, and so must the result, to the far corner.
void run_large(const Subject &subject, int side) {
    constexpr int tile = 256;
    Library library;
    Input input = subject.input(Format("gray16le", tile, tile), 1);
    const Plane &pattern = input.clip[0][0];
    const size_t width = side;
    std::vector<uint16_t> samples(width * width);
    for (size_t index = 0; index < samples.size(); index++)
        samples[index] = static_cast<uint16_t>(pattern.samples[index / width % tile * tile + index % width % tile]);
    const quell_frame frame = {.data = {samples.data()}, .stride = {ptrdiff_t{2} * side}, .image = {}};
    std::optional<Frame> kernel;
    if (input.second_format)
        kernel.emplace(library, *input.second_format, input.second[0]);

    input.format.raw.width = input.format.raw.height = side;
    const Filter filter = subject.create(library, input);
    check(library.status, library);
    check(quell_filter_push(filter.get(), &frame, kernel ? kernel->get() : nullptr, 0), library);
    check(quell_filter_push(filter.get(), nullptr, nullptr, 0), library);
    check(quell_filter_pull(filter.get(), &frame), library);
    const auto tile_at = [&](size_t corner) {
        Plane plane(tile, tile);
        for (size_t index = 0; index < plane.samples.size(); index++)
            plane.samples[index] = samples[(corner + index / tile) * width + corner + index % tile];
        return plane;
    };
    std::printf("%-14s %dx%d: changed by %.0f rms; the far corner differs from the near one by %.1f",
                subject.name.c_str(), side, side, rms_difference(tile_at(tile), pattern),
                rms_difference(tile_at(tile), tile_at(side - 2 * tile)));

    input.format.raw.width =
        1 + static_cast<int>(library.context().getInfo<CL_CONTEXT_DEVICES>()[0].getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>());
    const auto start = std::chrono::steady_clock::now();
    const bool refused = !subject.create(library, input);
    std::printf(". Width %d %s in %.3f s\n", input.format.raw.width, refused ? "refused" : "TAKEN",
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

} // namespace

int main(int argc, char **argv) try {
    const auto argument = [&](int index, int otherwise) { return argc > index ? std::stoi(argv[index]) : otherwise; };
    std::deque<Runner> runners(subjects().begin(), subjects().end());
    std::puts(quell_device_name(runners[0].library.device()));
    for (Runner &runner : runners)
        runner.create();
    repeat(runners, "frames", argument(1, 100000), &Runner::step);
    repeat(runners, "cycles", argument(2, 1000), [](Runner &runner) {
        runner.create();
        for (int frame = 0; frame < 4; frame++)
            runner.step();
    });
    for (const Subject &subject : subjects())
        if (argument(3, 16384) > 0)
            run_large(subject, argument(3, 16384));
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
