#include "quell/fft.h"
#include "api/boundary.hpp"
#include "fft/spectra.hpp"

using namespace quell;

namespace quell {

struct FftPlan {
    FftPlan(const Device &owner, Size size)
        : device(owner.for_filter()), scratch(device.allocate(Transform::bytes(size), "the transforms")),
          spectra(device, size) {}

    Device device;
    cl::Buffer scratch;
    Spectra spectra;
};

/// A block of the caller's samples, as the top left of a plan's.
struct Corner {
    Corner(const FftPlan &plan, const float *samples, int width, int height)
        : region{width * sizeof(float), static_cast<size_t>(height), 1},
          pitch((plan.spectra.size().width + 2) * sizeof(float)) {
        require(samples != nullptr, "samples is null");
        require_range("width", width, 1, plan.spectra.size().width);
        require_range("height", height, 1, plan.spectra.size().height);
    }

    cl::array<size_t, 3> origin{}, region;
    size_t pitch;
};

} // namespace quell

struct quell_fft {
    std::shared_ptr<FftPlan> plan;
};

struct quell_spectrum {
    std::shared_ptr<FftPlan> plan;
    cl::Buffer terms;
};

template <typename Body>
static quell_status with_plan(const quell_spectrum *spectrum, const Body &body) {
    return spectrum
               ? guarded(spectrum->plan->device.log(), [&] { body(*spectrum->plan, spectrum->plan->device.queue()); })
               : QUELL_ERROR_ARGUMENT;
}

int quell_fft_length(int least) {
    return least >= 1 && least <= longest_length ? fast_length(least) : 0;
}

quell_status quell_fft_create(const quell_device *device, int width, int height, quell_fft **fft) {
    if (!device || !fft)
        return QUELL_ERROR_ARGUMENT;
    *fft = nullptr;
    return guarded(device->device.log(), [&] {
        for (const int side : {width, height})
            require(side > 0 && side == quell_fft_length(side), side, " is not a length from quell_fft_length");
        Transform::require_room(device->device.traits(), {width, height}, 2);
        *fft = new quell_fft{std::make_shared<FftPlan>(device->device, Size{width, height})};
    });
}

void quell_fft_destroy(quell_fft *fft) {
    delete fft;
}

quell_status quell_spectrum_create(quell_fft *fft, quell_spectrum **spectrum) {
    if (!fft || !spectrum)
        return QUELL_ERROR_ARGUMENT;
    *spectrum = nullptr;
    const FftPlan &plan = *fft->plan;
    return guarded(plan.device.log(), [&] {
        const cl::Buffer terms(plan.device.context(), CL_MEM_READ_WRITE, plan.spectra.bytes());
        plan.device.queue().enqueueFillBuffer(terms, 0.0F, 0, plan.spectra.bytes());
        *spectrum = new quell_spectrum{fft->plan, terms};
    });
}

void quell_spectrum_destroy(quell_spectrum *spectrum) {
    delete spectrum;
}

quell_status quell_spectrum_read(const quell_spectrum *spectrum, float *terms) {
    return with_plan(spectrum, [&](const FftPlan &plan, const cl::CommandQueue &queue) {
        require(terms != nullptr, "terms is null");
        queue.enqueueReadBuffer(spectrum->terms, CL_TRUE, 0, plan.spectra.bytes(), terms);
    });
}

quell_status quell_spectrum_write(quell_spectrum *spectrum, const float *terms) {
    return with_plan(spectrum, [&](const FftPlan &plan, const cl::CommandQueue &queue) {
        require(terms != nullptr, "terms is null");
        queue.enqueueWriteBuffer(spectrum->terms, CL_TRUE, 0, plan.spectra.bytes(), terms);
    });
}

quell_status quell_fft_forward(quell_spectrum *spectrum, const float *samples, int width, int height) {
    return with_plan(spectrum, [&](FftPlan &plan, const cl::CommandQueue &queue) {
        const Corner corner(plan, samples, width, height);
        queue.enqueueFillBuffer(spectrum->terms, 0.0F, 0, plan.spectra.bytes());
        queue.enqueueWriteBufferRect(spectrum->terms, CL_TRUE, corner.origin, corner.origin, corner.region,
                                     corner.pitch, 0, 0, 0, samples);
        plan.spectra.forward(spectrum->terms);
    });
}

quell_status quell_fft_inverse(const quell_spectrum *spectrum, float *samples, int width, int height) {
    return with_plan(spectrum, [&](FftPlan &plan, const cl::CommandQueue &queue) {
        const Corner corner(plan, samples, width, height);
        const cl_float2 share = {{static_cast<float>(1 / plan.spectra.size().samples()), 0}};
        queue.enqueueFillBuffer(plan.scratch, share, 0, plan.spectra.bytes());
        plan.spectra.multiply(spectrum->terms, plan.scratch, plan.scratch, false, 1);
        plan.spectra.inverse(plan.scratch);
        queue.enqueueReadBufferRect(plan.scratch, CL_TRUE, corner.origin, corner.origin, corner.region, corner.pitch, 0,
                                    0, 0, samples);
    });
}

quell_status quell_spectrum_multiply(quell_spectrum *product, const quell_spectrum *a, const quell_spectrum *b,
                                     int conjugate) {
    return with_plan(product, [&](FftPlan &plan, const cl::CommandQueue & /*queue*/) {
        require(a && b && a->plan == product->plan && b->plan == product->plan, "The spectra must be of one plan");
        plan.spectra.multiply(a->terms, b->terms, product->terms, conjugate != 0, 1);
    });
}
