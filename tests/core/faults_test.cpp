// A failure at each OpenCL call in turn, and parameters of every wrong kind.
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstring>
#include <deque>
#include <set>

#include <gmock/gmock.h>

#include "layer/layer.hpp"
#include "support/frequency.hpp"
#include "support/scenes.hpp"
#include "support/subjects.hpp"

using namespace support;
using testing::HasSubstr;

namespace {

/// Runs a subject while one call fails. The test's own frames are made and read outside the layer's reach.
class Attempt {
public:
    Attempt(const Subject &subject, const Input &input, const Library &owner) : subject_(subject), input_(input) {
        for (const Picture &picture : input.clip) {
            frames_.emplace_back(owner, input.format, picture);
            outputs_.emplace_back(owner, input.format, input.format.blank(77));
        }
        if (input.second_format)
            kernel_.emplace(owner, *input.second_format, input.second[0]);
    }

    /// Returns the frames that came out. `library` may have failed to open.
    Clip run(Library &library) {
        size_t pulled = 0;
        if (const Filter filter =
                library.device() ? subject_.create(library, input_) : Filter(nullptr, quell_filter_destroy)) {
            // Carries on after an error, as a careless program would.
            for (size_t index = 0; index <= frames_.size(); index++) {
                quell_filter_push(filter.get(), index < frames_.size() ? frames_[index].get() : nullptr,
                                  kernel_ ? kernel_->get() : nullptr, 0);
                while (pulled < outputs_.size() && quell_filter_pull(filter.get(), outputs_[pulled].get()) == QUELL_OK)
                    pulled++;
                if (!library.errors.empty() && pulled == 0)
                    break;
            }
        }
        layer::state().fault = nullptr;
        Clip result;
        for (size_t index = 0; index < pulled; index++)
            result.push_back(outputs_[index].read());
        return result;
    }

private:
    const Subject &subject_;
    const Input &input_;
    std::deque<Frame> frames_, outputs_;
    std::optional<Frame> kernel_;
};

/// Fails each call of `attempt` in turn. Unless `every`, only the first of each sequence of three names.
void fail_in_turn(bool every, const std::function<Clip(std::vector<std::string> &errors)> &attempt) {
    std::vector<std::string> errors;
    std::vector<std::string> calls = {"", ""};
    const Clip expected = attempt(errors);
    layer::state().fault = [&](const char *name) {
        calls.emplace_back(name);
        return 0;
    };
    ASSERT_TRUE(attempt(errors) == expected);
    ASSERT_GT(calls.size(), 20);

    std::set<std::string> tried;
    for (size_t turn = 2; turn < calls.size(); turn++) {
        const std::string &call = calls[turn];
        if (!tried.insert(calls[turn - 2] + calls[turn - 1] + call).second && !every)
            continue;
        SCOPED_TRACE(testing::Message() << "call " << turn << ", " << call);
        const long references = layer::state().references;
        layer::state().fault = [turn, seen = size_t{2}](const char *) mutable {
            return seen++ == turn ? CL_OUT_OF_RESOURCES : 0;
        };
        const Clip result = attempt(errors);
        ASSERT_EQ(layer::state().references, references) << "A leak";
        ASSERT_TRUE(std::equal(result.begin(), result.end(), expected.begin())) << "A wrong frame";
        // Only a call that cleans up may fail unnoticed.
        if (errors.empty()) {
            ASSERT_THAT(call, testing::AnyOf("clFinish", "clEnqueueUnmapMemObject"));
            ASSERT_EQ(result.size(), expected.size());
        } else {
            // opencl.hpp has one name for all that retain, and misspells one. VkFFT does not pass on the driver's code.
            const std::string name = call.starts_with("clRetain")        ? "Retain Object"
                                     : call == "clEnqueueUnmapMemObject" ? "apMemObject"
                                                                         : call;
            ASSERT_THAT(errors[0], HasSubstr(name + " failed: "));
            ASSERT_THAT(errors[0], AnyOf(HasSubstr("out of resources"), HasSubstr("VkFFT error")));
        }
    }
}

void fail_in_turn(bool every, Attempt &attempt, Library &library) {
    fail_in_turn(every, [&](std::vector<std::string> &errors) {
        library.errors.clear();
        Clip result = attempt.run(library);
        errors = library.errors;
        return result;
    });
}

class Faults : public testing::TestWithParam<Subject> {};

TEST_P(Faults, EachCallThatFailsIsNamedWithNoLeakAndNoWrongFrame) {
    Library library;
    for (const quell_memory memory : {QUELL_MEMORY_HOST, QUELL_MEMORY_IMAGES}) {
        Input input = GetParam().input(Format("gray16le", 32, 24, memory), 3);
        input.async_depth = memory == QUELL_MEMORY_HOST ? 2 : 1;
        Attempt attempt(GetParam(), input, library);
        // A transform takes long to plan, and a network to load, each time anew.
        const bool plans = GetParam().options.find("convolve") != std::string::npos || GetParam().name == "Bandpass" ||
                           GetParam().name == "Learned";
        const bool every = !plans || std::getenv("QUELL_THOROUGH");
        if (!every && memory == QUELL_MEMORY_IMAGES)
            continue;
        fail_in_turn(every, attempt, library);
    }
}

INSTANTIATE_TEST_SUITE_P(Api, Faults, testing::ValuesIn(subjects()), testing::PrintToStringParamName());

TEST(Faults, WhileFramesTakeTheOtherWayThanThisDevicesOwn) {
    const Library owner;
    const cl::Device device = owner.context().getInfo<CL_CONTEXT_DEVICES>().front();
    const cl_bool other = device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() ? CL_FALSE : CL_TRUE;
    layer::state().answers = {{CL_DEVICE_HOST_UNIFIED_MEMORY, layer::bytes_of(other)}};
    Library library(defaults(quell_device_defaults));
    layer::state().answers.clear();
    const Subject &subject = subjects()[2];
    Input input = subject.input(Format("gray16le", 32, 24), 3);
    input.async_depth = 2;
    Attempt attempt(subject, input, library);
    fail_in_turn(true, attempt, library);
}

TEST(Faults, WithFramesInBuffers) {
    Library library;
    const Subject &subject = subjects()[2];
    const Input input = subject.input(Format("yuv420p", 32, 24, QUELL_MEMORY_BUFFERS), 2);
    Attempt attempt(subject, input, library);
    fail_in_turn(true, attempt, library);
}

TEST(Faults, WhileOpeningADeviceAndBuilding) {
    const Library owner;
    const Subject &subject = subjects()[2];
    const Input input = subject.input(Format("gray16le", 32, 24), 1);
    Attempt attempt(subject, input, owner);
    fail_in_turn(std::getenv("QUELL_THOROUGH"), [&](std::vector<std::string> &errors) {
        Library library(defaults(quell_device_defaults));
        Clip result = attempt.run(library);
        errors = library.errors;
        return result;
    });
}

/// Overwrites one field after `size`, or half of one.
template <typename Params>
void damage(Params &params, size_t end, Random &random) {
    auto *bytes = reinterpret_cast<char *>(&params);
    if (between(random, 0, 1)) {
        const int value = one_of(random, {INT_MIN, -3, -1, 0, 2, 5, 77, 20000, INT_MAX});
        std::memcpy(bytes + ptrdiff_t{4} * between(random, 2, static_cast<int>(end / 4) - 1), &value, sizeof value);
    } else {
        const double value =
            one_of<double>(random, {NAN, INFINITY, -INFINITY, -1, -0.0, DBL_TRUE_MIN, 1e-30, 1e30, DBL_MAX});
        std::memcpy(bytes + ptrdiff_t{8} * between(random, 1, static_cast<int>(end / 8) - 1), &value, sizeof value);
    }
}

template <typename Function, typename Params>
void fuzz(Function function, const Params &sound, bool takes_kernel = false, size_t end = sizeof(Params)) {
    Library library;
    const Format format("gray16le", 32, 24);
    for (unsigned seed = 0; seed < (std::getenv("QUELL_THOROUGH") ? 300 : 12); seed++) {
        SCOPED_TRACE(testing::Message() << "seed " << seed);
        Random random(seed);
        Params params = sound;
        damage(params, end, random);
        Input input(format, noisy_scene(format, 1, seed));
        if (takes_kernel)
            set_kernel(input, random_kernel(33, 25, 1));
        library.errors.clear();
        try {
            EXPECT_EQ(run(library, create(function, library, input, params), input).clip.size(), 1);
        } catch (const std::runtime_error &) {
            ASSERT_EQ(library.errors.size(), 1);
            EXPECT_THAT(library.errors[0], Not(HasSubstr(" failed: "))) << "The driver, not the library, refused";
        }
    }
}

TEST(Fuzz, EachFiltersParametersWorkOrAreRefusedWithOneMessage) {
    // No library can tell a wild pointer.
    fuzz(quell_denoise_create, defaults(quell_denoise_defaults), false, offsetof(quell_denoise_params, grain_table));
    fuzz(quell_nlmeans_create, defaults(quell_nlmeans_defaults));
    fuzz(quell_bilateral_create, defaults(quell_bilateral_defaults));
    fuzz(quell_convolve_create, defaults(quell_convolve_defaults), true);
    fuzz(quell_deconvolve_create, defaults(quell_deconvolve_defaults), true);
    fuzz(quell_bandpass_create, defaults(quell_bandpass_defaults));
}

TEST(Fuzz, FormatsAndStreamsAreTakenOrRefusedWithOneMessage) {
    Library library;
    quell_bilateral_params params = defaults(quell_bilateral_defaults);
    params.sigma_s = 0; // Nothing to compile.
    int refused = 0;
    for (unsigned seed = 0; seed < 2000; seed++) {
        Random random(seed);
        Input input(Format("yuv420p10le", 32, 24), {});
        damage(input.format.raw, sizeof input.format.raw, random);
        for (int *field : {&input.planes, &input.bits, &input.interlaced, &input.async_depth})
            *field = between(random, 0, 9) ? *field : one_of(random, {INT_MIN, -2, 0, 1, 33, INT_MAX});
        library.errors.clear();
        const Filter filter = create(quell_bilateral_create, library, input, params);
        ASSERT_EQ(library.errors.size(), filter ? 0 : 1) << "seed " << seed;
        ASSERT_NE(library.status, QUELL_ERROR_DEVICE) << "seed " << seed << ": " << library.errors[0];
        refused += !filter;
    }
    EXPECT_GT(refused, 500);
    EXPECT_LT(refused, 1900);
}

} // namespace
