// Each kind of convolution kernel against the network in double precision.
#include <gtest/gtest.h>

#include "network/network.hpp"
#include "reference/network.hpp"
#include "support/activations.hpp"
#include "support/emulated_mma.hpp"
#include "support/library.hpp"
#include "support/scenes.hpp"

using namespace support;

namespace {

constexpr std::array network_kernel_names = {"", "tensor", "gpu", "cpu"};

class NetworkKernel : public testing::TestWithParam<quell_network_kernel> {
protected:
    [[nodiscard]] bool is_emulated() const {
        return GetParam() == QUELL_NETWORK_KERNEL_TENSOR && !device.traits().tensor_cores;
    }

    static Picture seeded_input(quell::Layers layers, int width, int height, unsigned seed) {
        Random random(seed);
        Picture input(layers[0].inputs, Plane(width, height));
        for (Plane &channel : input)
            for (double &sample : channel.samples)
                sample = between(random, -512, 512) / 256.0;
        return input;
    }

    /// The result has the shape of `expected`.
    Picture run_on_device(quell::Layers layers, const Picture &input, const Picture &expected) {
        const quell::Networks::Chain chain = {layers, {}};
        quell::Networks network(device, {&chain, 1}, {device, GetParam(), is_emulated() ? emulated_mma : ""},
                                input[0].samples.size());
        write_activations(device, network.input(), network.convolver().is_planar(), input);
        const cl::Buffer &output = network.run(0, {{input[0].width, input[0].height}});
        return read_activations(device, output, network.convolver().is_planar(), static_cast<int>(expected.size()),
                                {{expected[0].width, expected[0].height}});
    }

    static double largest_of(const Picture &channels) {
        return largest_difference({channels}, {Picture(channels.size(), Plane(channels[0].width, channels[0].height))});
    }

    void expect_reference(quell::Layers layers, int width, int height, unsigned seed) {
        SCOPED_TRACE(testing::Message() << width << "x" << height << ", seed " << seed);
        const Picture input = seeded_input(layers, width, height, seed);
        const Picture expected = reference::run_network(layers, input), result = run_on_device(layers, input, expected);
        ASSERT_GT(largest_of(expected), 0.01);
        // Each layer rounds its output to 11 bits.
        EXPECT_LT(largest_difference({result}, {expected}), 3e-3 * largest_of(expected));
    }

    quell::Device device{defaults(quell_device_defaults)};
};

TEST_P(NetworkKernel, FollowsEveryStageAtSeededSizes) {
    for (unsigned seed = 0; seed < (is_emulated() ? 1 : 4); seed++) {
        Random random(seed);
        const int width = is_emulated() ? 20 : 4 * between(random, 1, 16);
        expect_reference(quell::choose_model(QUELL_PRESET_BEST, quell::Subject::video).stages[(seed + 1) % 3].layers,
                         width, is_emulated() ? 8 : 4 * between(random, 1, 6), seed);
    }
}

// The first layers of a network, and the one that would enlarge their output again. Small enough for a simulator.
TEST_P(NetworkKernel, FollowsEachKindOfLayer) {
    const quell::Layers all = quell::choose_model(QUELL_PRESET_FAST, quell::Subject::video).stages[0].layers;
    const auto enlarging = std::ranges::find_if(all.rbegin(), all.rend(), &quell::LayerWeights::enlarges);
    std::array layers = {all[0], all[1], all[3], *enlarging};
    expect_reference(layers, 4, 2, 1);
}

class CpuNetworkKernel : public NetworkKernel {};

// The reference takes each layer's input and skip from the device, so no earlier rounding counts.
TEST_P(CpuNetworkKernel, EachLayerOfEveryStageIsExactButForTheRoundingOfItsOutput) {
    for (unsigned seed = 0; seed < 4; seed++) {
        Random random(seed);
        const int width = 4 * between(random, 1, 16), height = 4 * between(random, 1, 6);
        const quell::Layers all =
            quell::choose_model(QUELL_PRESET_BEST, quell::Subject::video).stages[(seed + 1) % 3].layers;
        const Picture input = seeded_input(all, width, height, seed);
        std::vector<Picture> results;
        for (quell::LayerWeights layer : all) {
            const int skip = std::exchange(layer.skip, -1);
            Picture expected = reference::run_network({&layer, 1}, results.empty() ? input : results.back());
            results.push_back(run_on_device(all.first(results.size() + 1), input, expected));
            double excess = 0;
            for (size_t channel = 0; channel < expected.size(); channel++) {
                for (size_t index = 0; double &value : expected[channel].samples) {
                    value += skip < 0 ? 0 : results[skip][channel].samples[index];
                    const double error = std::abs(results.back()[channel].samples[index++] - value);
                    excess = std::max(excess, error - 0x1p-11 * std::abs(value));
                }
            }
            ASSERT_GT(largest_of(expected), 0.01);
            // The sums have 24 bits.
            EXPECT_LT(excess, 1e-5 * largest_of(expected)) << "seed " << seed << ", layer " << results.size() - 1;
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Network, CpuNetworkKernel, testing::Values(QUELL_NETWORK_KERNEL_CPU));

INSTANTIATE_TEST_SUITE_P(Network, NetworkKernel,
                         testing::Values(QUELL_NETWORK_KERNEL_TENSOR, QUELL_NETWORK_KERNEL_GPU,
                                         QUELL_NETWORK_KERNEL_CPU),
                         [](const auto &test) { return network_kernel_names.at(test.param); });

} // namespace
