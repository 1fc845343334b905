// `quell check`: runs each filter on a device, compares its result with a stored one, and times it.
#include <chrono>
#include <cstdio>
#include <map>
#include <memory>
#include <string_view>

#include "cases.hpp"
#include "clip.hpp"

namespace check {
namespace {

/// The root mean square by which a result may differ, in code values of 8 bits: a twentieth of the clip's noise.
constexpr double tolerance = 0.5;
constexpr int clip_frames = 6;

/// The library has logged the cause.
struct Failure {};

void require(quell_status status) {
    if (status < 0)
        throw Failure();
}

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object *)>;

/// A filter that is fed the pan in a loop.
class Run {
public:
    Run(const quell_device *device, const Case &filter, int width, int height) : takes_kernel_(filter.takes_kernel) {
        for (int number = 0; number < clip_frames; number++)
            clip_.push_back(Picture::of_pan(width, height, number));
        auto stream = defaults(quell_stream_defaults);
        stream.format = &clip_[0].format();
        stream.second = takes_kernel_ ? &kernel_.format() : nullptr;
        quell_filter *made = nullptr;
        require(filter.create(device, &stream, &made));
        filter_.reset(made);
    }

    [[nodiscard]] const Picture &input() const { return clip_[0]; }

    void pull(const quell_frame &output) {
        while (quell_filter_ready(filter_.get()) == 0) {
            const quell_frame frame = clip_[pushed_ % clip_frames].frame(), kernel = kernel_.frame();
            require(quell_filter_push(filter_.get(), &frame, takes_kernel_ && pushed_ == 0 ? &kernel : nullptr, 0));
            pushed_++;
        }
        require(quell_filter_pull(filter_.get(), &output));
    }

private:
    bool takes_kernel_;
    std::vector<Picture> clip_;
    Picture kernel_ = Picture::of_pan(6, 6, 0);
    Owned<quell_filter> filter_{nullptr, quell_filter_destroy};
    int pushed_ = 0;
};

/// Of the second frame, which has neighbours on both sides. No tile divides its size.
Fingerprint result_of(const quell_device *device, const Case &filter) {
    Picture result(202, 118);
    Run run(device, filter, result.format().width, result.format().height);
    run.pull(result.frame());
    run.pull(result.frame());
    return fingerprint(result);
}

double frames_a_second(const quell_device *device, const Case &filter) {
    Run run(device, filter, 1920, 1080);
    quell_pinned *made = nullptr;
    require(quell_pinned_alloc(device, run.input().bytes(), &made));
    const Owned<quell_pinned> memory(made, quell_pinned_free);
    const quell_frame output = run.input().frame_at(quell_pinned_data(made));
    run.pull(output);
    run.pull(output);
    const auto start = std::chrono::steady_clock::now();
    for (int count = 1;; count++) {
        run.pull(output);
        if (const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start; taken.count() > 0.5)
            return count / taken.count();
    }
}

bool passes(const quell_device *device, const Case &filter) {
    const std::map<std::string_view, Fingerprint> stored = {
#include "stored.inc"
    };
    // The name shows even if the driver crashes.
    std::printf("%-24s ", filter.name);
    std::fflush(stdout);
    try {
        const double difference = distance(result_of(device, filter), stored.at(filter.name));
        if (difference <= tolerance) {
            std::printf("pass %10.3f %10.2f\n", difference, frames_a_second(device, filter));
            return true;
        }
        std::printf("FAIL %10.3f\n", difference);
    } catch (const Failure &) {
        std::puts("FAIL");
    }
    return false;
}

bool check_all(const quell_device *device) {
    std::printf("Quell %s on %s\n%-29s %10s %10s\n", quell_version(), quell_device_name(device), "", "difference",
                "1080p fps");
    bool all_pass = true;
    for (const Case &filter : cases())
        all_pass &= passes(device, filter);
    return all_pass;
}

void print_fingerprints(const quell_device *device) {
    std::printf("// Written by: build/quell check --print >stored && mv stored tools/check/stored.inc\n");
    for (const Case &filter : cases()) {
        std::printf("{\"%s\", {", filter.name);
        for (const double sum : result_of(device, filter))
            std::printf("%.3f, ", sum);
        std::printf("}},\n");
    }
}

void print_message(void * /*opaque*/, quell_log_level level, const char *message) {
    if (level <= QUELL_LOG_WARNING)
        std::fprintf(stderr, "%s\n", message);
}

int run_command(const char *argument) {
    const bool prints = argument != nullptr && argument == std::string_view("--print");
    auto params = defaults(quell_device_defaults);
    params.log.write = print_message;
    params.selector = prints ? nullptr : argument;
    quell_device *made = nullptr;
    require(quell_device_open(&params, &made));
    const Owned<quell_device> device(made, quell_device_close);
    if (!prints)
        return check_all(made) ? 0 : 1;
    print_fingerprints(made);
    return 0;
}

} // namespace
} // namespace check

int main(int argc, char **argv) {
    if (argc > 2) {
        std::fputs("Usage: quell check [DEVICE]\n", stderr);
        return 2;
    }
    try {
        return check::run_command(argv[1]);
    } catch (const check::Failure &) {
        return 1;
    }
}
